#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "store/keys.hpp"
#include "store/records.hpp"

namespace rocksdb {
class Iterator;
class Slice;
class Snapshot;
}  // namespace rocksdb

namespace understudy::store {

class database;

/// The store cannot be read or written.
class store_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Part of a run's units or rows, in the order in which they are stored.
struct scan_range {
  /// The start of the units' ids.
  std::string_view unit_prefix;
  /// The first `position` to visit. Positions sort as the records do, and stay valid as more are added.
  std::string_view from;
};

/// Reads what has been committed, from any thread. Throws `store_error` if the store is damaged.
class reader {
public:
  using unit_visitor = std::function<void(std::string_view id, const unit_record&)>;
  using row_visitor = std::function<void(std::string_view unit, const json& row)>;
  /// `text` is the record as one line of JSON. Returning false ends the scan.
  using range_visitor =
      std::function<bool(std::string_view position, std::string_view unit, std::string_view text)>;

  /// Oldest first.
  std::vector<run_record> runs() const;
  std::optional<run_record> run(std::string_view id) const;
  std::optional<run_state_record> state_record(std::string_view run) const;
  json stated_limits(std::string_view run) const;
  tally totals(std::string_view account) const;
  /// Changes with each commit that adds to the account, as all that store a run's units, rows or calls do.
  std::uint64_t last_commit(std::string_view account) const;
  /// What chats without their own budget have charged to the run's budget.
  money spent_on_chats(std::string_view run) const;
  /// What the pilots before the run have charged to its budget.
  money spent_on_pilots(std::string_view run) const;
  /// All that its calls, its chats and its pilots have charged to the run's budget. Reservations are not in
  /// it.
  money budget_used(std::string_view run) const;
  /// The sum of the daily tallies.
  tally totals_of_all_days() const;
  /// The uid under which the store records its owner, which may differ from the owner's current uid.
  std::optional<uid_t> owner() const;
  /// Null if there is none.
  json input(std::string_view run, std::string_view name) const;

  std::optional<unit_record> unit(std::string_view run, std::string_view id) const;
  /// How many of the unit group's first members are known to have ended.
  std::size_t progress(std::string_view run, std::string_view group) const;
  /// Null unless the unit is done and has set a result.
  json unit_result(std::string_view run, std::string_view unit) const;
  /// Visits the units that have ended or saved a checkpoint, in the order of their ids.
  void for_each_unit(std::string_view run, const unit_visitor& visit) const;
  /// By unit, and within it as emitted. `file` is "" for the results.
  void for_each_row(std::string_view run, std::string_view file, const row_visitor& visit) const;
  /// The same rows unparsed: each is one line of JSON, with no line break.
  void for_each_row_text(std::string_view run, std::string_view file,
                         const std::function<void(std::string_view)>& visit) const;
  std::vector<json> rows(std::string_view run, std::string_view unit, std::string_view file = "") const;
  void scan_rows(std::string_view run, std::string_view file, scan_range range,
                 const range_visitor& visit) const;
  /// The first `count_max` units in the range that have a record or have had an answer, by position.
  std::map<std::string, std::pair<std::string, unit_record>> begun_units(std::string_view run,
                                                                         scan_range range,
                                                                         std::size_t count_max) const;

  std::optional<answer_record> answer(std::string_view call_key) const;
  /// The request of a stored answer, independent of any provider's format. Throws if there is no such answer.
  json request(std::string_view call_key) const;
  /// The cached output of an in-process model, or null.
  json evaluation(std::string_view key) const;
  /// Why the call or job failed, if a unit continued without its answer.
  std::optional<std::string> failure(std::string_view call_key) const;
  bool has_answer(std::string_view call_key) const;
  bool has_call(std::string_view run, std::string_view unit, std::string_view call_key) const;
  /// In the order in which the unit made them.
  std::vector<call_record> calls(std::string_view run, std::string_view unit) const;
  /// Every unit that has had an answer, ended or not.
  void for_each_calling_unit(std::string_view run, const std::function<void(std::string_view)>& visit) const;

  std::vector<answer_source> sources(std::string_view run) const;

  std::vector<batch_record> batches() const;
  std::optional<batch_record> batch(std::string_view id) const;
  /// Nothing once it has been settled.
  std::optional<store::batch_item> batch_item(std::string_view batch, int number) const;
  /// The id of the batch that the call waits in.
  std::optional<std::string> batch_holding(std::string_view call_key) const;

  /// Conversations are numbered from 1, without gaps.
  int count_conversations(std::string_view holder, std::string_view who) const;
  /// Null if there is none.
  json conversation(std::string_view holder, std::string_view who, int number) const;
  /// Throws if there is no such turn. Turns are numbered from 0.
  std::vector<message> turn(std::string_view holder, std::string_view who, int conversation,
                            int number) const;
  /// What a character remembers of its user, in the order of their numbers.
  std::vector<json> facts(std::string_view holder, std::string_view who) const;
  std::vector<json> services() const;

private:
  friend class input_cursor;
  friend class journal;
  using entry_visitor = std::function<void(std::string_view next_part, std::string_view value)>;

  reader(const database& db, std::shared_ptr<const rocksdb::Snapshot> snapshot)
      : db_{&db}, snapshot_{std::move(snapshot)} {}

  std::optional<std::string> get(const key& where) const;
  std::string get_required(const key& where) const;
  template <class Record>
  std::optional<Record> get_as(const key& where) const;
  /// `upper_bound`, if there is one, must outlive the iterator.
  std::unique_ptr<rocksdb::Iterator> iterator_in(family in,
                                                 const rocksdb::Slice* upper_bound = nullptr) const;
  void scan(const key& prefix, const entry_visitor& visit) const;
  void scan(const key& prefix, scan_range range, const range_visitor& visit) const;

  const database* db_;
  std::shared_ptr<const rocksdb::Snapshot> snapshot_;
};

}  // namespace understudy::store
