#include "daemon/runs/dry_run.hpp"

#include <unordered_set>

#include "actors/local_tuning.hpp"
#include "actors/unit_calls.hpp"
#include "core/cancellation.hpp"
#include "core/hash.hpp"
#include "gateway/answer_key.hpp"
#include "metrics/registry.hpp"
#include "simulation/schema.hpp"

namespace understudy::daemon {
namespace {

/// Of those that come on in turn, this many with calls to make stand for all the rest.
constexpr std::size_t turns_rehearsed_max = 50;

struct rehearsal_room {
  const actors::run_plan& plan;
  const input_source& inputs;
  const store::reader& journal;
  std::size_t members_max;
  dry_run_result found;
  /// Hashes of the keys of the calls so far. Equal calls are bought once.
  std::unordered_set<std::size_t> calls_seen;
  std::map<std::string, json> conclusions;
  std::size_t dimension = 0;
  bool has_typical_prompt = false;
};

/// No two calls get words in common, or later ones would seem to be repeats.
std::string filler_for(const gateway::call& order, std::size_t bytes) {
  auto text = order.use.key.substr(0, 8);
  for (std::size_t place = 0; text.size() < bytes; place += 4) {
    text.append(" ").append(order.use.key, place % order.use.key.size(), 4);
  }
  return text;
}

class counting_context final : public simulation::context {
public:
  counting_context(rehearsal_room& room, simulation::unit unit, double weight)
      : room_{room}, unit_{std::move(unit)}, weight_{weight} {}

  /// How long its calls take one after another, or its slowest child.
  double seconds() const { return seconds_; }

  task<chat_reply> chat(chat_request request, draw label) override {
    if (request.model_override) {
      room_.plan.runtime_models->admit(*request.model_override, [](const progress&) {});
    }
    // The main unit's own calls are checks and preparations.
    const bool is_typical =
        (request.binding.empty() || request.binding.starts_with('@')) && unit_.id != "main";
    if (room_.found.first_prompt.empty() || (is_typical && !room_.has_typical_prompt)) {
      room_.found.first_prompt = request.messages;
      room_.has_typical_prompt = is_typical;
    }
    const auto order = actors::chat_call(room_.plan, unit_, 0, std::move(request), label);
    if (const auto failure = unit_.journals_failures ? room_.journal.failure(order.use.key) : std::nullopt) {
      throw simulation::no_reply{*failure};
    }
    if (const auto known = count(order)) {
      co_return known->get<chat_reply>();
    }
    const auto& forecast = room_.found.unanswered;
    const auto words = filler_for(order, forecast.reply_bytes(order.request));
    const auto& schema = order.request.chat.schema;
    co_return chat_reply{schema.empty() ? words : to_text(simulation::example_of(json::parse(schema), words)),
                         ending::complete,
                         forecast.side == gateway::outlook::low ? placeholder::cheap : placeholder::dear};
  }

  /// Stored vectors are used if the first is stored. All have its length.
  task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) override {
    std::vector<embedding> vectors;
    for (const auto& text : texts) {
      const auto& evaluators = room_.plan.evaluators;
      const auto stored =
          evaluators.contains(model)
              ? actors::evaluation{room_.plan.owner, evaluators.at(model), {text}}
                    .stored(room_.journal)
                    .front()
              : count(actors::embedding_call(room_.plan, unit_, model, text)).value_or(nullptr);
      auto& vector = vectors.emplace_back(
          stored.is_null() ? embedding{{1, static_cast<float>(seeded_number(0, {text}) % 1000) / 1000}}
                           : stored.get<embedding>());
      room_.dimension = room_.dimension > 0 ? room_.dimension : vector.values.size();
      vector.values.resize(room_.dimension);
    }
    co_return vectors;
  }

  /// No model is run. ROUGE-L stands in for a score that is not stored.
  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    const auto& evaluator = room_.plan.evaluators.at(metric);
    const auto stored =
        actors::evaluation{room_.plan.owner, evaluator, texts, std::vector(texts.size(), reference)}.stored(
            room_.journal);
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

