#pragma once

#include "datasets/table.hpp"

namespace understudy::datasets {

/// Items that are to be ranked.
struct candidate_list {
  /// In the file's order, without repeats.
  std::vector<std::string> items;
  /// The item that the user went on to choose, or "". It need not be among the items.
  std::string target;
};

struct candidate_lists {
  /// One list for everybody is under "".
  std::map<std::string, candidate_list> by_user;
  /// The titles that the file gives, by item id.
  std::map<std::string, std::string> titles;
  std::size_t repeats = 0;
};

inline constexpr std::size_t candidates_max = 500;

const table_layout& candidate_layout();

/// A row has one item or a list of them. Its target is an item's id, or beside a single item a yes or a no.
candidate_lists read_candidates(const data_file& file, const column_map& columns);

}  // namespace understudy::datasets
