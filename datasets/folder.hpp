#pragma once

#include "datasets/table.hpp"

namespace understudy::datasets {

/// A folder reaches the daemon as a tar archive. This visits each file in it, or the file itself if it is no
/// archive.
/// A member's `name` is the folder's and then its own path, and its copy lasts only for the visit.
void for_each_file(const data_file& folder, const std::function<void(const data_file&)>& visit);

/// Whether its name, in any case and without a last ".gz", has one of these endings.
bool has_ending(const data_file& file, std::initializer_list<std::string_view> endings);

/// Among a folder's files, only the name tells what is meant as a table.
inline bool is_named_as_table(const data_file& file) {
  return has_ending(file, {".csv", ".tsv", ".json", ".jsonl"});
}

}  // namespace understudy::datasets
