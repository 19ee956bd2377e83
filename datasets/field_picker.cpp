#include "datasets/field_picker.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

/// A JSON row may leave a member out, so a column is missing only if this many first rows all lack it.
constexpr std::size_t rows_without_column_max = 10'000;
constexpr std::size_t columns_listed_max = 40;
constexpr std::size_t column_bytes_shown_max = 60;

/// Whether the row has SurveyMonkey's marks, or nothing but dashes and units in brackets.
bool has_subheadings(std::span<const std::string> cells) {
  static const RE2 unit{R"(\s*(:?-+:?|\(.*\)|\[.*\])\s*)"};
  const auto units = std::ranges::count_if(cells, [](auto& cell) { return RE2::FullMatch(cell, unit); });
  const auto filled = std::ranges::count_if(cells, [](auto& cell) { return !trim(cell).empty(); });
  return std::ranges::count_if(cells, is_response_mark) > 1 || (units > 1 && units == filled);
}

}  // namespace

field_picker::field_picker(const data_file& file, const table_layout& layout, const column_map& columns)
    : file_{file}, layout_{layout}, cells_(layout.fields.size()) {
  for (const auto& spec : layout.fields) {
    auto& added = matches_.emplace_back(field_match{.spec = &spec});
    if (const auto setting = columns.find(spec.name); setting != columns.end()) {
      added.configured_column = setting->second;
      added.keys = {column_key(added.configured_column)};
    } else {
      std::ranges::transform(spec.usual_columns, std::back_inserter(added.keys), column_key);
    }
  }
}

std::size_t field_picker::fields_among(std::span<const std::string> columns) const {
  std::vector<std::string> keys;
  std::ranges::transform(columns, std::back_inserter(keys), column_key);
  return std::ranges::count_if(matches_, [&](const field_match& entry) {
    return std::ranges::find_first_of(keys, entry.keys) != keys.end();
  });
}

std::size_t field_picker::expect(headings columns, std::size_t line) {
  headings_ = std::move(columns);
  if (layout_.may_be_survey_export && headings_.is_metadata.empty()) {
    recognise_export(headings_);
  }
  for (std::size_t i = 0; i < headings_.labels.size(); ++i) {
    if (const auto label = trim(headings_.labels[i]);
        !label.empty() && column_key(label) != column_key(headings_.names[i])) {
      labels_.push_back({trim(headings_.names[i]), label});
    }
  }
  match({.line = line, .names = headings_.names});
  require_fields();
  // A line with a single field is a note.
  std::size_t needed = is_numbering() ? std::min<std::size_t>(names_.size(), 2) : 0;
  for (const auto& entry : matches_) {
    needed = std::max(needed, entry.spec->required && entry.was_matched ? entry.column + 1 : 0);
  }
  const auto number =
      std::ranges::find_if(names_, [](auto& name) { return parse_number(trim(name)).has_value(); });
  if (is_numbering() && number != names_.end()) {
    refuse(file_, line,
           fmt::format(
               "the row has the number {} and no \"id\", so it may not be a header. Add a row that names "
               "the columns, or an id column.",
               abbreviate(trim(*number), column_bytes_shown_max)));
  }
  return needed;
}

row field_picker::pick(const record& from) {
  if (!std::ranges::equal(from.names, names_)) {
    match(from);
  }
  if (++rows_ == rows_without_column_max) {
    require_fields();
  }
  cell_buffers_.clear();
  std::ranges::transform(matches_, cells_.begin(), [&](const field_match& entry) {
    return entry.column < from.values.size() ? cell_of(from, entry.column) : std::string_view{};
  });
  if (layout_.keeps_other_columns) {
    pick_others(from);
  }
  if (layout_.may_be_survey_export) {
    refuse_second_header(from);
  }
  number_row(from);
  return {file_, from.line, cells_, from.list, others_, metadata_, labels_};
}

void field_picker::pick_others(const record& from) {
  others_.clear();
  metadata_.clear();
  for (std::size_t i = 0; i < std::min(names_.size(), from.values.size()); ++i) {
    if (!trim(names_[i]).empty() && std::ranges::count(matches_, i, &field_match::column) == 0) {
      (headings_.holds_metadata(i) ? metadata_ : others_).push_back({trim(names_[i]), cell_of(from, i)});
    }
  }
}

void field_picker::number_row(const record& from) {
  if (is_numbering()) {
    row_number_ = std::to_string(rows_);
    cells_.front() = row_number_;
  } else if (!row_number_.empty()) {
    refuse(file_, from.line, "the row has an id, but those above it have none. Give every row one, or none.");
  }
}

