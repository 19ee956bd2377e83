#include "daemon/runs/dry_run.hpp"

#include <numeric>
#include <unordered_set>

#include "actors/local_tuning.hpp"
#include "actors/unit_calls.hpp"
#include "core/cancellation.hpp"
#include "core/hash.hpp"
#include "core/picture.hpp"
#include "daemon/runs/pilot/sample_scaling.hpp"
#include "daemon/runs/unstored_context.hpp"
#include "gateway/answer_key.hpp"
#include "metrics/registry.hpp"
#include "simulation/rounds.hpp"
#include "simulation/schema.hpp"
#include "simulation/sweep.hpp"

namespace understudy::daemon {
namespace {

/// After the first round that needs new calls, this many rounds are run and the rest are extrapolated.
constexpr std::size_t rounds_sampled_max = 50;
/// A dry run that samples does not replay a round with more members than this, if its plan has a forecast.
constexpr std::size_t members_replayed_max = 10'000;

/// A member of a pilot's sample is run twice: with the pilot's answers `hidden`, and then `observed`.
enum class pilot_pass { none, hidden, observed };

/// What all the units of one dry run share.
struct dry_run_state {
  const actors::run_plan& plan;
  const input_source& inputs;
  const store::reader& journal;
  std::size_t members_max;
  const pilot_result* pilot;
  dry_run_result totals;
  /// Hashes of the keys of the calls so far. Equal calls are bought once.
  std::unordered_set<std::size_t> calls_seen;
  std::map<std::string, json> results;
  std::size_t dimension = 0;
  bool has_typical_prompt = false;
  /// While it is set, a call with no stored answer is not counted, and throws `unanswered_call`.
  bool only_replays = false;
  pilot_pass pass = pilot_pass::none;
  /// What the pilot's calls have really taken, of those that were met.
  gateway::forecast piloted{totals.unanswered.side};
  /// The kind of the current group's first call.
  std::string first_kind;
  /// The groups that the pilot sampled, by the kind of their first call.
  std::map<std::string, sample_scaling> samples;
};

struct unanswered_call : std::exception {};

/// Each call gets different words, or the prompts that quote them would be counted as repeats.
std::string placeholder_for(const gateway::call& call, std::size_t bytes) {
  auto text = call.use.key.substr(0, 8);
  for (std::size_t place = 0; text.size() < bytes; place += 4) {
    text.append(" ").append(call.use.key, place % call.use.key.size(), 4);
  }
  return text;
}

/// A conversation may show a picture more than once, so the limits on a data file do not ensure these.
void require_room_for_pictures(const chat_request& request) {
  std::size_t count = 0;
  std::int64_t bytes = 0;
  for (const auto& turn : request.messages) {
    for (const auto& shown : turn.pictures) {
      ++count;
      bytes += shown.bytes;
    }
  }
  if (count > pictures_in_call_max || bytes > pictures_bytes_in_call_max) {
    throw input_error{
        "One call would show {} pictures of {:.1f} MB in all, and the limits are {} and {:g} MB. "
        "Use smaller or fewer pictures.",
        count, static_cast<double>(bytes) / 1e6, pictures_in_call_max, pictures_bytes_in_call_max / 1e6};
  }
}

/// One unit's context in a dry run. Each of its calls counts `weight` times.
class counting_context final : public unstored_context {
public:
  counting_context(dry_run_state& state, simulation::unit unit, double weight)
      : unstored_context{state.inputs}, state_{state}, unit_{std::move(unit)}, weight_{weight} {}

  /// How long its calls take one after another, or its slowest child.
  double seconds() const { return seconds_; }

