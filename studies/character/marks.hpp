#pragma once

#include "core/names.hpp"
#include "datasets/table.hpp"
#include "studies/character/rows.hpp"

// People mark replies on a sheet that the run exports, and a later run reads their marks.
namespace understudy::character {

inline constexpr std::string_view marking_sheet_file = "marking_sheet.csv";
inline constexpr const char* mark_heading = "mark (keeps, breaks or irrelevant)";

enum class mark { keeps, breaks, irrelevant };
inline constexpr enum_names<mark, 3> mark_names{{"keeps", "breaks", "irrelevant"}};

/// The mark that the rule's own check gave.
mark mark_of(const rule_check& check);

/// Names a reply on the sheet. It depends on the texts alone, so it tells nothing of the arm, and holds in
/// any run.
std::string reply_id(const test_row& row);

/// By the reply's id, and then by the person.
using marks_by_reply = std::map<std::string, std::map<std::string, mark>>;

const datasets::table_layout& mark_layout();

/// Reads a sheet, or a folder of them. A person is a file, or a name in its column `marker`. Throws
/// `input_error`.
marks_by_reply read_marks(const datasets::data_file& source, const datasets::column_map& columns);

}  // namespace understudy::character
