#include "datasets/json_records.hpp"

// RapidJSON 1.1 finds that its stack is unallocated by adding to a null pointer, which it never follows.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#include <rapidjson/internal/stack.h>
#pragma clang attribute pop
#endif

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/python_literal.hpp"

namespace understudy::datasets {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses the names of its stream and handler.

/// The text as a RapidJSON stream, which counts lines and bounds what one row can make the parser hold.
class json_source {
public:
  using Ch = char;

  explicit json_source(text_stream& text) : text_{text} {
    static const RE2 python_start{R"(^[\s\[]*\{\s*u?')"};
    is_python_ = RE2::PartialMatch(text.peek(), python_start);
  }

  char Peek() { return unread_.empty() && !refill() ? '\0' : unread_.front(); }

  char Take() {
    const char c = Peek();
    unread_.remove_prefix(c == '\0' ? 0 : 1);
    line_ += c == '\n' ? 1 : 0;
    return c;
  }

  // Only for error offsets and parsing in place, which are not used.
  std::size_t Tell() const { return 0; }
  char* PutBegin() { return nullptr; }
  void Put(char) {}
  std::size_t PutEnd(char*) { return 0; }

  const data_file& file() const { return text_.file(); }
  std::size_t line() const { return line_; }
  void mark_row_end() { row_bytes_ = 0; }

  void check_row_size(std::size_t bytes) const {
    if (bytes > row_bytes_max) {
      refuse(file(), line_,
             fmt::format("the row is longer than {} MiB. Write the file with one JSON object for each row.",
                         row_bytes_max >> 20));
    }
  }

private:
  /// Kept apart so that `Peek`, which runs for every byte, is small enough to inline.
  [[gnu::noinline]] bool refill() {
    check_row_size(row_bytes_);
    unread_ = is_python_ ? converted_ = python_to_json(text_.next_line()) : text_.next_piece();
    row_bytes_ += unread_.size();
    return !unread_.empty();
  }

  text_stream& text_;
  bool is_python_ = false;
  std::string converted_;
  std::string_view unread_;
  std::size_t line_ = 1;
  std::size_t row_bytes_ = 0;
};

/// Gathers the parser's events into records.
class record_builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, record_builder> {
public:
  record_builder(json_source& source, const table_layout& layout, bool may_be_keyed,
                 const record_visitor& visit)
      : source_{source}, layout_{layout}, may_be_keyed_{may_be_keyed}, visit_{visit} {}

  bool Null() { return add(""); }
  bool Bool(bool value) { return add(value ? "true" : "false"); }

  bool String(const char* bytes, rapidjson::SizeType size, bool) {
    // The escape of half a surrogate pair comes out as invalid UTF-8, which starts with this byte.
    const std::string_view text{bytes, size};
    return contains(text, "\xed") ? add(valid_utf8(text)) : add(text);
  }

  bool Key(const char* text, rapidjson::SizeType size, bool) {
    name_.resize(open_.back().name_size);
    name_.append(text, size);
    return true;
  }

  bool StartArray() {
    if (open_.empty() || (within(role::row) && holds_rows(name_))) {
      ++lists_;
      return open(role::rows);
    }
    if (within(role::row) || within(role::inner_object)) {
      add("");
      return open(role::list);
    }
    require_row_is_open();
    return open(open_.back().kind);
  }

  bool StartObject() {
    if (within(role::list) || within(role::ignored)) {
      return open(role::ignored);
    }
    if (open_.empty() || within(role::rows)) {
      return open(role::row);
    }
    if (may_be_keyed_ && open_.size() == 1 && columns_ == 0) {
      const auto key = name_;
      open(role::row);
      name_ = layout_.key_column;
      return add(key);
    }
    name_ += '.';
    return open(role::inner_object);
  }

  bool EndArray(rapidjson::SizeType) {
    if (within(role::list) && values_[columns_ - 1].empty()) {
      values_[columns_ - 1] = layout_.empty_list;
    }
    open_.pop_back();
    return true;
  }

  bool EndObject(rapidjson::SizeType) {
    const auto closed = open_.back();
    open_.pop_back();
    if (closed.kind == role::row) {
      if (rows_ == closed.rows_before && columns_ > closed.columns_before) {
        ++rows_;
        visit_({closed.line, std::span{names_}.first(columns_), std::span{values_}.first(columns_),
                closed.columns_before, lists_});
      }
      release_columns(closed.columns_before);
      held_bytes_ = closed.held_bytes_before;
      source_.mark_row_end();
    }
    return true;
  }

  /// A line cut short shows only when the next one starts, so an error in JSON lines is reported at its row's
  /// start.
  std::size_t error_line() const {
    const bool is_one_line_row =
        !open_.empty() && open_.front().kind == role::row && source_.line() <= open_.front().line + 1;
    return is_one_line_row ? open_.front().line : source_.line();
  }

private:
  enum class role { rows, row, inner_object, list, ignored };

  struct container {
    role kind;
    std::size_t line;
    /// How much of `name_` its members' names start with.
    std::size_t name_size;
    std::size_t columns_before;
    /// An object that turns out to hold rows is not one itself.
    std::size_t rows_before;
    std::size_t held_bytes_before;
  };

  bool within(role kind) const { return !open_.empty() && open_.back().kind == kind; }

