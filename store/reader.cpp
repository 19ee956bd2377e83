#include "store/reader.hpp"

#include <algorithm>
#include <tuple>

#include "core/cancellation.hpp"
#include "core/own_json.hpp"
#include "store/database.hpp"
#include "store/shared_texts.hpp"

namespace understudy::store {
namespace {

void check_read(const rocksdb::Status& status) {
  if (!status.ok()) {
    throw store_error{"Cannot read the store: " + status.ToString()};
  }
}

}  // namespace

std::optional<std::string> reader::get(const key& where) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot_.get();
  std::string value;
  const auto status = (*db_)->Get(options, db_->handle(where.in), where.text, &value);
  if (status.IsNotFound()) {
    return std::nullopt;
  }
  check_read(status);
  return value;
}

std::string reader::get_required(const key& where) const {
  auto value = get(where);
  check_read(value ? rocksdb::Status{}
                   : rocksdb::Status::Corruption("a record that another names is missing"));
  return std::move(value).value();
}

template <class Record>
std::optional<Record> reader::get_as(const key& where) const {
  const auto value = get(where);
  return value ? std::optional{parse_own_json(*value).get<Record>()} : std::nullopt;
}

std::unique_ptr<rocksdb::Iterator> reader::iterator_in(family in, const rocksdb::Slice* upper_bound) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot_.get();
  options.iterate_upper_bound = upper_bound;
  options.fill_cache = false;
  return std::unique_ptr<rocksdb::Iterator>{(*db_)->NewIterator(options, db_->handle(in))};
}

void reader::scan(const key& prefix, const entry_visitor& visit) const {
  scan(prefix, {}, [&](auto, auto next_part, auto value) {
    visit(next_part, value);
    return true;
  });
}

void reader::scan(const key& prefix, scan_range range, const range_visitor& visit) const {
  const auto bound = keys::after({prefix.in, prefix.text + std::string{range.unit_prefix}});
  const rocksdb::Slice upper_bound{bound};
  const auto entry = iterator_in(prefix.in, &upper_bound);
  const auto first = prefix.text + std::string{std::max(range.unit_prefix, range.from)};
  for (entry->Seek(first); entry->Valid(); entry->Next()) {
    cancellation_point();
    const auto rest = entry->key().ToStringView().substr(prefix.text.size());
    if (!visit(rest, rest.substr(0, rest.find(keys::end)), entry->value().ToStringView())) {
      break;
    }
  }
  check_read(entry->status());
}

