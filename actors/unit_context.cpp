#include "actors/unit_context.hpp"

#include "actors/background.hpp"
#include "actors/local_tuning.hpp"
#include "actors/unit_calls.hpp"
#include "gateway/answer_key.hpp"

namespace understudy::actors {
namespace {

constexpr std::size_t texts_asked_at_once_max = 1024;

/// One unit's `context`, whose every operation is a message or a look-up in the journal.
class unit_context final : public simulation::context {
public:
  unit_context(const stage& on, assignment work) : on_{on}, work_{std::move(work)} {}

  task<> perform() {
    while (!co_await attempt()) {
      calls_made_ = record().calls;
      cost_ = record().cost;
      tokens_ = record().tokens;
    }
    if (!work_.is_main || !rows_.empty()) {
      on_.actor.send(on_.run, end_unit{unsaved_changes()});
    }
  }

  task<chat_reply> chat(chat_request request, draw label) override {
    if (request.model_override && !on_.plan->runtime_models->route_to(request.model_override->name)) {
      co_await in_background(on_.home, [runtime_models = on_.plan->runtime_models,
                                        model_override = *request.model_override](const auto& report) {
        runtime_models->admit(model_override, report);
        return json{};
      });
    }
    const auto order = std::make_shared<gateway::call>(
        chat_call(*on_.plan, work_.unit, record().retries, std::move(request), label));
    if (!first_chat_) {
      first_chat_ = {order, label};
    }
    bool is_reused = false;
    auto reply = (co_await unless_failed(order->use.key, answer(order, &is_reused))).get<chat_reply>();
    reply.bought_from = is_reused ? "" : order->model;
    co_return reply;
  }

  void note_reply(const chat_reply& reply, bool is_usable) override {
    if (reply.bought_from.empty()) {
      return;
    }
    if (auto trouble = on_.plan->first_replies->count(reply.bought_from, reply.end, is_usable)) {
      caf::anon_send(on_.run, pause_run{{pause_reason::replies, std::move(*trouble)}});
    }
  }

  task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) override {
    if (on_.plan->evaluators.contains(model)) {
      co_return co_await evaluate<embedding>(std::move(model), std::move(texts), std::nullopt);
    }
    std::vector<embedding> vectors;
    for (std::size_t first = 0; first < texts.size(); first += texts_asked_at_once_max) {
      std::vector<task<json>> answers;
      for (auto i = first; i < std::min(texts.size(), first + texts_asked_at_once_max); ++i) {
        answers.push_back(answer(std::make_shared<gateway::call>(
            embedding_call(*on_.plan, work_.unit, model, std::move(texts[i])))));
      }
      for (const auto& reply : co_await when_all(std::move(answers))) {
        vectors.push_back(reply.get<embedding>());
      }
    }
    co_return vectors;
  }

  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    return evaluate<double>(std::move(metric), std::move(texts), std::move(reference));
  }

  task<std::vector<std::string>> sentiment(std::vector<std::string> texts) override {
    return evaluate<std::string>("sentiment", std::move(texts), std::nullopt);
  }

  task<json> compute(std::function<json()> work) override {
    return result_from(evaluator(), compute_value{std::move(work), alive_});
  }

  task<json> job(std::string name, std::function<json()> work) override {
    const auto key = job_key(*on_.plan, name);
    return unless_failed(key, compute([&journal = on_.shared.journal, key, work = std::move(work)] {
                           auto result = journal.latest().evaluation(key);
                           if (result.is_null()) {
                             result = work();
                             keep(journal, std::move(store::transaction{}.put_evaluation(key, result)));
                           }
                           return result;
                         }));
  }

  task<tuned_model> tune(const tuning_order& order) override {
    const auto job = training_job_for(*on_.plan, order);
    const auto notice = std::make_shared<const std::string>(fmt::format(
        "Training on this machine. Each job has a train.log in {}.", on_.plan->tuned_models.string()));
    caf::anon_send(on_.shared.gateway, announce_work{on_.plan->id, notice});
    try {
      co_return tuned_locally(
          job, co_await in_background(on_.home, [&](const auto& report) { return job.carry_out(report); }));
    } catch (const models::training_failure& failure) {
      throw simulation::no_reply{failure.what()};
    }
  }

  task<> map(simulation::unit_group members) override {
    co_await on_.actor.ask<ack>(on_.run,
                                run_units{std::make_shared<simulation::unit_group>(std::move(members))});
  }

  json input(std::string_view name) override { return on_.shared.journal.latest().input(on_.plan->id, name); }

  json restore() override { return record().checkpoint; }

  task<> checkpoint(json state) override {
    first_chat_.reset();
    record().checkpoint = std::move(state);
    record().calls = calls_made_;
    record().rows = rows_saved_ + static_cast<int>(rows_.size());
    co_await on_.actor.ask<ack>(on_.run, save_unit{unsaved_changes()});
  }

  void set_result(json conclusion) override { conclusion_ = std::move(conclusion); }

  json result_of(const std::string& unit) override {
    return on_.shared.journal.latest().unit_result(on_.plan->id, unit);
  }

  void emit_to(std::string_view file, json row) override { rows_.emplace_back(file, std::move(row)); }

private:
  store::unit_record& record() { return work_.record; }

