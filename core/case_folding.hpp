#pragma once

#include <string>
#include <string_view>

namespace understudy {

/// Unicode's NFKC case folding, under which texts that differ only in case or width are equal.
std::string fold_case(std::string_view text);

}  // namespace understudy
