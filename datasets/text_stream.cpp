#include "datasets/text_stream.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 17;

std::size_t count_line_ends(std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    ++count;
  }
  return count;
}

}  // namespace

text_stream::text_stream(const data_file& file) : file_{file}, source_{file.path} {
  source_.read(bytes_, piece_bytes);
  if (const auto format = foreign_format(bytes_)) {
    throw input_error{"{} {}", file.name, *format};
  }
  if (bytes_.find('\0') != std::string::npos) {
    const auto encoding = detect_encoding(bytes_).value_or("");
    if (!encoding.starts_with("UTF-16") && !encoding.starts_with("UTF-32")) {
      throw input_error{"{} is a binary file, not a table. Save the data as CSV or JSON lines.", file.name};
    }
    decoder_.emplace(encoding);
  }
  if (peek().starts_with(byte_order_mark)) {
    unread_.remove_prefix(byte_order_mark.size());
  }
}

std::string_view text_stream::peek() {
  while (unread_.empty() && !ended_) {
    refill();
  }
  return unread_;
}

std::string_view text_stream::next_piece() {
  peek();
  return std::exchange(unread_, {});
}

std::string_view text_stream::next_line() {
  long_line_.clear();
  while (!peek().empty()) {
    const auto end = unread_.find('\n');
    const auto part = unread_.substr(0, end == std::string_view::npos ? end : end + 1);
    unread_.remove_prefix(part.size());
    if (part.ends_with('\n')) {
      return long_line_.empty() ? part : long_line_ += part;
    }
    if (long_line_.append(part).size() > row_bytes_max) {
      refuse_here(fmt::format("the line is longer than {} MiB. Put each row on a line of its own.",
                              row_bytes_max >> 20));
    }
  }
  return long_line_;
}

void text_stream::refill() {
  lines_before_ += count_line_ends(text_);
  text_.clear();
  source_.read(bytes_, piece_bytes);
  ended_ = bytes_.empty();
  const bool decoded = decode();
  bytes_.clear();
  unify_line_ends();
  if (!source_.fault().empty()) {
    refuse_here(source_.fault());
  }
  if (const auto zero = text_.find('\0'); zero != std::string::npos) {
    text_.resize(zero);
    refuse_here("there are zero bytes in the text, so the file is damaged. Export or copy it again.");
  }
  if (!decoded && decoder_) {
    refuse_here(fmt::format("the file is in {}, but this line is not. Retype it, and save the file as UTF-8.",
                            decoder_->encoding()));
  }
  if (!decoded) {
    refuse_here(
        "the text is not UTF-8, and its encoding is not clearly Shift_JIS or Windows-1252. Save the file as "
        "UTF-8 (in Excel, \"CSV UTF-8\").");
  }
  unread_ = text_;
}

bool text_stream::decode() {
  if (decoder_) {
    return decoder_->decode(bytes_, ended_, text_);
  }
  if (is_ascii(bytes_)) {
    std::swap(text_, bytes_);
    return true;
  }
  const auto first = std::ranges::find_if(bytes_, [](unsigned char c) { return c >= 0x80; }) - bytes_.begin();
  // That byte may be the last of this piece, so the detector gets the next piece too.
  source_.read(bytes_, piece_bytes);
  // The file is UTF-8 if it is valid up to and including the end of that line.
  const auto head = std::string_view{bytes_}.substr(0, std::min(bytes_.find('\n', first), bytes_.size()) + 1);
  const bool is_utf8 = decoder{"UTF-8"}.decode(head, /*is_last=*/head.size() < piece_bytes, text_);
  const auto encoding = is_utf8 ? "UTF-8" : detect_encoding(bytes_);
  // If the file is refused, `text_` must end in the line that the message is to name.
  text_.assign(bytes_, 0, encoding ? 0 : first);
  return encoding && decoder_.emplace(*encoding).decode(bytes_, ended_, text_);
}

void text_stream::unify_line_ends() {
  if (!after_carriage_return_ && text_.find('\r') == std::string::npos) {
    return;
  }
  std::size_t kept = 0;
  for (const char c : text_) {
    if (!std::exchange(after_carriage_return_, c == '\r') || c != '\n') {
      text_[kept++] = c == '\r' ? '\n' : c;
    }
  }
  text_.resize(kept);
}

void text_stream::refuse_here(std::string_view problem) const {
  refuse(file_, lines_before_ + count_line_ends(text_) + 1, problem);
}

}  // namespace understudy::datasets
