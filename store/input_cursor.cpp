#include "store/input_cursor.hpp"

#include <utility>

#include "store/database.hpp"

namespace understudy::store {
namespace {

/// These two keep what is spent on a scan that finds nothing to a small part of the look-ups' own cost.
constexpr int steps_per_read_max = 3;
constexpr int misses_per_seek = 32;

/// Keys sort as their names do, except that the mark at their end puts "u1" after "u10".
std::string_view without_end_mark(std::string_view stored_key) {
  return stored_key.substr(0, stored_key.size() - 1);
}

}  // namespace

input_cursor::input_cursor(reader journal, std::string run)
    : journal_{std::move(journal)}, run_{std::move(run)} {}

input_cursor::~input_cursor() = default;

json input_cursor::read(std::string_view name) {
  const auto where = keys::input(run_, name);
  if (misses_ == misses_per_seek) {
    misses_ = 0;
    entry_ = journal_.iterator_in(where.in);
    entry_->Seek(without_end_mark(where.text));
  }
  if (entry_ && advance_to(where.text)) {
    misses_ = 0;
    return parse_own_json(entry_->value().ToStringView());
  }
  // If the scan has failed to read the store, so will this, which reports it.
  ++misses_;
  return journal_.input(run_, name);
}

bool input_cursor::advance_to(std::string_view wanted) {
  for (int steps = 0; entry_->Valid(); ++steps) {
    const auto order = without_end_mark(entry_->key().ToStringView()) <=> without_end_mark(wanted);
    if (order >= 0 || steps == steps_per_read_max) {
      return order == 0;
    }
    entry_->Next();
  }
  return false;
}

}  // namespace understudy::store
