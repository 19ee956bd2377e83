#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "datasets/table.hpp"
#include "datasets/times.hpp"

namespace understudy::datasets {

/// One review, valid only while it is being visited. Each value is parsed on demand, so a skipped row costs
/// little. A missing value is empty, and one that cannot be read is an `input_error`.
class review_row {
public:
  /// `order_of_dates` gives the order that the file writes dates in, and is called only if that matters.
  review_row(const row& cells, const std::function<date_order()>& order_of_dates)
      : row_{cells}, order_of_dates_{order_of_dates} {}

  std::string_view user() const;
  std::string_view item() const;
  /// Without HTML, and without the headline.
  std::string text() const;
  /// Some files name the product in every review.
  std::string item_title() const;
  std::optional<double> rating() const;
  std::optional<moment> time() const;

private:
  const row& row_;
  const std::function<date_order()>& order_of_dates_;
};

/// Streams reviews in Amazon's 2014, 2018 or 2023 layout, or with plain column names. Unless it `needs_text`,
/// a file of ratings alone will do.
void read_reviews(const data_file& file, const column_map& columns,
                  const std::function<void(const review_row&)>& visit, bool needs_text = true);

}  // namespace understudy::datasets