  /// Runs the unit from its checkpoint. False if it failed on a reply that an earlier run has already asked
  /// for again, so that it is worth running once more.
  task<bool> attempt() try {
    co_await work_.unit.body(*this);
    if (!work_.is_main) {
      record().state = store::unit_state::done;
      record().checkpoint = nullptr;
    }
    co_return true;
  } catch (const simulation::unit_failure& failure) {
    if (work_.is_main) {
      throw;
    }
    rows_.clear();
    if (const auto first = std::exchange(first_chat_, std::nullopt);
        first && !dynamic_cast<const simulation::no_reply*>(&failure)) {
      const auto again =
          chat_call(*on_.plan, work_.unit, ++record().retries, first->first->request.chat, first->second);
      const auto journal = on_.shared.journal.latest();
      if (journal.has_answer(gateway::answer_key(journal, route_of(*on_.plan, again), again))) {
        co_return false;
      }
    }
    record().state = store::unit_state::failed;
    record().error = failure.what();
    co_return true;
  }

  template <class Result>
  task<std::vector<Result>> evaluate(std::string name, std::vector<std::string> texts,
                                     std::optional<std::string> reference) {
    const auto& evaluator = on_.plan->evaluators.at(name);
    const auto part_size = evaluator->digest.empty() ? texts_asked_at_once_max : evaluation::texts_max;
    std::vector<Result> results;
    for (auto rest = std::span{texts}; !rest.empty();) {
      const auto part = rest.first(std::min(rest.size(), part_size));
      rest = rest.subspan(part.size());
      for (const auto& result : co_await share_out(
               {on_.plan->owner,
                evaluator,
                {part.begin(), part.end()},
                std::vector<std::string>(reference ? part.size() : 0, reference.value_or(""))})) {
        results.push_back(result.template get<Result>());
      }
    }
    co_return results;
  }

  /// Only a model's work is worth sending to a worker.
  task<json> share_out(evaluation job) {
    if (on_.shared.foreman && !job.by->digest.empty()) {
      return result_from(on_.shared.foreman,
                         score_texts{std::make_shared<evaluation>(std::move(job)), alive_});
    }
    return compute(
        [job = std::move(job), &journal = on_.shared.journal] { return json(job.perform(journal)); });
  }

  template <class Actor, class Order>
  task<json> result_from(Actor receiver, Order order) {
    auto result = co_await on_.actor.ask<computed>(std::move(receiver), std::move(order));
    if (!result.value) {
      std::rethrow_exception(result.value.error());
    }
    co_return std::move(*result.value);
  }

  /// See `unit::journals_failures`.
  task<json> unless_failed(std::string key, task<json> work) {
    return work_.unit.journals_failures ? keeping_failure(std::move(key), std::move(work)) : std::move(work);
  }

  task<json> keeping_failure(std::string key, task<json> work) {
    if (const auto known = on_.shared.journal.latest().failure(key)) {
      throw simulation::no_reply{*known};
    }
    try {
      co_return co_await work;
    } catch (const simulation::no_reply& failure) {
      failures_.emplace(std::move(key), failure.what());
      throw;
    }
  }

  task<json> answer(std::shared_ptr<gateway::call> order, bool* is_reused = nullptr) {
    order->use.sequence = calls_made_++;
    auto result =
        co_await on_.actor.ask<gateway::call_result>(on_.shared.gateway, make_call{std::move(order)});
    if (result) {
      if (is_reused != nullptr) {
        *is_reused = result->is_reused;
      }
      cost_ += result->cost;
      tokens_ += result->usage.all_input() + result->usage.output;
      co_return std::move(result->reply);
    }
    const auto& [ends, message, reason] = result.error();
    if (ends == gateway::call_failure::scope::parked) {
      throw unit_parked{message};
    }
    if (ends == gateway::call_failure::scope::unit) {
      throw simulation::no_reply{message};
    }
    throw std::runtime_error{message};
  }

  const evaluator_actor& evaluator() const {
    return on_.shared.evaluators[on_.actor.id() % on_.shared.evaluators.size()];
  }

  /// They need no sync: all can be worked out again from answers that are on disk.
  store::transaction unsaved_changes() {
    const auto& run = on_.plan->id;
    store::transaction changes;
    for (const auto& [file, row] : std::exchange(rows_, {})) {
      changes.put_row(run, work_.unit.id, rows_saved_++, row, file);
    }
    if (record().state == store::unit_state::done && !conclusion_.is_null()) {
      changes.put_unit_result(run, work_.unit.id, conclusion_);
      for (const auto& [key, message] : failures_) {
        changes.put_failure(key, message);
      }
    }
    record().condition = work_.unit.condition;
    if (record().state != store::unit_state::failed) {
      record().cost = cost_;
      record().tokens = tokens_;
    }
    changes.put_unit(run, work_.unit.id, record()).unsynced();
    changes.add(run, {.units_done = record().state == store::unit_state::done ? 1 : 0,
                      .units_failed = record().state == store::unit_state::failed ? 1 : 0});
    return changes;
  }

  const stage& on_;
  assignment work_;
  int calls_made_ = work_.record.calls;
  int rows_saved_ = work_.record.rows;
  money cost_ = work_.record.cost;
  std::int64_t tokens_ = work_.record.tokens;
  std::shared_ptr<const void> alive_ = std::make_shared<ack>();
  /// Each with its file.
  std::vector<std::pair<std::string, json>> rows_;
  json conclusion_;
  std::map<std::string, std::string> failures_;
  /// Since the last checkpoint.
  std::optional<std::pair<std::shared_ptr<const gateway::call>, draw>> first_chat_;
};

}  // namespace

task<> perform_unit(const stage& on, assignment work) {
  unit_context context{on, std::move(work)};
  co_await context.perform();
}

}  // namespace understudy::actors
