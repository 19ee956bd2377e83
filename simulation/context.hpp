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
struct round_plan;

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

/// A piece of work that completes, fails and resumes independently of the others.
struct unit {
  /// Derived from content and never from position, so that another experiment can reuse its answers.
  std::string id;
  /// The fields that its rows are grouped by, such as {"method": "scp"}. Work that several conditions share
  /// has a list in that field, and its cost counts for each.
  json condition;
  /// Must own all that it uses. After a crash or a pause it runs again from its last checkpoint.
  std::function<task<>(context&)> body;
  /// If set, it replaces the id in the unit's call keys, so units with the same scope share their answers.
  std::string cache_scope;
  /// Journal each `no_reply` that the unit survives, so that a replay takes the same branch. Otherwise a
  /// later run could get an answer there, diverge, and pay again for all that follows.
  bool journals_failures = false;
  /// A member's units run concurrently, but each starts only once those of lower phases are done or have
  /// failed. A unit must be listed after those whose results it reads.
  int phase = 0;
  /// Only the member's own later phases read its result, so a dry run need not keep it after them.
  bool has_private_result = false;
  /// In a `round_plan::forecast`, how many units like it would run one after another.
  std::size_t repeats = 1;

  const std::string& label() const { return cache_scope.empty() ? id : cache_scope; }
};

/// The members of one `map`. Each gets an actor for its units, spawned only when the run has room for it.
struct unit_group {
  std::size_t size = 0;
  /// Owns all that it uses, and gives the same units every time.
  std::function<std::vector<unit>(std::size_t member)> units_of;
  /// If set, a pilot takes these members in place of a random sample. See `round_plan::is_in_sample`.
  std::function<bool(std::size_t member, std::size_t people)> is_in_sample;
};

/// The operations that call models. A chat outside any run has only these.
class model_context {
public:
  virtual ~model_context() = default;

  /// Waits through retries and pauses. The reply may be empty, cut off or a refusal: see `ask`.
  virtual task<chat_reply> chat(chat_request request, draw label) = 0;
  /// Says whether a reply from `chat` was usable. A run pauses if hardly any of its first replies are.
  virtual void note_reply(const chat_reply&, bool /*is_usable*/) {}

  /// `model` is one that the study's `needs` name. No text may be empty.
  virtual task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) = 0;
  /// Runs long work off the actor's thread. `work` owns all that it uses.
  virtual task<json> compute(std::function<json()> work) = 0;
};

/// The operations available to a study. A study is a plain coroutine over this interface, and must be
/// deterministic: given the same answers it makes the same calls. That lets a run resume and repeat.
class context : public model_context {
public:
  /// The score of each text against the reference, by ROUGE or by the study's BERTScore model.
  virtual task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                          std::string reference) = 0;
  /// The likeliest label for each text, by the study's sentiment model.
  virtual task<std::vector<std::string>> sentiment(std::vector<std::string> texts) = 0;
  /// As `compute`, for running a user's program, which need not be deterministic. The result is cached under
  /// `name`, which must cover all that it depends on. A dry run starts no program, and returns null instead.
  virtual task<json> job(std::string name, std::function<json()> work) = 0;
  /// Fine-tunes the experiment's local model, which may take hours. The result survives crashes, and later
  /// runs with an equal request reuse it.
  virtual task<tuned_model> tune(const tuning_request&) {
    throw std::logic_error{"This context cannot tune."};
  }
  /// Runs the group's units in a bounded window, and returns when each is done or has failed.
  virtual task<> map(unit_group group) = 0;
  /// Runs a population through all of its rounds, each as a `map`. See simulation/rounds.hpp.
  virtual task<> run_rounds(round_plan plan) = 0;

  /// Whether the run is only being estimated or piloted. Long work that leads to no call should then be
  /// skipped.
  virtual bool is_dry_run() const { return false; }
  /// Whether it is an estimate that follows a pilot. That wants the calls that are likely, and not the fewest
  /// and the most that there could be.
  virtual bool follows_pilot() const { return false; }
  /// What the study's `import` stored under that name, or null.
  virtual json input(std::string_view name) = 0;
  /// The state of the unit's last checkpoint, or null.
  virtual json restore() = 0;
  /// Saves `state` and the rows emitted so far.
  virtual task<> checkpoint(json state) = 0;
  /// Sets the unit's result, which is stored when the unit is done.
  virtual void set_result(json result) = 0;
  /// That unit's result, or null unless it is done.
  virtual json result_of(const std::string& unit) = 0;
  /// Adds a row to one of the result schema's `files`. It is stored with the next checkpoint, or when the
  /// unit is done.
  virtual void emit_to(std::string_view file, json row) = 0;
  /// Adds a row to the main results.
  void emit(json row) { emit_to("", std::move(row)); }
};

}  // namespace understudy::simulation
