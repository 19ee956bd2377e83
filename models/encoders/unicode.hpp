#pragma once

#include <string>
#include <string_view>

// Python's string methods, for valid UTF-8. Its white space is Unicode's and U+001C to U+001F.
namespace understudy::encoders {

std::string_view strip_start(std::string_view text);
std::string_view strip_end(std::string_view text);
std::string_view strip(std::string_view text);
std::string lower(std::string_view text);

}  // namespace understudy::encoders