// Qualtrics puts each question's text under its code, and SurveyMonkey each option under one heading for all.
void field_picker::refuse_second_header(const record& from) const {
  static const RE2 id_heading{
      "(?:respon(?:se|dent)|participant|user|person|customer|record|case)?(?:id|number)"};
  const auto is_blank = [&](std::size_t column) {
    return column >= from.values.size() || trim(from.values[column]).empty();
  };
  // A data frame's index has no heading, and is the first column.
  std::size_t unnamed = 1;
  while (unnamed < from.values.size() &&
         (is_blank(unnamed) || (unnamed < names_.size() && !trim(names_[unnamed]).empty()))) {
    ++unnamed;
  }
  const bool has_unnamed = unnamed < from.values.size();
  if (rows_ == 1 && (cells_.front().empty() ? has_unnamed || has_subheadings(from.values)
                                            : RE2::FullMatch(column_key(cells_.front()), id_heading))) {
    refuse(file_, from.line,
           "the row is a second header, as survey tools write it. Merge the two into one that names every "
           "column.");
  }
  if (has_unnamed) {
    refuse(file_, from.line,
           fmt::format("column {} has \"{}\" but no heading. Give it one, or remove it.", unnamed + 1,
                       printable(abbreviate(from.values[unnamed], column_bytes_shown_max))));
  }
}

void field_picker::finish() const {
  if (rows_ == 0) {
    throw input_error{"{} is empty: it has no rows. Export or download it again.", file_.name};
  }
  require_fields();
}

std::string_view field_picker::cell_of(const record& from, std::size_t column) {
  const auto cell = trim(from.values[column]);
  return layout_.is_verbatim || is_ascii(cell) ? cell : tidied(cell, cell_buffers_.emplace_front());
}

void field_picker::match(const record& from) {
  names_.assign(from.names.begin(), from.names.end());
  std::vector<std::string> keys;
  for (const auto& name : names_) {
    keys.push_back(column_key(name));
    if (names_seen_.size() < columns_listed_max && !name.empty() &&
        std::ranges::count(names_seen_, name) == 0) {
      names_seen_.push_back(name);
    }
  }
  for (auto& entry : matches_) {
    entry.column = locate(entry, keys, from.inherited, from.line);
    if (entry.column == std::string::npos) {
      entry.column = locate(entry, keys, 0, from.line);
    }
    if (entry.column == std::string::npos) {
      entry.column = locate_by_label(entry, from.line);
    }
    entry.was_matched |= entry.column != std::string::npos;
  }
}

std::size_t field_picker::locate(const field_match& entry, std::span<const std::string> keys,
                                 std::size_t first, std::size_t line) const {
  keys = keys.subspan(first);
  const auto names = std::span{names_}.subspan(first);
  if (!entry.configured_column.empty() && std::ranges::count(names, entry.configured_column) == 1) {
    return first + (std::ranges::find(names, entry.configured_column) - names.begin());
  }
  const auto best = std::ranges::find_first_of(entry.keys, keys);
  if (best == entry.keys.end()) {
    return std::string::npos;
  }
  const auto index = std::ranges::find(keys, *best) - keys.begin();
  if (std::ranges::count(keys, *best) > 1) {
    refuse(file_, line, fmt::format("two columns are called \"{}\". Rename or remove one.", names[index]));
  }
  return first + index;
}

std::size_t field_picker::locate_by_label(const field_match& entry, std::size_t line) const {
  std::vector<std::string> keys(headings_.labels.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!entry.configured_column.empty() || headings_.holds_metadata(i)) {
      keys[i] = column_key(headings_.labels[i]);
    }
  }
  return locate(entry, keys, 0, line);
}

void field_picker::require_fields() const {
  std::vector<std::string> missing;
  std::string settings;
  for (const auto& entry : matches_) {
    const bool is_numbered = &entry == &matches_.front() && may_number_rows();
    if (!entry.was_matched && !is_numbered && (entry.spec->required || !entry.configured_column.empty())) {
      missing.push_back(entry.configured_column.empty() ? "for " + entry.spec->name
                                                        : '"' + entry.configured_column + '"');
      settings += fmt::format("\n  {} = \"COLUMN\"", entry.spec->name);
    }
  }
  if (missing.empty()) {
    return;
  }
  std::vector<std::string> shown;
  std::ranges::transform(names_seen_, std::back_inserter(shown), [](const std::string& name) {
    return printable(abbreviate(name, column_bytes_shown_max));
  });
  throw input_error{
      "{} has no column {}. Its columns are: {}. {}", file_.name, join(missing, " or "), join(shown, ", "),
      layout_.column_remedy.empty() ? "Name the right one in the experiment:\n  [data.columns]" + settings
                                    : layout_.column_remedy};
}

}  // namespace understudy::datasets