std::vector<run_record> reader::runs() const {
  std::vector<run_record> records;
  scan(keys::run(), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  std::ranges::sort(records, {}, &run_record::created);
  return records;
}

std::optional<run_record> reader::run(std::string_view id) const {
  return get_as<run_record>(keys::run(id));
}

std::optional<run_state_record> reader::state_record(std::string_view run) const {
  return get_as<run_state_record>(keys::state_record(run));
}

tally reader::totals(std::string_view account) const {
  return get_as<tally>(keys::tally(account)).value_or(tally{});
}

std::uint64_t reader::last_commit(std::string_view account) const {
  return parse_own_json(get(keys::tally(account)).value_or("{}")).value("commit", std::uint64_t{0});
}

money reader::spent_on_chats(std::string_view run) const {
  const auto account = fmt::format("chat/{}", run);
  const auto chat_limits = stated_limits(account);
  return chat_limits.is_null() ? totals(account).charged() : chat_limits.value("paid_by_run", money{});
}

money reader::spent_on_pilots(std::string_view run) const {
  return totals(pilot_account_of(run)).charged();
}

money reader::budget_used(std::string_view run) const {
  return totals(run).charged() + spent_on_chats(run) + spent_on_pilots(run);
}

tally reader::totals_of_all_days() const {
  tally sum;
  scan(keys::tally(), [&](std::string_view account, std::string_view value) {
    if (account.starts_with("day/")) {
      sum += parse_own_json(value).get<tally>();
    }
  });
  return sum;
}

std::optional<uid_t> reader::owner() const {
  return get_as<uid_t>(keys::owner());
}

json reader::input(std::string_view run, std::string_view name) const {
  const auto value = get(keys::input(run, name));
  return parse_own_json(value ? *value : get(keys::input_of_format_1(run, name)).value_or("null"));
}

std::optional<unit_record> reader::unit(std::string_view run, std::string_view id) const {
  return get_as<unit_record>(keys::unit(run, id));
}

std::size_t reader::progress(std::string_view run, std::string_view group) const {
  return get_as<std::size_t>(keys::progress(run, group)).value_or(0);
}

json reader::unit_result(std::string_view run, std::string_view unit) const {
  return parse_own_json(get(keys::unit_result(run, unit)).value_or("null"));
}

void reader::for_each_unit(std::string_view run, const unit_visitor& visit) const {
  json record;
  scan(keys::unit(run), [&](auto id, auto value) {
    parse_own_json_into(value, record);
    visit(id, record);
  });
}

void reader::for_each_row(std::string_view run, std::string_view file, const row_visitor& visit) const {
  json row;
  scan(keys::row(run, file), [&](auto unit, auto value) {
    parse_own_json_into(value, row);
    visit(unit, row);
  });
}

void reader::for_each_row_text(std::string_view run, std::string_view file,
                               const std::function<void(std::string_view)>& visit) const {
  scan(keys::row(run, file), [&](auto, auto value) { visit(value); });
}

std::vector<json> reader::rows(std::string_view run, std::string_view unit, std::string_view file) const {
  std::vector<json> records;
  scan(keys::row(run, file, unit), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  return records;
}

void reader::scan_rows(std::string_view run, std::string_view file, scan_range range,
                       const range_visitor& visit) const {
  scan(keys::row(run, file), range, visit);
}

std::map<std::string, std::pair<std::string, unit_record>> reader::begun_units(std::string_view run,
                                                                               scan_range range,
                                                                               std::size_t count_max) const {
  std::map<std::string, std::pair<std::string, unit_record>> units;
  scan(keys::unit(run), range, [&](auto position, auto id, auto value) {
    units.try_emplace(std::string{position}, id, parse_own_json(value).template get<unit_record>());
    return units.size() < count_max;
  });
  scan(keys::call(run), range, [&](auto, std::string_view id, auto) {
    const auto position = std::string{id} + keys::end;
    units.try_emplace(position, id, unit_record{});
    if (units.size() > count_max) {
      units.erase(std::prev(units.end()));
    }
    return units.size() < count_max || position < units.rbegin()->first;
  });
  return units;
}

std::optional<answer_record> reader::answer(std::string_view call_key) const {
  return get_as<answer_record>(keys::answer(call_key));
}

json reader::request(std::string_view call_key) const {
  auto request = std::move(parse_own_json(get_required(keys::answer(call_key))).at("request"));
  restore_texts(request, [&](const std::string& digest) { return get_required(keys::text(digest)); });
  return request;
}

json reader::evaluation(std::string_view key) const {
  return parse_own_json(get(keys::evaluation(key)).value_or("null"));
}

std::optional<std::string> reader::failure(std::string_view call_key) const {
  return get_as<std::string>(keys::failure(call_key));
}

bool reader::has_answer(std::string_view call_key) const {
  return get(keys::answer(call_key)).has_value();
}

bool reader::has_call(std::string_view run, std::string_view unit, std::string_view call_key) const {
  return get(keys::call(run, unit, call_key)).has_value();
}

std::vector<call_record> reader::calls(std::string_view run, std::string_view unit) const {
  std::vector<call_record> records;
  scan(keys::call(run, unit), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  std::ranges::sort(records, {},
                    [](const auto& call) { return std::tie(call.retry, call.sequence, call.key); });
  return records;
}

void reader::for_each_calling_unit(std::string_view run,
                                   const std::function<void(std::string_view)>& visit) const {
  std::optional<std::string> previous;
  scan(keys::call(run), [&](std::string_view unit, auto) {
    if (unit != previous) {
      previous = unit;
      visit(unit);
    }
  });
}

json reader::stated_limits(std::string_view run) const {
  return parse_own_json(get(keys::stated_limits(run)).value_or("null"));
}

std::vector<answer_source> reader::sources(std::string_view run) const {
  std::vector<answer_source> records;
  scan(keys::source(run), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  return records;
}

std::vector<batch_record> reader::batches() const {
  std::vector<batch_record> records;
  scan(keys::batch(), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  return records;
}

std::optional<batch_record> reader::batch(std::string_view id) const {
  return get_as<batch_record>(keys::batch(id));
}

std::optional<batch_item> reader::batch_item(std::string_view batch, int number) const {
  return get_as<store::batch_item>(keys::batch_item(batch, keys::ordinal(number)));
}

std::optional<std::string> reader::batch_holding(std::string_view call_key) const {
  return get_as<std::string>(keys::batched(call_key));
}

int reader::count_conversations(std::string_view holder, std::string_view who) const {
  int count = 0;
  scan(keys::conversation(holder, who), [&](auto, auto) { ++count; });
  return count;
}

json reader::conversation(std::string_view holder, std::string_view who, int number) const {
  return parse_own_json(get(keys::conversation(holder, who, keys::ordinal(number))).value_or("null"));
}

std::vector<message> reader::turn(std::string_view holder, std::string_view who, int conversation,
                                  int number) const {
  return parse_own_json(
      get_required(keys::turn(holder, who, keys::ordinal(conversation), keys::ordinal(number))));
}

std::vector<json> reader::facts(std::string_view holder, std::string_view who) const {
  std::vector<json> records;
  scan(keys::fact(holder, who), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  return records;
}

std::vector<json> reader::services() const {
  std::vector<json> records;
  scan(keys::service(), [&](auto, auto value) { records.push_back(parse_own_json(value)); });
  return records;
}

}  // namespace understudy::store