  task<chat_reply> chat(chat_request request, draw label) override {
    if (request.model_override) {
      state_.plan.runtime_models->admit(*request.model_override, [](const progress&) {});
    }
    require_room_for_pictures(request);
    // The main unit's own calls are checks and preparations.
    const bool is_typical = simulation::is_own_binding(request.binding) && unit_.id != "main";
    if (state_.totals.first_prompt.empty() || (is_typical && !state_.has_typical_prompt)) {
      state_.totals.first_prompt = request.messages;
      state_.has_typical_prompt = is_typical;
    }
    const auto call = actors::chat_call(state_.plan, unit_, 0, std::move(request), label);
    if (const auto failure = unit_.journals_failures ? state_.journal.failure(call.use.key) : std::nullopt) {
      throw simulation::no_reply{*failure};
    }
    if (const auto stored = count(call)) {
      co_return stored->get<chat_reply>();
    }
    const auto measured_bytes = state_.pilot != nullptr
                                    ? state_.pilot->measured.reply_bytes(call, state_.totals.unanswered.side)
                                    : std::nullopt;
    const auto words =
        placeholder_for(call, measured_bytes.value_or(state_.totals.unanswered.reply_bytes(call.request)));
    const auto& schema = call.request.chat.schema;
    co_return chat_reply{schema.empty() ? words : to_text(simulation::example_of(json::parse(schema), words)),
                         ending::complete, placeholder_kind()};
  }

  /// Stored vectors are used if the first is stored. All have its length.
  task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) override {
    std::vector<embedding> vectors;
    for (const auto& text : texts) {
      const auto& evaluators = state_.plan.evaluators;
      const auto stored =
          evaluators.contains(model)
              ? actors::evaluation{state_.plan.owner, evaluators.at(model), {text}}
                    .stored(state_.journal)
                    .front()
              : count(actors::embedding_call(state_.plan, unit_, model, text)).value_or(nullptr);
      auto& vector = vectors.emplace_back(
          stored.is_null() ? embedding{{1, static_cast<float>(seeded_number(0, {text}) % 1000) / 1000}}
                           : stored.get<embedding>());
      state_.dimension = state_.dimension > 0 ? state_.dimension : vector.values.size();
      vector.values.resize(state_.dimension);
    }
    co_return vectors;
  }

  /// No model is run. ROUGE-L stands in for a score that is not stored.
  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    const auto& evaluator = state_.plan.evaluators.at(metric);
    const auto stored =
        actors::evaluation{state_.plan.owner, evaluator, texts, std::vector(texts.size(), reference)}.stored(
            state_.journal);
    std::vector<double> scores(texts.size());
    for (std::size_t i = 0; i < texts.size(); ++i) {
      scores[i] = stored[i].is_number()
                      ? stored[i].get<double>()
                      : metrics::score(evaluator->digest.empty() ? metric : "rouge-l", texts[i], reference);
    }
    co_return scores;
  }

  task<std::vector<std::string>> sentiment(std::vector<std::string> texts) override {
    co_return std::vector<std::string>(texts.size());
  }

  task<> map(simulation::unit_group group) override {
    const auto sampled = std::min(group.size, state_.members_max);
    auto& unanswered = state_.totals.unanswered;
    const auto calls_before_group = unanswered.calls;
    sample_scaling scaling{unanswered};
    state_.first_kind.clear();
    double longest = 0;
    for (std::size_t i = 0; i < sampled; ++i) {
      const auto units = group.units_of(i * group.size / sampled);
      if (state_.pilot != nullptr && !units.empty() &&
          state_.pilot->sampled_members.contains(units.front().id)) {
        co_await compare_with_pilot(units, scaling);
        continue;
      }
      const auto calls_before = unanswered.calls;
      longest = std::max(longest, co_await run_member(
                                      units, static_cast<double>(group.size) / static_cast<double>(sampled)));
      scaling.count_other_member(unanswered.calls > calls_before);
    }
    if (scaling.has_sample()) {
      state_.samples.insert_or_assign(state_.first_kind, scaling);
    } else if (const auto alike = state_.samples.find(state_.first_kind); alike != state_.samples.end()) {
      scaling.borrow_sample(alike->second);
    }
    scaling.apply(unanswered);
    auto& largest = state_.totals.calls_in_largest_map;
    largest = std::max(largest, unanswered.calls - calls_before_group);
    seconds_ = std::max(seconds_, longest);
  }

