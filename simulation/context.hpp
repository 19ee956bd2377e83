#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/chat.hpp"
#include "core/json.hpp"
#include "core/task.hpp"
#include "core/tuning.hpp"

namespace understudy::simulation {

class context;

/// Fails the unit that it is thrown in, and no other. Any other exception fails the whole run.
class unit_failure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The provider or a program gave no answer. Nothing was stored, so trying again needs no new label.
class no_reply : public unit_failure {
public:
  using unit_failure::unit_failure;
};

/// A piece of work that ends, fails and is resumed on its own.
struct unit {
  /// Made from content and never from position, so that another experiment finds its answers.
  std::string id;
  /// The fields that its rows are grouped by, such as {"method": "scp"}. Work that several conditions share
  /// has a list in that field, and its cost counts for each.
  json condition;
  /// Owns all that it uses. It is run again, from the last checkpoint, until it has ended once.
  std::function<task<>(context&)> body;
  /// If set, its calls are labelled with this and not with its id, and so are shared with that unit's.
  std::string cache_scope;
  /// If it is done in spite of a `no_reply`, such units meet that again and do not ask. Else a later run
  /// could get an answer there, take another way, and pay for all that follows.
  bool journals_failures = false;

  const std::string& label() const { return cache_scope.empty() ? id : cache_scope; }
};

/// The consumers of one `map`. Each gets an actor for its units, made only when there is room for it.
struct unit_group {
  std::size_t size = 0;
  /// Owns all that it uses, and gives the same units every time.
  std::function<std::vector<unit>(std::size_t member)> units_of;
  /// Each comes on only when the one before has ended.
  bool in_turn = false;
};

/// What it takes to talk to models. A chat outside any run has only this.
class model_context {
public:
  virtual ~model_context() = default;

  /// Waits through retries and pauses. The reply may be empty, cut off or a refusal: see `ask`.
  virtual task<chat_reply> chat(chat_request request, draw label) = 0;
  /// Says whether a reply from `chat` was of any use. A run pauses if hardly any of its first ones are.
  virtual void note_reply(const chat_reply&, bool /*is_usable*/) {}

  /// `model` is one that the study's `needs` name. No text may be empty.
  virtual task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) = 0;
  /// Runs long work off the actor's thread. `work` owns all that it uses.
  virtual task<json> compute(std::function<json()> work) = 0;
};

/// All that a method may do. A method is a plain coroutine over this, and must be deterministic: given
/// the same answers it makes the same calls. That is what lets a run resume and repeat.
class context : public model_context {
public:
  /// The score of each text against the reference, by ROUGE or by the study's BERTScore model.
  virtual task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                          std::string reference) = 0;
  /// The likeliest label for each text, by the study's sentiment model.
  virtual task<std::vector<std::string>> sentiment(std::vector<std::string> texts) = 0;
  /// As `compute`, for outside work that need not repeat. Its result is stored under `name`, which stands for
  /// all that it depends on, and later runs find it. An estimate does no such work, and gives null.
  virtual task<json> job(std::string name, std::function<json()> work) = 0;
  /// Tunes the experiment's model, a local one, which may take hours. An equal order is carried out once,
  /// whatever crashes, and later runs find its result. Only a run's own units can ask.
  virtual task<tuned_model> tune(const tuning_order&) { throw std::logic_error{"This context cannot tune."}; }
  /// Runs the cast's units in a bounded window, and returns when each is done or has failed.
  virtual task<> map(unit_group members) = 0;

  /// What the study's `import` stored under that name, or null.
  virtual json input(std::string_view name) = 0;
  /// The state of the unit's last checkpoint, or null.
  virtual json restore() = 0;
  /// Saves `state` and the rows emitted so far.
  virtual task<> checkpoint(json state) = 0;
  /// Sets what the unit leaves for others when it is done.
  virtual void set_result(json conclusion) = 0;
  /// What that unit concluded, or null unless it is done.
  virtual json result_of(const std::string& unit) = 0;
  /// Adds a row to one of the design's `files`. It is stored with the next checkpoint, or when the unit is
  /// done.
  virtual void emit_to(std::string_view file, json row) = 0;
  /// The same, to the results.
  void emit(json row) { emit_to("", std::move(row)); }
};

}  // namespace understudy::simulation
