#pragma once

#include "datasets/table.hpp"

namespace understudy::datasets {

/// About as much as a small embedding model reads.
inline constexpr std::size_t passage_bytes_max = 900;

const table_layout& document_layout();

/// Splits text at paragraphs where possible, else at sentences, else between characters. No word is lost.
std::vector<std::string> passages_of(std::string_view text);

/// Visits the passages of a text or Markdown file, of a table's rows, or of all such files in a folder.
/// Returns the names of the folder's other files.
std::vector<std::string> read_documents(const data_file& source, const column_map& columns,
                                        const std::function<void(std::string)>& visit);

}  // namespace understudy::datasets