  task<> run_rounds(simulation::round_plan plan) override {
    const auto rounds = plan.rounds;
    const auto forecast = plan.forecast;
    simulation::round_cursor cursor{std::make_shared<simulation::round_plan>(std::move(plan))};
    if (forecast) {
      co_await replay_rounds(cursor);
      if (!cursor.is_finished()) {
        co_await map(forecast(cursor.round(), placeholder_kind()));
      }
      co_return;
    }
    const auto calls_before = state_.totals.unanswered.calls;
    while (!cursor.is_finished() && state_.totals.unanswered.calls == calls_before) {
      co_await run_round(cursor, 1);
    }
    const auto left = rounds - cursor.round();
    const auto sampled = std::min(left, rounds_sampled_max);
    for (std::size_t i = 0; i < sampled; ++i) {
      co_await run_round(cursor, static_cast<double>(left) / static_cast<double>(sampled));
    }
  }

  bool follows_pilot() const override { return state_.pilot != nullptr; }

  task<json> job(std::string name, std::function<json()>) override {
    co_return state_.journal.evaluation(actors::job_key(state_.plan, name));
  }

  /// The base model stands in for one that is not yet tuned.
  task<tuned_model> tune(const tuning_request& request) override {
    const auto& plan = state_.plan;
    const auto job = actors::training_job_for(plan, request);
    const auto result = job.result();
    co_return result.is_null() ? tuned_model{{plan.bindings.at(request.binding).model}}
                               : actors::tuned_locally(job, result);
  }

  json result_of(const std::string& unit) override {
    return state_.results.contains(unit) ? state_.results.at(unit) : json();
  }

  void set_result(json result) override { state_.results[unit_.id] = std::move(result); }

private:
  placeholder placeholder_kind() const {
    return state_.totals.unanswered.side == gateway::estimate_bound::low ? placeholder::cheap
                                                                         : placeholder::expensive;
  }

  /// Holds what would have been forecast for a member of the pilot's sample against what it took.
  task<> compare_with_pilot(const std::vector<simulation::unit>& units, sample_scaling& scaling) {
    const gateway::forecast nothing{state_.totals.unanswered.side};
    const auto totals = state_.totals;
    const auto dimension = state_.dimension;
    state_.totals.unanswered = state_.piloted = nothing;
    state_.pass = pilot_pass::hidden;
    co_await run_member(units, 1);
    const auto forecast = std::exchange(state_.totals, totals).unanswered;
    // Nothing that came of placeholders may remain.
    state_.dimension = dimension;
    for (const auto& unit : units) {
      state_.results.erase(unit.id);
    }
    state_.pass = pilot_pass::observed;
    co_await run_member(units, 1);
    state_.pass = pilot_pass::none;
    scaling.add_sampled_member(forecast, state_.piloted);
  }

  /// Returns how long the member takes.
  task<double> run_member(const std::vector<simulation::unit>& units, double multiplier) {
    cancellation_point();
    std::map<int, double> longest_by_phase;
    for (const auto& unit : units) {
      const auto repeats = static_cast<double>(unit.repeats);
      counting_context child{state_, unit, weight_ * multiplier * repeats};
      try {
        co_await unit.body(child);
      } catch (const simulation::unit_failure&) {
        // Ignored: it would fail in the run too.
      }
      longest_by_phase[unit.phase] = std::max(longest_by_phase[unit.phase], repeats * child.seconds());
    }
    for (const auto& unit : units) {
      if (unit.has_private_result) {
        state_.results.erase(unit.id);
      }
    }
    co_return std::accumulate(longest_by_phase.begin(), longest_by_phase.end(), 0.0,
                              [](double sum, const auto& phase) { return sum + phase.second; });
  }

