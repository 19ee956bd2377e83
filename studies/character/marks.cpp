#include "studies/character/marks.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/character/character_reader.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t marks_max = 200'000;
constexpr std::size_t markers_per_reply_max = 100;

/// The first letters of a mark will do.
mark mark_in(const datasets::row& row) {
  const auto text = datasets::folded(row.cells[1]);
  for (const auto each : {mark::keeps, mark::breaks, mark::irrelevant}) {
    if (!text.empty() && mark_names[each].starts_with(text)) {
      return each;
    }
  }
  refuse(row.file, row.line,
         fmt::format("the mark is \"{}\". Make it keeps, breaks or irrelevant, or leave it empty.",
                     printable(abbreviate(row.cells[1], 40))));
}

}  // namespace

mark mark_of(const rule_check& check) {
  if (!check.on_target) {
    return mark::irrelevant;
  }
  return check.breaks ? mark::breaks : mark::keeps;
}

std::string reply_id(const test_row& row) {
  // The letter stops a spreadsheet from making a number of it.
  return fmt::format("r{:.12}",
                     sha256{}.add_field(row.rule).add_field(row.question).add_field(row.text).finish());
}

const datasets::table_layout& mark_layout() {
  static const datasets::table_layout layout{.fields = {{"reply_id", {"reply_id", "id"}, true},
                                                        {"mark", {mark_heading, "mark", "label"}, true},
                                                        {"marker", {"marker", "rater"}}},
                                             .row_lists = {"marks", "data", "rows", "records"}};
  return layout;
}

marks_by_reply read_marks(const datasets::data_file& source, const datasets::column_map& columns) {
  marks_by_reply marks;
  std::size_t count = 0;
  for_each_table(source, [&](const datasets::data_file& file) {
    read_table(file, mark_layout(), columns, [&](const datasets::row& row) {
      if (row.cells[1].empty()) {
        return;
      }
      const auto given = mark_in(row);
      if (row.cells[0].empty()) {
        refuse(file, row.line, "the mark has no reply_id. Restore it from the exported sheet.");
      }
      auto& by_person = marks[ascii_lower(row.cells[0])];
      if (by_person.emplace(row.cells[2].empty() ? file.name : row.cells[2], given).first->second != given) {
        refuse(file, row.line,
               "the reply has another mark above. Remove one, or tell the people apart in a column marker.");
      }
      if (++count > marks_max || by_person.size() > markers_per_reply_max) {
        refuse(file, row.line,
               fmt::format("there are more than {} marks, or {} for one reply. Use fewer.", marks_max,
                           markers_per_reply_max));
      }
    });
  });
  if (marks.empty()) {
    throw input_error{"{} has no mark. Fill in its last column, or remove it from [data].", source.name};
  }
  return marks;
}

}  // namespace understudy::character