  /// An object in a list stands for its `text`, as the parts of a chat message do.
  bool is_text_of_an_element() const {
    return within(role::ignored) && open_[open_.size() - 2].kind == role::list &&
           std::string_view{name_}.substr(open_.back().name_size) == "text";
  }

  bool holds_rows(std::string_view name) const {
    return std::ranges::count(layout_.row_lists, ascii_lower(name)) > 0;
  }

  bool open(role kind) {
    if (open_.size() == row_depth_max) {
      refuse(source_.file(), source_.line(),
             fmt::format("the JSON nests more than {} levels deep. Flatten the rows.", row_depth_max));
    }
    open_.push_back(
        {kind, source_.line(), kind == role::row ? 0 : name_.size(), columns_, rows_, held_bytes_});
    return true;
  }

  void require_row_is_open() const {
    if (open_.empty() || (open_.size() == 1 && within(role::rows))) {
      refuse(source_.file(), source_.line(),
             R"(this is not a JSON object. Write each row with its column names, as in {"text": "..."}.)");
    }
  }

  bool add(std::string_view value) {
    if (within(role::rows) && !layout_.bare_column.empty()) {
      const std::string cell{value};
      ++rows_;
      visit_({source_.line(), {&layout_.bare_column, 1}, {&cell, 1}});
      source_.mark_row_end();
      return true;
    }
    require_row_is_open();
    if ((within(role::list) || is_text_of_an_element()) && !value.empty()) {
      count_row_bytes(value.size());
      auto& lines = values_[columns_ - 1];
      lines.append(lines.empty() ? "" : layout_.list_separator).append(value);
    } else if (within(role::row) || within(role::inner_object)) {
      if (columns_ == names_.size()) {
        add_column();
      }
      count_row_bytes(name_.size() + value.size());
      names_[columns_] = name_;
      values_[columns_++] = value;
    }
    return true;
  }

  /// A row may hold more than was read since the last: it inherits members, and each repeats the names of the
  /// objects around it.
  void count_row_bytes(std::size_t bytes) { source_.check_row_size(held_bytes_ += bytes); }

  void release_columns(std::size_t kept) {
    constexpr std::size_t reused_bytes_max = 4096;
    for (; columns_ > kept; --columns_) {
      for (auto* text : {&names_[columns_ - 1], &values_[columns_ - 1]}) {
        if (text->capacity() > reused_bytes_max) {
          std::string{}.swap(*text);
        }
      }
    }
  }

  void add_column() {
    if (columns_ == row_columns_max) {
      refuse(
          source_.file(), source_.line(),
          fmt::format("the row has more than {} members. Write the file with one JSON object for each row.",
                      row_columns_max));
    }
    names_.emplace_back();
    values_.emplace_back();
  }

  json_source& source_;
  const table_layout& layout_;
  bool may_be_keyed_;
  const record_visitor& visit_;
  std::vector<container> open_;
  std::string name_;
  /// Only the first `columns_` are in use. The others keep their memory for later rows.
  std::vector<std::string> names_;
  std::vector<std::string> values_;
  std::size_t columns_ = 0;
  std::size_t held_bytes_ = 0;
  std::size_t rows_ = 0;
  std::size_t lists_ = 0;
};

// NOLINTEND(readability-identifier-naming)

/// Moves to the next value, past the commas of an array that lost its brackets, the byte-order marks of
/// concatenated files, and a code fence. False at the end.
bool skip_to_value(json_source& source) {
  while (std::string_view{" \t\n,`\uFEFF"}.find(source.Peek()) != std::string_view::npos) {
    const bool is_fence = source.Take() == '`';
    while (is_fence && source.Peek() >= 'a' && source.Peek() <= 'z') {
      source.Take();
    }
  }
  return source.Peek() != '\0';
}

}  // namespace

bool looks_like_json(std::string_view head) {
  // JSON under a comment counts too, so that the message is about that line.
  static const RE2 json_start{R"(^\s*((#|//|```).*\s+)*(\{|\[\s*([\[\]{"']|\d+\s*,)))"};
  return RE2::PartialMatch(head, json_start);
}

void read_json_records(text_stream& text, const table_layout& layout, const record_visitor& visit) {
  // Numbers stay as written, so that a long id keeps its digits.
  constexpr unsigned flags = rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseNumbersAsStringsFlag |
                             rapidjson::kParseNanAndInfFlag | rapidjson::kParseTrailingCommasFlag;
  static const RE2 by_columns{R"(^\s*\{\s*"[^"]*"\s*:\s*\{\s*"0"\s*:[^{]*,\s*"1"\s*:)"};
  const bool is_one_value = !contains(trim(text.peek()), "\n{");
  if (is_one_value && RE2::PartialMatch(text.peek(), by_columns)) {
    throw input_error{
        R"({} holds a table column by column. Save it by rows, as with orient="records" in pandas.)",
        text.file().name};
  }
  const bool may_be_keyed = !layout.key_column.empty() && is_one_value;
  json_source source{text};
  record_builder builder{source, layout, may_be_keyed, visit};
  rapidjson::Reader parser;
  while (skip_to_value(source)) {
    if (const auto result = parser.Parse<flags>(source, builder); result.IsError()) {
      refuse(text.file(), builder.error_line(),
             source.Peek() == '\0' ? "the file ends in the middle of the JSON. Download or copy it again."
                                   : fmt::format("this is not valid JSON. {} Correct or remove the row.",
                                                 rapidjson::GetParseError_En(result.Code())));
    }
  }
}

}  // namespace understudy::datasets