  task<> map(simulation::unit_group members) override {
    if (members.in_turn) {
      co_return co_await take_turns(members);
    }
    const auto rehearsed = std::min(members.size, room_.members_max);
    double longest = 0;
    for (std::size_t i = 0; i < rehearsed; ++i) {
      longest = std::max(
          longest, co_await perform(members, i * members.size / rehearsed,
                                    static_cast<double>(members.size) / static_cast<double>(rehearsed)));
    }
    seconds_ = std::max(seconds_, longest);
  }

  task<json> job(std::string name, std::function<json()>) override {
    co_return room_.journal.evaluation(actors::job_key(room_.plan, name));
  }

  /// A model that is not yet tuned is played by the one that it starts from.
  task<tuned_model> tune(const tuning_order& order) override {
    const auto& plan = room_.plan;
    const auto job = actors::training_job_for(plan, order);
    const auto result = job.result();
    co_return result.is_null() ? tuned_model{{plan.experiment.model.text()}}
                               : actors::tuned_locally(job, result);
  }

  json result_of(const std::string& unit) override {
    return room_.conclusions.contains(unit) ? room_.conclusions.at(unit) : json();
  }

  void set_result(json conclusion) override { room_.conclusions[unit_.id] = std::move(conclusion); }
  task<json> compute(std::function<json()> work) override { co_return work(); }
  json input(std::string_view name) override { return room_.inputs(name); }
  json restore() override { return checkpoint_; }
  void emit_to(std::string_view, json) override {}

  task<> checkpoint(json state) override {
    checkpoint_ = std::move(state);
    co_return;
  }

private:
  /// Returns how long the member takes.
  task<double> perform(const simulation::unit_group& members, std::size_t member, double stands_for) {
    cancellation_point();
    double longest = 0;
    for (const auto& unit : members.units_of(member)) {
      counting_context child{room_, unit, weight_ * stands_for};
      try {
        co_await unit.body(child);
      } catch (const simulation::unit_failure&) {
        // Ignored: it would fail in the run too.
      }
      longest = std::max(longest, child.seconds());
    }
    co_return longest;
  }

  task<> take_turns(const simulation::unit_group& members) {
    std::size_t member = 0;
    for (const auto before = room_.found.unanswered.calls;
         member < members.size && room_.found.unanswered.calls == before;) {
      seconds_ += co_await perform(members, member++, 1);
    }
    const auto left = members.size - member;
    const auto rehearsed = std::min(left, turns_rehearsed_max);
    for (std::size_t i = 0; i < rehearsed; ++i) {
      const auto stands_for = static_cast<double>(left) / static_cast<double>(rehearsed);
      seconds_ += stands_for * co_await perform(members, member + i, stands_for);
    }
  }

  /// Returns the stored reply, if there is one.
  std::optional<json> count(const gateway::call& order) {
    cancellation_point();
    const auto weight = room_.calls_seen.insert(std::hash<std::string>{}(order.use.key)).second ? weight_ : 0;
    const auto& route = actors::route_of(room_.plan, order);
    if (auto stored = room_.journal.answer(gateway::answer_key(room_.journal, route, order))) {
      if (const auto doubt = gateway::doubt_about(*stored, route)) {
        throw input_error{*doubt};
      }
      room_.found.calls_reused += weight;
      return std::make_optional(std::move(stored->reply));
    }
    room_.found.models_to_ask.insert(order.model);
    const auto alone = room_.found.unanswered.add(order.request, route, weight);
    // Calls of one step, one after another, are made side by side.
    seconds_ += std::exchange(last_step_, order.use.step) == order.use.step ? 0 : alone;
    return std::nullopt;
  }

  rehearsal_room& room_;
  simulation::unit unit_;
  double weight_;
  double seconds_ = 0;
  std::string last_step_;
  json checkpoint_;
};

}  // namespace

dry_run_result dry_run(const actors::run_plan& plan, const input_source& inputs, const store::reader& journal,
                       gateway::outlook side, std::size_t members_max) {
  rehearsal_room room{plan, inputs, journal, members_max, {{side}}};
  counting_context main{room, {"main"}, 1};
  run_now(plan.study->run(main));
  room.found.seconds = std::max(main.seconds(), room.found.unanswered.busy_seconds);
  return room.found;
}

}  // namespace understudy::daemon
