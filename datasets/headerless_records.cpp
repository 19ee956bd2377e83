#include "datasets/headerless_records.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/text.hpp"

namespace understudy::datasets {

const headerless_form* headerless_form_of(text_stream& text, const table_layout& layout) {
  const auto head = trim(text.peek());
  const std::string first_line{trim(head.substr(0, head.find('\n')))};
  const auto form = std::ranges::find_if(layout.headerless_forms, [&](const headerless_form& each) {
    return RE2::FullMatch(first_line, each.line_pattern) &&
           RE2::PartialMatch(text.file().name, each.name_pattern);
  });
  return form == layout.headerless_forms.end() ? nullptr : &*form;
}

void read_headerless_records(text_stream& text, const headerless_form& form, const record_visitor& visit) {
  const RE2 whole_row{form.line_pattern};
  std::vector<std::string> cells(form.columns.size());
  for (std::size_t line = 1; !text.peek().empty(); ++line) {
    auto rest = trim(text.next_line());
    if (rest.empty()) {
      continue;
    }
    if (!RE2::FullMatch({rest.data(), rest.size()}, whole_row)) {
      refuse(text.file(), line,
             fmt::format("the row lacks the form of the first, which is MovieLens's and starts {}. Correct "
                         "it, or download the file again.",
                         printable(join(form.columns, form.separator))));
    }
    for (auto& cell : cells) {
      cell = rest.substr(0, rest.find(form.separator));
      rest.remove_prefix(std::min(rest.size(), cell.size() + form.separator.size()));
    }
    visit({line, form.columns, cells});
  }
}

}  // namespace understudy::datasets
