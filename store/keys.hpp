#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

// The key of each kind of record. Private to store/.
namespace understudy::store {

/// The column families. Each has a different lifetime: the ledger is never removed, answers outlive runs, and
/// inputs are written once, so that a run's results are compacted without them.
enum class family { ledger, answers, runs, inputs };

struct key {
  family in;
  std::string text;
};

namespace keys {

/// Ends each part of a key. It cannot occur in UTF-8, so no id can run into the next part.
inline constexpr char end = '\xFF';

template <class... Parts>
key make(family in, const Parts&... parts) {
  key result{in, {}};
  result.text.reserve(((std::string_view{parts}.size() + 1) + ... + 0));
  ((result.text.append(parts) += end), ...);
  return result;
}

/// The least key after all that start with `prefix`.
inline std::string after(const key& prefix) {
  return prefix.text + end + end;
}

// Leaving out a key's last parts gives the prefix of all keys like it.
inline key format() {
  return make(family::ledger, "format");
}
inline key owner() {
  return make(family::ledger, "owner");
}
key tally(const auto&... account) {
  return make(family::ledger, "tally", account...);
}
key run(const auto&... id) {
  return make(family::ledger, "run", id...);
}
key import_mark(const auto&... run) {
  return make(family::ledger, "importing", run...);
}
key batch(const auto&... id) {
  return make(family::ledger, "batch", id...);
}
key batch_item(std::string_view batch, const auto&... number) {
  return make(family::ledger, "batch item", batch, number...);
}
key batched(const auto&... call_key) {
  return make(family::ledger, "batched", call_key...);
}
key service(const auto&... port) {
  return make(family::ledger, "service", port...);
}
key answer(const auto&... call_key) {
  return make(family::answers, call_key...);
}

/// Whether a key in `answers` that starts with this part is an answer's, and none of the three kinds below.
inline bool is_call_key(std::string_view part) {
  return part != "text" && part != "evaluation" && part != "failure";
}

key text(const auto&... digest) {
  return make(family::answers, "text", digest...);
}

inline key evaluation(std::string_view digest) {
  return make(family::answers, "evaluation", digest);
}

inline key failure(std::string_view call_key) {
  return make(family::answers, "failure", call_key);
}

inline key all_of_run(std::string_view run) {
  return make(family::runs, run);
}
inline key state_record(std::string_view run) {
  return make(family::runs, run, "standing");
}
inline key stated_limits(std::string_view run) {
  return make(family::runs, run, "stated limits");
}
key input(std::string_view run, const auto&... name) {
  return make(family::inputs, run, name...);
}
inline key input_of_format_1(std::string_view run, std::string_view name) {
  return make(family::runs, run, "input", name);
}
key unit(std::string_view run, const auto&... id) {
  return make(family::runs, run, "unit", id...);
}
key progress(std::string_view run, const auto&... group) {
  return make(family::runs, run, "progress", group...);
}
inline key unit_result(std::string_view run, std::string_view unit) {
  return make(family::runs, run, "conclusion", unit);
}
/// `file` is "" for the results.
key row(std::string_view run, std::string_view file, const auto&... unit_and_number) {
  return file.empty() ? make(family::runs, run, "row", unit_and_number...)
                      : make(family::runs, run, "file", file, unit_and_number...);
}
key call(std::string_view run, const auto&... unit_and_key) {
  return make(family::runs, run, "call", unit_and_key...);
}
key source(std::string_view run, const auto&... description) {
  return make(family::runs, run, "source", description...);
}

/// `holder` is a run, or an account that is stored like a run.
key conversation(std::string_view holder, std::string_view who, const auto&... number) {
  return make(family::runs, holder, "conversation", who, number...);
}

key turn(std::string_view holder, std::string_view who, const auto&... conversation_and_number) {
  return make(family::runs, holder, "turn", who, conversation_and_number...);
}

key fact(std::string_view holder, std::string_view who, const auto&... number) {
  return make(family::runs, holder, "fact", who, number...);
}

/// A number as a part that sorts in numerical order.
inline std::string ordinal(int number) {
  return fmt::format("{:09}", number);
}

}  // namespace keys
}  // namespace understudy::store
