#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/chat.hpp"
#include "core/json.hpp"
#include "core/money.hpp"
#include "core/run_state.hpp"

// What the journal holds. These are an interface: docs/store.md gives their stored form.
namespace understudy::store {

/// What a run is. Written once.
struct run_record {
  std::string id;
  uid_t owner = 0;
  std::string created;
  /// Equal for runs of the same experiment and data.
  std::string fingerprint;
  /// With every default filled in, and the text of every template.
  json experiment;
  /// The SHA-256 of each data file, and the digest of each local model.
  json digests;
  json model_digests;
  std::int64_t units_total = 0;
  /// How results are grouped and scored, and what the import left out: see `report::result_schema`.
  json design;
  /// What its calls that were not yet answered when it began were expected to reserve in all, and to cost at
  /// least.
  money planned_bound;
  money planned_cost_min;
};

/// Where a run stands.
struct run_state_record {
  run_state state = run_state::running;
  /// Its reason counts only while paused. Its message also says why a run failed.
  pause_cause cause;
  std::optional<money> budget;
  std::optional<std::int64_t> calls_max;
  /// Of the study's logic, when the run last started.
  int revision = 0;
  /// It was paused for unusable replies, and the user has resumed it all the same.
  bool accepts_unusable_replies = false;
};

/// The running totals of a run or a day, or a change to them.
struct tally {
  std::int64_t units_done = 0;
  std::int64_t units_failed = 0;
  std::int64_t calls_sent = 0;
  std::int64_t calls_reused = 0;
  std::int64_t calls_retried = 0;
  money spent;
  money unconfirmed;
  /// For calls on the wire. Whatever is still here when the journal is opened becomes unconfirmed.
  money reserved;
  /// Reserved for calls in batches, which outlive the daemon.
  money in_batches;
  std::int64_t calls_in_batches = 0;
  /// What was reserved for the calls that were answered: a measure of the work done.
  money bound_of_answers;

  money charged() const { return spent + unconfirmed; }
  tally& operator+=(const tally& change);
  bool operator==(const tally&) const = default;
};

enum class unit_state { pending, done, failed };
inline constexpr enum_names<unit_state, 3> unit_state_names{{"pending", "done", "failed"}};

struct unit_record {
  unit_state state = unit_state::pending;
  /// The fields that its rows are grouped by.
  json condition;
  std::string error;
  /// How often a reply has failed it. Part of its calls' labels, so that trying again asks afresh.
  int retries = 0;
  /// What the study last saved, and how many calls and rows the unit had made by
  /// then.
  json checkpoint;
  int calls = 0;
  int rows = 0;
  /// What its answers had cost by then, whoever paid for them.
  money cost;
  std::int64_t tokens = 0;
};

/// An answer that was bought. Shared by all runs that ask the same.
struct answer_record {
  std::string model;
  json reply;
  /// Unknown if the provider did not say. `cost` is then the most that it can have been.
  std::optional<token_usage> usage;
  money cost;
  /// The model that the reply named, or "".
  std::string served_by;
  /// Its provider's addresses then, of which a local model has none. Formats 1 and 2 did not record them.
  std::optional<std::vector<std::string>> base_urls;
};

/// Where some of a run's answers came from.
struct answer_source {
  std::string model;
  std::string served_by;
  /// `served_by` is neither `model` nor a snapshot of it.
  bool is_another_model = false;
  std::vector<std::string> base_urls;
};
UNDERSTUDY_JSON_MEMBERS(answer_source, model, served_by, is_another_model, base_urls)

/// A unit's use of an answer.
struct call_record {
  std::string key;
  std::string step;
  /// The unit's `retries` and `calls` when it asked, which put its calls in order.
  int retry = 0;
  int sequence = 0;
  /// Somebody else had paid for it.
  bool reused = false;
};

/// A batch that was about to be submitted, or has been, and has not yet been harvested.
struct batch_record {
  std::string id;
  std::string run;
  uid_t owner = 0;
  std::string model;
  /// The account of the day that it was reserved on.
  std::string day;
  /// Seconds since 1970.
  std::int64_t created = 0;
  std::int64_t size = 0;
  std::int64_t input_tokens = 0;
  /// The provider's id for it. Empty until we know that the provider has it.
  std::string remote_id;
  /// It only looks like ours. Its results will tell.
  bool is_guess = false;
  /// The prices that it was reserved at, and its provider's addresses. Formats 1 and 2 recorded neither.
  json price;
  std::optional<std::vector<std::string>> base_urls;
};

/// One call in a batch, until it is settled.
struct batch_item {
  std::string unit;
  call_record use;
  json request;
  money reserved;
};

void to_json(json& out, const run_record& run);
void from_json(const json& in, run_record& run);
void to_json(json& out, const run_state_record& state_record);
void from_json(const json& in, run_state_record& state_record);
void to_json(json& out, const tally& totals);
void from_json(const json& in, tally& totals);
void write_members(json_writer& out, const unit_record& unit);
void from_json(const json& in, unit_record& unit);
void write_members(json_writer& out, const answer_record& answer);
void from_json(const json& in, answer_record& answer);
void to_json(json& out, const call_record& call);
void from_json(const json& in, call_record& call);
void to_json(json& out, const batch_record& batch);
void from_json(const json& in, batch_record& batch);
void to_json(json& out, const batch_item& item);
void from_json(const json& in, batch_item& item);

}  // namespace understudy::store
