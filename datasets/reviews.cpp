#include "datasets/reviews.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/columns.hpp"
#include "datasets/html.hpp"

namespace understudy::datasets {
namespace {

enum review_field : std::size_t {
  user_field,
  item_field,
  text_field,
  rating_field,
  time_field,
  item_title_field
};

[[noreturn]] void refuse_cell(const row& from, review_field field, std::string_view problem) {
  constexpr std::size_t bytes_shown_max = 60;
  refuse(from.file, from.line,
         fmt::format("\"{}\" {}", printable(abbreviate(from.cells[field], bytes_shown_max)), problem));
}

[[noreturn]] void refuse_time(const row& from) {
  refuse_cell(from, time_field,
              "is not a time that can be read exactly. Write it like 2024-01-31 or 2024-01-31 09:30, or as "
              "Unix seconds with every digit.");
}

/// The one order in which all the file's dates make sense.
date_order find_date_order(const data_file& file, const table_layout& layout, const column_map& columns) {
  std::vector possible(date_orders.begin(), date_orders.end());
  std::string first;
  std::size_t first_line = 0;
  read_table(file, layout, columns, [&](const row& input) {
    const auto cell = input.cells[time_field];
    if (!needs_date_order(cell)) {
      return;
    }
    if (first.empty()) {
      first = cell;
      first_line = input.line;
    }
    const auto misreads = [&](date_order order) { return !parse_time(cell, order); };
    if (std::ranges::all_of(date_orders, misreads)) {
      refuse_time(input);
    }
    std::erase_if(possible, misreads);
    if (possible.empty()) {
      refuse_cell(
          input, time_field,
          "has its day and month in another order than the dates above it. Write them all like 2024-01-31.");
    }
  });
  // Wherever dates are written with dots, the day comes first.
  const bool is_dotted =
      first.find('.') < first.find_first_of("/-") && possible.front() == date_order::day_first;
  if (possible.size() > 1 && !is_dotted) {
    refuse(
        file, first_line,
        fmt::format("the date \"{}\" is ambiguous, and no other date in the file shows which number is the "
                    "day. Write the dates like 2024-01-31.",
                    first));
  }
  return possible.front();
}

}  // namespace

std::string_view review_row::user() const {
  return id_at(row_, user_field);
}

std::string_view review_row::item() const {
  return id_at(row_, item_field);
}

std::string review_row::text() const {
  const auto cell = row_.cells[text_field];
  return is_missing(cell) ? std::string{} : plain_text(cell);
}

std::string review_row::item_title() const {
  const auto cell = row_.cells[item_title_field];
  return is_missing(cell) ? std::string{} : plain_text(cell);
}

std::optional<double> review_row::rating() const {
  static const RE2 scale{"(/5|outof5)?(stars?)?$"};
  const auto cell = row_.cells[rating_field];
  auto number = folded(cell);
  RE2::Replace(&number, scale, "");
  const auto rating = parse_number(number);
  if (!rating && !is_missing(cell)) {
    refuse_cell(row_, rating_field,
                "is not a rating. Write a number such as 4 or 4.5, or leave the cell empty.");
  }
  return rating;
}

std::optional<moment> review_row::time() const {
  const auto cell = row_.cells[time_field];
  if (is_missing(cell)) {
    return std::nullopt;
  }
  const auto time = parse_time(cell, needs_date_order(cell) ? order_of_dates_() : date_order::year_first);
  if (!time) {
    refuse_time(row_);
  }
  return time;
}

void read_reviews(const data_file& file, const column_map& columns,
                  const std::function<void(const review_row&)>& visit, bool needs_text) {
  auto layout = review_layout();
  layout.fields[text_field].required = needs_text;
  std::optional<date_order> order;
  const std::function order_of_dates = [&] {
    if (!order) {
      order = find_date_order(file, layout, columns);
    }
    return *order;
  };
  read_table(file, layout, columns, [&](const row& input) { visit({input, order_of_dates}); });
}

}  // namespace understudy::datasets
