#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "datasets/byte_stream.hpp"
#include "datasets/encoding.hpp"
#include "datasets/table.hpp"

namespace understudy::datasets {

inline constexpr std::string_view byte_order_mark = "\uFEFF";

/// A file as UTF-8, without a byte-order mark and with every line ending in "\n". A damaged or binary file is
/// an `input_error`. A view lasts until the next call.
class text_stream {
public:
  explicit text_stream(const data_file& file);

  const data_file& file() const { return file_; }

  /// The piece that comes next, without consuming it. The first piece is long enough to detect the format.
  std::string_view peek();
  /// Empty only at the end.
  std::string_view next_piece();
  /// With its "\n", if it has one. Empty only at the end.
  std::string_view next_line();

private:
  void refill();
  bool decode();
  void unify_line_ends();
  /// Refuses the file at the end of `text_`.
  [[noreturn]] void refuse_here(std::string_view problem) const;

  const data_file& file_;
  byte_stream source_;
  /// Absent while all has been ASCII, which every encoding but UTF-16 and UTF-32 shares.
  std::optional<decoder> decoder_;
  std::string bytes_;
  std::string text_;
  std::string_view unread_;
  std::string long_line_;
  std::size_t lines_before_ = 0;
  bool after_carriage_return_ = false;
  bool ended_ = false;
};

}  // namespace understudy::datasets
