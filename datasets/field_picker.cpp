#include "datasets/field_picker.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

/// A JSON row may leave a member out, so a column is missing only if the first so many rows all do.
constexpr std::size_t rows_without_column_max = 10'000;
constexpr std::size_t columns_listed_max = 40;
constexpr std::size_t column_bytes_shown_max = 60;

}  // namespace

field_picker::field_picker(const data_file& file, const table_layout& layout, const column_map& columns)
    : file_{file}, layout_{layout}, cells_(layout.fields.size()) {
  for (const auto& wanted : layout.fields) {
    auto& added = choices_.emplace_back(choice{.wanted = &wanted});
    if (const auto named = columns.find(wanted.name); named != columns.end()) {
      added.named = named->second;
      added.keys = {column_key(added.named)};
    } else {
      std::ranges::transform(wanted.usual_columns, std::back_inserter(added.keys), column_key);
    }
  }
}

std::size_t field_picker::fields_among(std::span<const std::string> columns) const {
  std::vector<std::string> keys;
  std::ranges::transform(columns, std::back_inserter(keys), column_key);
  return std::ranges::count_if(
      choices_, [&](const choice& one) { return std::ranges::find_first_of(keys, one.keys) != keys.end(); });
}

std::size_t field_picker::expect(const record& header) {
  match(header);
  require_fields();
  std::size_t needed = 0;
  for (const auto& one : choices_) {
    needed = std::max(needed, one.wanted->required ? one.column + 1 : 0);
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
  rooms_.clear();
  std::ranges::transform(choices_, cells_.begin(), [&](const choice& one) {
    return one.column < from.values.size() ? cell_of(from, one.column) : std::string_view{};
  });
  others_.clear();
  for (std::size_t i = 0; layout_.keeps_other_columns && i < std::min(names_.size(), from.values.size());
       ++i) {
    if (!trim(names_[i]).empty() && std::ranges::count(choices_, i, &choice::column) == 0) {
      others_.push_back({trim(names_[i]), cell_of(from, i)});
    }
  }
  if (layout_.may_be_survey_export) {
    refuse_second_header(from);
  }
  return {file_, from.line, cells_, from.list, others_};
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
  if (rows_ == 1 &&
      (cells_.front().empty() ? has_unnamed : RE2::FullMatch(column_key(cells_.front()), id_heading))) {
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
  return layout_.is_verbatim || is_ascii(cell) ? cell : tidied(cell, rooms_.emplace_front());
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
  for (auto& one : choices_) {
    one.column = locate(one, keys, from.inherited, from.line);
    if (one.column == std::string::npos) {
      one.column = locate(one, keys, 0, from.line);
    }
    one.ever_found |= one.column != std::string::npos;
  }
}

std::size_t field_picker::locate(const choice& one, std::span<const std::string> keys, std::size_t first,
                                 std::size_t line) const {
  keys = keys.subspan(first);
  const auto names = std::span{names_}.subspan(first);
  if (!one.named.empty() && std::ranges::count(names, one.named) == 1) {
    return first + (std::ranges::find(names, one.named) - names.begin());
  }
  const auto best = std::ranges::find_first_of(one.keys, keys);
  if (best == one.keys.end()) {
    return std::string::npos;
  }
  const auto place = std::ranges::find(keys, *best) - keys.begin();
  if (std::ranges::count(keys, *best) > 1) {
    refuse(file_, line, fmt::format("two columns are called \"{}\". Rename or remove one.", names[place]));
  }
  return first + place;
}

void field_picker::require_fields() const {
  std::vector<std::string> lacking;
  std::string settings;
  for (const auto& one : choices_) {
    if (!one.ever_found && (one.wanted->required || !one.named.empty())) {
      lacking.push_back(one.named.empty() ? "for " + one.wanted->name : '"' + one.named + '"');
      settings += fmt::format("\n  {} = \"COLUMN\"", one.wanted->name);
    }
  }
  if (lacking.empty()) {
    return;
  }
  std::vector<std::string> shown;
  std::ranges::transform(names_seen_, std::back_inserter(shown), [](const std::string& name) {
    return printable(abbreviate(name, column_bytes_shown_max));
  });
  throw input_error{
      "{} has no column {}. Its columns are: {}. {}", file_.name, join(lacking, " or "), join(shown, ", "),
      layout_.column_remedy.empty() ? "Name the right one in the experiment:\n  [data.columns]" + settings
                                    : layout_.column_remedy};
}

}  // namespace understudy::datasets
