#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "datasets/table.hpp"

namespace understudy::datasets {

/// One line about an item, valid only while it is being visited. Texts come without HTML, and are empty where
/// missing. An item may have several lines.
class item_row {
public:
  explicit item_row(const row& cells) : row_{cells} {}

  std::string_view id() const;
  /// Empty too where the file has a fragment of HTML in its place, as Amazon's 2018 files often do.
  std::string title() const;
  std::string brand() const;
  std::string description() const;

private:
  const row& row_;
};

/// Streams items in Amazon's 2014, 2018 or 2023 layout, or with plain column names.
void read_items(const data_file& file, const column_map& columns,
                const std::function<void(const item_row&)>& visit);

}  // namespace understudy::datasets
