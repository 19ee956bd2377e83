#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/keys.hpp"
#include "store/records.hpp"

namespace understudy::store {

/// Changes that reach the journal all together or not at all.
class transaction {
public:
  /// Until `put_run`, whatever is stored for the run is removed when the journal is next opened.
  transaction& begin_import(std::string_view run);
  transaction& put_input(std::string_view run, std::string_view name, const json& value);
  transaction& put_run(const run_record& run);
  transaction& put_state_record(std::string_view run, const run_state_record& state_record);
  /// The limits that the experiment's file last gave, which `resume` may since have changed.
  transaction& put_stated_limits(std::string_view run, const json& limits);
  /// Leaves the run's tally and the answers that it used.
  transaction& remove_run(std::string_view run);

  transaction& put_unit(std::string_view run, std::string_view id, const unit_record& unit);
  /// Records that all the units of the group's first `members` have ended.
  transaction& put_progress(std::string_view run, std::string_view group, std::size_t members);
  transaction& forget_progress(std::string_view run);
  transaction& put_unit_result(std::string_view run, std::string_view unit, const json& value);
  transaction& put_row(std::string_view run, std::string_view unit, int number, const json& row,
                       std::string_view file = "");
  transaction& put_call(std::string_view run, std::string_view unit, const call_record& call);
  /// Putting an equal one again changes nothing.
  transaction& put_source(std::string_view run, const answer_source& source);
  /// `terms` is an object with the request's other members.
  transaction& put_answer(std::string_view call_key, std::span<const message> messages, json terms,
                          const answer_record& answer);
  /// The same, for a request that is one object, as in a batch.
  transaction& put_answer(std::string_view call_key, json request, const answer_record& answer);

  transaction& put_evaluation(std::string_view key, const json& value);
  transaction& put_failure(std::string_view call_key, const std::string& message);

  transaction& put_batch(const batch_record& batch);
  transaction& remove_batch(std::string_view batch);
  transaction& put_batch_item(std::string_view batch, int number, const batch_item& item);
  transaction& remove_batch_item(std::string_view batch, int number, const batch_item& item);

  transaction& put_conversation(std::string_view holder, std::string_view who, int number, const json& value);
  /// The messages that one turn has added to that conversation.
  transaction& put_turn(std::string_view holder, std::string_view who, int conversation, int number,
                        const std::vector<message>& messages);
  transaction& remove_turn(std::string_view holder, std::string_view who, int conversation, int number);
  transaction& put_fact(std::string_view holder, std::string_view who, int number, const json& value);
  transaction& remove_fact(std::string_view holder, std::string_view who, int number);
  transaction& put_service(int port, const json& value);
  transaction& remove_service(int port);

  transaction& put_owner(uid_t owner);

  /// An account is a run's id, "day/" and a date, or that of a chat, a service or a pilot.
  transaction& add(std::string account, const tally& change);

  /// Skips the sync, for data that costs nothing to recompute. The commit still survives a kill. A power
  /// cut may lose it, but then also loses all that was committed after it.
  transaction& unsynced();

private:
  friend class journal;

  /// `put_text` and `erase_text` are skipped for a text that is in the `recent_texts`.
  enum class action { put, erase, erase_prefix, put_text, erase_text };
  struct write {
    action what;
    key where;
    std::string value;
  };

  transaction& put(key where, const json& value);
  /// The approximate size of the writes in a RocksDB batch. Shared texts are left out, since most are stored
  /// already.
  std::size_t bytes() const;

  std::vector<write> writes_;
  std::vector<std::pair<std::string, tally>> changes_;
  bool synced_ = true;
  bool changes_state_ = false;
};

}  // namespace understudy::store
