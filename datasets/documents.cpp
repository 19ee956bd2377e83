#include "datasets/documents.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "datasets/folder.hpp"

namespace understudy::datasets {
namespace {

/// A passage with less than this goes on into the next paragraph, so that a heading keeps its text.
constexpr std::size_t passage_bytes_min = 200;

/// How much of an overlong sentence fits a passage: up to a space if there is one.
std::size_t fitting_prefix_size(std::string_view sentence) {
  if (const auto space = sentence.rfind(' ', passage_bytes_max - 1);
      space != std::string_view::npos && space > passage_bytes_min) {
    return space + 1;
  }
  auto size = passage_bytes_max;
  while ((sentence[size] & 0xC0) == 0x80) {
    --size;
  }
  return size;
}

}  // namespace

const table_layout& document_layout() {
  static const table_layout layout{
      .fields = {{"document", {"document", "text", "full_text", "content", "body", "post", "article"}, true},
                 {"title", {"title", "headline"}}},
      .row_lists = {"documents", "posts", "articles", "data", "rows", "records"},
      .bare_column = "document"};
  return layout;
}

std::vector<std::string> passages_of(std::string_view text) {
  std::vector<std::string> passages;
  std::string passage_text;
  const auto close = [&] {
    if (const auto ended = std::exchange(passage_text, {}); !trim(ended).empty()) {
      passages.emplace_back(trim(ended));
    }
  };
  for (auto sentence : sentences_of(text)) {
    if (passage_text.size() + sentence.size() > passage_bytes_max) {
      close();
    }
    while (sentence.size() > passage_bytes_max) {
      passage_text = sentence.substr(0, fitting_prefix_size(sentence));
      sentence.remove_prefix(passage_text.size());
      close();
    }
    if (passage_text.append(sentence).size() >= passage_bytes_min && contains(sentence, "\n\n")) {
      close();
    }
  }
  close();
  return passages;
}

std::vector<std::string> read_documents(const data_file& source, const column_map& columns,
                                        const std::function<void(std::string)>& visit) {
  std::vector<std::string> skipped;
  for_each_file(source, [&](const data_file& file) {
    if (has_ending(file, {".txt", ".md", ".markdown"})) {
      std::ranges::for_each(passages_of(read_text(file)), visit);
    } else if (file.path == source.path || is_named_as_table(file)) {
      read_table(file, document_layout(), columns, [&](const row& input) {
        for (const auto& passage : passages_of(input.cells[0])) {
          visit(input.cells[1].empty() ? passage : abbreviate(input.cells[1], 200) + ": " + passage);
        }
      });
    } else {
      skipped.push_back(file.name);
    }
  });
  return skipped;
}

}  // namespace understudy::datasets