  /// Runs the rounds whose calls are all answered, and leaves the cursor at the start of the next.
  task<> replay_rounds(simulation::round_cursor& cursor) {
    const auto members_max = state_.members_max == SIZE_MAX ? SIZE_MAX : members_replayed_max;
    state_.only_replays = true;
    try {
      while (!cursor.is_finished() && cursor.units().size <= members_max) {
        co_await run_round(cursor, 1);
      }
    } catch (const unanswered_call&) {
      // Ignored: the forecast starts at this round.
    }
    if (follows_pilot() && !cursor.is_finished()) {
      co_await replay_answered_members(cursor.units());
    }
    state_.only_replays = false;
  }

  /// So that the forecast can read their results.
  task<> replay_answered_members(simulation::unit_group group) {
    for (std::size_t i = 0; i < group.size; ++i) {
      try {
        co_await run_member(group.units_of(i), 1);
      } catch (const unanswered_call&) {
        // Ignored: the member has no result.
      }
    }
  }

  /// Members are not sampled, because their messages decide who is active in the next round.
  task<> run_round(simulation::round_cursor& cursor, double multiplier) {
    const auto group = cursor.units();
    double longest = 0;
    for (std::size_t i = 0; i < group.size; ++i) {
      longest = std::max(longest, co_await run_member(group.units_of(i), multiplier));
    }
    cursor.collect(group.size, [this](const std::string& unit) { return result_of(unit); });
    cursor.advance();
    seconds_ += multiplier * longest;
  }

  /// Adds the call to the totals. Returns the stored reply, if there is one.
  std::optional<json> count(const gateway::call& call) {
    cancellation_point();
    const auto& route = actors::route_of(state_.plan, call);
    auto stored = state_.journal.answer(gateway::answer_key(state_.journal, route, call));
    const auto* pilot = state_.pilot;
    if (pilot != nullptr && state_.first_kind.empty()) {
      state_.first_kind = kind_of(call);
    }
    const bool is_piloted = stored && pilot != nullptr && pilot->calls.contains(call.use.key);
    if (is_piloted && state_.pass == pilot_pass::hidden) {
      stored.reset();
    }
    if (!stored && state_.only_replays) {
      throw unanswered_call{};
    }
    // Each pass counts its calls afresh.
    const auto identity = std::hash<std::string>{}(call.use.key) + static_cast<std::size_t>(state_.pass);
    const auto weight = state_.calls_seen.insert(identity).second ? weight_ : 0;
    const auto side = state_.totals.unanswered.side;
    if (stored) {
      if (const auto mismatch = gateway::address_mismatch(*stored, route)) {
        throw input_error{*mismatch};
      }
      state_.totals.calls_reused += weight;
      if (is_piloted) {
        // The pilot's calls were not batched, and so cost more than the run's would.
        const auto cost = call.request.in_batch && stored->usage ? std::nullopt : std::optional{stored->cost};
        state_.piloted.add(call.request, route, weight,
                           {stored->usage, cost, pilot->measured.pace_of(call.model, side)});
      }
      return std::make_optional(std::move(stored->reply));
    }
    state_.totals.models_to_ask.insert(call.model);
    const auto measured =
        pilot != nullptr ? pilot->measured.predict(call, route.rules, side) : gateway::measurements{};
    state_.totals.calls_unmeasured += measured.usage ? 0 : weight;
    const auto call_seconds = state_.totals.unanswered.add(call.request, route, weight, measured);
    // Consecutive calls of the same step are taken to be concurrent.
    seconds_ += std::exchange(last_step_, call.use.step) == call.use.step ? 0 : call_seconds;
    return std::nullopt;
  }

  dry_run_state& state_;
  simulation::unit unit_;
  double weight_;
  double seconds_ = 0;
  std::string last_step_;
};

}  // namespace

dry_run_result dry_run(const actors::run_plan& plan, const input_source& inputs, const store::reader& journal,
                       gateway::estimate_bound side, std::size_t members_max, const pilot_result* pilot) {
  dry_run_state state{plan, inputs, journal, members_max, pilot, {{side}}};
  counting_context main{state, {"main"}, 1};
  run_now(plan.study->run(main));
  state.totals.seconds = std::max(main.seconds(), state.totals.unanswered.busy_seconds);
  return state.totals;
}

}  // namespace understudy::daemon
