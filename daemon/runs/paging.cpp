#include "daemon/runs/paging.hpp"

#include <boost/algorithm/hex.hpp>
#include <re2/re2.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "daemon/runs/people_filter.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t records_scanned_max = 5000;
/// Reading a person's record takes about as long as scanning this many rows.
constexpr std::size_t rows_per_person_read = 4;
constexpr std::size_t row_bytes_scanned_max = 2 << 20;
constexpr std::size_t search_characters_max = 200;

std::string cursor_at(std::string_view position) {
  return boost::algorithm::hex_lower(std::string{position});
}

std::string position_of(const std::string& cursor) try {
  return boost::algorithm::unhex(cursor);
} catch (const boost::algorithm::hex_decode_error&) {
  throw input_error{"cursor must be empty, or the next_cursor of an earlier page."};
}

/// Finds a text in a row's values. The names of its fields do not count, since every row has them.
class row_search {
public:
  explicit row_search(const std::string& text)
      : in_value_{valid_utf8(text), literal_in_any_case()}, in_line_{escaped(text), literal_in_any_case()} {}

  /// Spares most rows their parsing.
  bool may_match(std::string_view line) const {
    return RE2::PartialMatch({line.data(), line.size()}, in_line_);
  }

  bool matches(const json& value) const {
    return value.is_structured()
               ? std::ranges::any_of(value, [&](const json& inner) { return matches(inner); })
               : !value.is_null() && RE2::PartialMatch(to_display_string(value), in_value_);
  }

private:
  static RE2::Options literal_in_any_case() {
    RE2::Options options;
    options.set_literal(true);
    options.set_case_sensitive(false);
    return options;
  }

  static std::string escaped(const std::string& text) {
    const auto quoted = to_text(text);
    return quoted.substr(1, quoted.size() - 2);
  }

  RE2 in_value_;
  RE2 in_line_;
};

}  // namespace

api::row_page page_of_rows(const run_view& run, const page_query& query, const row_query& wanted) {
  const auto& [file, search, people] = wanted;
  api::row_page page{.files = run.schema().files};
  if (!file.empty() && std::ranges::count(page.files, file) == 0) {
    throw input_error{"Run {} has no rows in a file \"{}\". Leave file out for its results{}{}.",
                      run.record().id, printable(file),
                      page.files.empty() ? "" : ", or name one of: ", join(page.files, ", ")};
  }
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
  if (std::cmp_greater(std::ranges::count_if(valid_utf8(search), starts_character), search_characters_max)) {
    throw input_error{"search may have at most {} characters.", search_characters_max};
  }
  const row_search filter{search};
  people_filter by_columns{run, people.value_or("")};
  if (people) {
    page.people.emplace(json::object());
  }
  std::size_t rows_scanned = 0;
  const auto is_selected = [&](const json& row) {
    const auto user = text_at(row, "user");
    if (!page.people || page.people->contains(user)) {
      return true;
    }
    rows_scanned += rows_per_person_read;
    auto columns = by_columns.columns_if_selected(user);
    if (columns) {
      page.people->emplace(user, std::move(*columns));
    }
    return columns.has_value();
  };
  std::size_t bytes_scanned = 0;
  const auto consider = [&](std::string_view position, std::string_view unit, std::string_view line) {
    if (page.rows.size() >= query.limit || rows_scanned++ >= records_scanned_max ||
        bytes_scanned >= row_bytes_scanned_max) {
      page.next_cursor = cursor_at(position);
      return false;
    }
    bytes_scanned += line.size();
    if (search.empty() || filter.may_match(line)) {
      if (auto row = parse_own_json(line); (search.empty() || filter.matches(row)) && is_selected(row)) {
        page.rows.push_back({std::string{unit}, std::move(row)});
      }
    }
    return true;
  };
  run.journal().scan_rows(run.record().id, file, {query.prefix, position_of(query.cursor)}, consider);
  by_columns.require_columns_met();
  return page;
}

api::unit_page page_of_units(const run_view& run, const page_query& query, const std::string& state) {
  if (!state.empty() && !store::unit_state_names.find(state)) {
    throw input_error{"state must be pending, done or failed, but is \"{}\".", printable(state)};
  }
  const auto scanned_max = state.empty() ? std::min(query.limit, records_scanned_max) : records_scanned_max;
  api::unit_page page;
  std::size_t scanned = 0;
  for (const auto& [position, entry] : run.journal().begun_units(
           run.record().id, {query.prefix, position_of(query.cursor)}, scanned_max + 1)) {
    if (page.units.size() >= query.limit || scanned++ == scanned_max) {
      page.next_cursor = cursor_at(position);
      break;
    }
    if (const auto& [id, unit] = entry; state.empty() || state == store::unit_state_names[unit.state]) {
      page.units.push_back(describe_unit(id, unit));
    }
  }
  return page;
}

std::vector<api::unit> first_units(const run_view& run, const page_query& query, const std::string& state) {
  std::vector<api::unit> units;
  for (std::optional<std::string> cursor = ""; cursor;) {
    auto page = page_of_units(run, {*cursor, records_scanned_max, query.prefix}, state);
    cursor = page.next_cursor;
    std::ranges::move(page.units, std::back_inserter(units));
    if (!cursor || units.size() > query.limit) {
      std::ranges::sort(units, {}, &api::unit::id);
      units.resize(std::min(units.size(), query.limit));
    }
  }
  return units;
}

}  // namespace understudy::daemon
