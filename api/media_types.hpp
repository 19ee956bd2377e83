#pragma once

#include <string_view>

namespace understudy::api {

/// JSON lines, in which a line that has `bytes` is followed by that many bytes of a file.
inline constexpr std::string_view raw_pieces_type = "application/x-understudy-pieces";

}  // namespace understudy::api
