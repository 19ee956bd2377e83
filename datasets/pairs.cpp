#include "datasets/pairs.hpp"

#include "core/text.hpp"

namespace understudy::datasets {

void read_pairs(const data_file& file, const column_map& columns,
                const std::function<void(const text_pair&)>& visit) {
  static const table_layout layout{
      .fields = {{"id", {"id", "key", "user"}},
                 {"text", {"text", "candidate", "prediction", "hypothesis", "generated", "output"}, true},
                 {"reference", {"reference", "references", "ref", "target", "gold", "truth"}, true}},
      .row_lists = {"rows", "data", "records"},
      .column_remedy = "Name the right one with --text-column or --reference-column.",
      // No UTF-8 text holds this byte.
      .list_separator = "\xFF",
      .is_verbatim = true};
  read_table(file, layout, columns, [&](const row& input) {
    const text_pair pair{input.line, input.cells[0], input.cells[1], input.cells[2]};
    if (contains(pair.text, layout.list_separator) || contains(pair.reference, layout.list_separator)) {
      refuse(file, input.line,
             "this row has a list of texts or of references. Give each pair a row of its own.");
    }
    visit(pair);
  });
}

}  // namespace understudy::datasets
