#pragma once

#include <string>
#include <string_view>

namespace understudy {

std::string to_base64(std::string_view bytes);
/// `text` must be valid, padded Base64.
std::string from_base64(std::string_view text);

}  // namespace understudy
