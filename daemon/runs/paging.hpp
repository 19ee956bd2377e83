#pragma once

#include <string>

#include "daemon/runs/views.hpp"

// A run's rows and units a page at a time, in the order in which they are stored. The work for one page is
// bounded, so a page may be short, or empty, and still have a `next_cursor`. All throw `input_error`.
namespace understudy::daemon {

struct page_query {
  /// "" for the first page, and then the last page's `next_cursor`.
  std::string cursor;
  std::size_t limit = 1;
  /// The start of the units' ids.
  std::string prefix;
};

struct row_query {
  /// "" for the results.
  std::string file;
  /// Unless it is "", one of a row's values must contain it, in any case.
  std::string search;
  /// If set, the text of a `people_filter` for each row's `user`. The page then has those people's columns.
  std::optional<std::string> people;
};

api::row_page page_of_rows(const run_view& run, const page_query& query, const row_query& wanted);

/// The units that have ended or had an answer and, unless `state` is "", are in that state.
api::unit_page page_of_units(const run_view& run, const page_query& query, const std::string& state);

/// The first `query.limit` of those units in the alphabetical order of their ids. It reads every page.
std::vector<api::unit> first_units(const run_view& run, const page_query& query, const std::string& state);

}  // namespace understudy::daemon
