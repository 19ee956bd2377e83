#pragma once

#include <algorithm>
#include <map>
#include <ranges>

#include "datasets/items.hpp"
#include "simulation/study.hpp"

// What the studies that read files of reviews and items have in common.
namespace understudy::simulation {

/// Hashes replace ids while a large file is read. A user's hash also orders the random draw of users.
std::uint64_t user_key(std::string_view id, std::uint64_t seed);
std::uint64_t item_key(std::string_view id);

/// Visits each run of neighbours that agree in `key`.
template <class Rows, class Key, class Visitor>
void for_each_run(Rows&& rows, Key key, Visitor visit) {
  for (auto start = rows.begin(); start != rows.end();) {
    const auto end = std::find_if(start, rows.end(), [&](auto& row) { return row.*key != (*start).*key; });
    visit(std::ranges::subrange{start, end});
    start = end;
  }
}

/// Each is empty where unknown.
struct item_details {
  std::string title;
  std::string brand;
  std::string description;

  bool empty() const { return title.empty() && brand.empty() && description.empty(); }
  bool operator==(const item_details&) const = default;
};

using details_by_id = std::map<std::string, item_details, std::less<>>;

/// Keeps the longer text, or on a tie the one that sorts first, so that the order of repeated rows does not
/// matter.
void keep_fuller(std::string& current, std::string candidate);

/// Fills in the items that are in `details`. Refuses a file that has none of the `reviewed`, which are sorted
/// keys.
void describe_items(details_by_id& details, const datasets::data_file& file,
                    const datasets::column_map& columns, const std::vector<std::uint64_t>& reviewed);

void account_for_items(report::result_schema& schema, std::size_t used, std::size_t undescribed);

}  // namespace understudy::simulation
