#include "store/records.hpp"

namespace understudy::store {
namespace {

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

template <class T>
std::optional<T> if_present(const json& value) {
  return value.is_null() ? std::nullopt : std::optional{value.get<T>()};
}

}  // namespace

tally& tally::operator+=(const tally& change) {
  units_done += change.units_done;
  units_failed += change.units_failed;
  calls_sent += change.calls_sent;
  calls_reused += change.calls_reused;
  calls_retried += change.calls_retried;
  spent += change.spent;
  unconfirmed += change.unconfirmed;
  reserved += change.reserved;
  in_batches += change.in_batches;
  calls_in_batches += change.calls_in_batches;
  bound_of_answers += change.bound_of_answers;
  calls_asked_again += change.calls_asked_again;
  return *this;
}

std::string pilot_account_of(std::string_view run) {
  return "pilot/" + std::string{run};
}

void to_json(json& out, const run_record& run) {
  out["id"] = run.id;
  out["owner"] = run.owner;
  out["created"] = run.created;
  out["fingerprint"] = run.fingerprint;
  out["experiment"] = run.experiment;
  out["digests"] = run.digests;
  out["model_digests"] = run.model_digests;
  out["units_total"] = run.units_total;
  out["design"] = run.design;
  out["planned_bound"] = run.planned_bound;
  out["planned_cost_min"] = run.planned_cost_min;
}

void from_json(const json& in, run_record& run) {
  run = {in.at("id"),         in.at("owner"),         in.at("created"),         in.at("fingerprint"),
         in.at("experiment"), in.at("digests"),       in.at("model_digests"),   in.at("units_total"),
         in.at("design"),     in.at("planned_bound"), in.at("planned_cost_min")};
}

void to_json(json& out, const run_state_record& state_record) {
  out["state"] = run_state_names[state_record.state];
  out["reason"] = pause_reason_names[state_record.cause.reason];
  out["message"] = state_record.cause.message;
  out["budget"] = or_null(state_record.budget);
  out["calls_max"] = or_null(state_record.calls_max);
  out["revision"] = state_record.revision;
  out["accepts_unusable_replies"] = state_record.accepts_unusable_replies;
}

void from_json(const json& in, run_state_record& state_record) {
  state_record = {run_state_names.find(text_at(in, "state")).value(),
                  {pause_reason_names.find(text_at(in, "reason")).value(), in.at("message")},
                  if_present<money>(in.at("budget")),
                  if_present<std::int64_t>(in.at("calls_max")),
                  in.at("revision"),
                  in.value("accepts_unusable_replies", false)};
}

void to_json(json& out, const tally& totals) {
  out["units_done"] = totals.units_done;
  out["units_failed"] = totals.units_failed;
  out["calls_sent"] = totals.calls_sent;
  out["calls_reused"] = totals.calls_reused;
  out["calls_retried"] = totals.calls_retried;
  out["spent"] = totals.spent;
  out["unconfirmed"] = totals.unconfirmed;
  out["reserved"] = totals.reserved;
  out["in_batches"] = totals.in_batches;
  out["calls_in_batches"] = totals.calls_in_batches;
  out["bound_of_answers"] = totals.bound_of_answers;
  out["calls_asked_again"] = totals.calls_asked_again;
}

void from_json(const json& in, tally& totals) {
  totals = {
      in.at("units_done"),       in.at("units_failed"),     in.at("calls_sent"),
      in.at("calls_reused"),     in.at("calls_retried"),    in.at("spent"),
      in.at("unconfirmed"),      in.at("reserved"),         in.at("in_batches"),
      in.at("calls_in_batches"), in.at("bound_of_answers"), count_at(in, "calls_asked_again").value_or(0)};
}

void to_json(json& out, const unit_record& unit) {
  out["state"] = unit_state_names[unit.state];
  out["condition"] = unit.condition;
  out["error"] = unit.error;
  out["retries"] = unit.retries;
  out["checkpoint"] = unit.checkpoint;
  out["calls"] = unit.calls;
  out["rows"] = unit.rows;
  out["cost"] = unit.cost;
  out["tokens"] = unit.tokens;
}

void from_json(const json& in, unit_record& unit) {
  unit = {unit_state_names.find(text_at(in, "state")).value(),
          member(in, "condition"),
          member(in, "error"),
          member(in, "retries"),
          member(in, "checkpoint"),
          member(in, "calls"),
          member(in, "rows"),
          member(in, "cost"),
          member(in, "tokens")};
}

void to_json(json& out, const answer_record& answer) {
  out["model"] = answer.model;
  out["reply"] = answer.reply;
  out["usage"] = or_null(answer.usage);
  out["cost"] = answer.cost;
  out["served_by"] = answer.served_by;
  out["base_urls"] = or_null(answer.base_urls);
}

void from_json(const json& in, answer_record& answer) {
  answer = {in.at("model"),
            in.at("reply"),
            if_present<token_usage>(in.at("usage")),
            in.at("cost"),
            text_at(in, "served_by"),
            if_present<std::vector<std::string>>(member(in, "base_urls"))};
}

void to_json(json& out, const call_record& call) {
  out["key"] = call.key;
  out["step"] = call.step;
  out["retry"] = call.retry;
  out["sequence"] = call.sequence;
  out["reused"] = call.reused;
  if (call.is_repair) {
    out["is_repair"] = true;
  }
}

void from_json(const json& in, call_record& call) {
  call = {in.at("key"),      in.at("step"),   in.at("retry"),
          in.at("sequence"), in.at("reused"), in.contains("is_repair")};
}

void to_json(json& out, const batch_record& batch) {
  out["id"] = batch.id;
  out["run"] = batch.run;
  out["owner"] = batch.owner;
  out["model"] = batch.model;
  out["day"] = batch.day;
  out["created"] = batch.created;
  out["size"] = batch.size;
  out["input_tokens"] = batch.input_tokens;
  out["remote_id"] = batch.remote_id;
  out["is_guess"] = batch.is_guess;
  out["price"] = batch.price;
  out["base_urls"] = or_null(batch.base_urls);
}

void from_json(const json& in, batch_record& batch) {
  batch = {in.at("id"),         in.at("run"),
           in.at("owner"),      in.at("model"),
           in.at("day"),        in.at("created"),
           in.at("size"),       in.at("input_tokens"),
           in.at("remote_id"),  in.at("is_guess"),
           member(in, "price"), if_present<std::vector<std::string>>(member(in, "base_urls"))};
}

void to_json(json& out, const batch_item& item) {
  out["unit"] = item.unit;
  out["use"] = item.use;
  out["request"] = item.request;
  out["reserved"] = item.reserved;
}

void from_json(const json& in, batch_item& item) {
  item = {in.at("unit"), in.at("use"), in.at("request"), in.at("reserved")};
}

}  // namespace understudy::store
