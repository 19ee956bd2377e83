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

// The journal's records. Their stored form, in docs/store.md, must stay readable by later releases.
namespace understudy::store {

/// A run's definition. It changes only when the run is extended.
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
  /// Estimates for the calls that were unanswered when the run began: their total reservation, and their
  /// least cost.
  money planned_bound;
  money planned_cost_min;
};

/// A run's current state and limits.
struct run_state_record {
  run_state state = run_state::running;
  /// The reason applies only while paused. The message also says why a run failed.
  pause_cause cause;
  std::optional<money> budget;
  std::optional<std::int64_t> calls_max;
  /// The revision of the study's logic when the run last started.
  int revision = 0;
  /// The run was paused for unusable replies, and the user resumed it anyway.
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
  /// Reserved for calls in flight. Whatever is still here when the journal is opened becomes unconfirmed.
  money reserved;
  /// Reserved for calls in batches, which outlive the daemon.
  money in_batches;
  std::int64_t calls_in_batches = 0;
  /// What was reserved for the calls that were answered: a measure of the work done.
  money bound_of_answers;
  /// Answers that were bought because an earlier reply was unusable.
  std::int64_t calls_asked_again = 0;

  money charged() const { return spent + unconfirmed; }
  tally& operator+=(const tally& change);
  bool operator==(const tally&) const = default;
};

/// The account for what a run has taken over from the pilots before it.
std::string pilot_account_of(std::string_view run);

enum class unit_state { pending, done, failed };
inline constexpr enum_names<unit_state, 3> unit_state_names{{"pending", "done", "failed"}};

struct unit_record {
  unit_state state = unit_state::pending;
  /// The fields that its rows are grouped by.
  json condition;
  std::string error;
  /// How often an unusable reply has failed the unit. Part of its call keys, so that a retry gets new
  /// replies.
  int retries = 0;
  /// What the study last saved, and how many calls and rows the unit had made by
  /// then.
  json checkpoint;
  int calls = 0;
  int rows = 0;
  /// The cost of the unit's answers up to the checkpoint, including reused ones.
  money cost;
  std::int64_t tokens = 0;
};

/// A model's answer. Shared by all runs that make the same call.
struct answer_record {
  std::string model;
  json reply;
  /// Unknown if the provider did not say. `cost` is then the most that it can have been.
  std::optional<token_usage> usage;
  money cost;
  /// The model that the reply named, or "".
  std::string served_by;
  /// The provider's addresses at the time; none for a local model. Formats 1 and 2 did not record them.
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
  /// The answer was already stored, so this call cost nothing.
  bool reused = false;
  /// It asks again after an unusable reply.
  bool is_repair = false;
};

/// A batch that was about to be submitted, or has been, and whose results have not yet been collected.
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
  /// The provider's id for the batch. Empty until the provider is known to have it.
  std::string remote_id;
  /// `remote_id` is only a likely match, which the results will confirm or refute.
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
void to_json(json& out, const unit_record& unit);
void from_json(const json& in, unit_record& unit);
void to_json(json& out, const answer_record& answer);
void from_json(const json& in, answer_record& answer);
void to_json(json& out, const call_record& call);
void from_json(const json& in, call_record& call);
void to_json(json& out, const batch_record& batch);
void from_json(const json& in, batch_record& batch);
void to_json(json& out, const batch_item& item);
void from_json(const json& in, batch_item& item);

}  // namespace understudy::store
