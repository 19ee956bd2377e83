#pragma once

#include <map>

#include "core/seeded_rng.hpp"
#include "metrics/registry.hpp"
#include "simulation/rounds.hpp"

namespace understudy::testing {

/// A context that answers from a script and records what it was asked. ROUGE-1 stands in for BERTScore.
/// Under `run_now` it answers at once. Under `run_shuffled` every call suspends.
struct scripted_context final : simulation::context {
  std::map<std::string, json, std::less<>> inputs;
  /// The request is the last of `requests`.
  std::function<chat_reply(const draw&)> script = [](const draw& label) {
    return chat_reply{"<" + label.step + ">"};
  };
  /// In the order in which they were answered.
  std::vector<chat_request> requests;
  json saved;
  std::string unit;
  /// Results and errors, by unit.
  std::map<std::string, json> results;
  std::map<std::string, std::string> failures;
  /// By file. The rows of a group's units are added when all have ended, in the order of the members.
  std::map<std::string, std::vector<json>> rows;

  /// Runs `work` to its end. Whenever it waits, the seed picks which of its pending calls is answered next.
  template <class T>
  T run_shuffled(task<T> work, std::uint64_t seed) {
    seeded_rng rng{seed, {"reply order"}};
    is_shuffling_ = true;
    work.start();
    while (!pending_.empty()) {
      std::swap(pending_[rng.below(pending_.size())], pending_.back());
      const auto answer = std::move(pending_.back());
      pending_.pop_back();
      answer({});
    }
    is_shuffling_ = false;
    return run_now(std::move(work));
  }

  task<chat_reply> chat(chat_request request, draw label) override {
    co_await wait_for_turn();
    root().requests.push_back(std::move(request));
    co_return root().script(label);
  }

  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    co_await wait_for_turn();
    std::vector<double> scores(texts.size());
    std::ranges::transform(texts, scores.begin(), [&](const auto& text) {
      return metrics::score(metric == "bertscore" ? "rouge-1" : metric, text, reference);
    });
    co_return scores;
  }

  task<> map(simulation::unit_group group) override {
    std::map<int, std::vector<simulation::unit>> by_phase;
    for (std::size_t member = 0; member < group.size; ++member) {
      for (auto& work : group.units_of(member)) {
        by_phase[work.phase].push_back(std::move(work));
      }
    }
    for (auto& [phase, units] : by_phase) {
      std::vector<task<scripted_context>> running;
      running.reserve(units.size());
      for (auto& work : units) {
        running.push_back(run_unit(std::move(work)));
      }
      for (const auto& child : co_await when_all(std::move(running))) {
        for (const auto& [file, emitted] : child.rows) {
          rows[file].insert(rows[file].end(), emitted.begin(), emitted.end());
        }
      }
    }
  }

  task<> run_rounds(simulation::round_plan plan) override {
    simulation::round_cursor cursor{std::make_shared<simulation::round_plan>(std::move(plan))};
    for (; !cursor.is_finished(); cursor.advance()) {
      const auto group = cursor.units();
      co_await map(group);
      cursor.collect(group.size, [this](const std::string& id) { return result_of(id); });
    }
  }

  task<json> compute(std::function<json()> work) override {
    co_await wait_for_turn();
    co_return work();
  }

  task<std::vector<embedding>> embed(std::string, std::vector<std::string>) override {
    throw std::logic_error{"no embeddings"};
  }
  task<std::vector<std::string>> sentiment(std::vector<std::string> texts) override { co_return texts; }
  task<json> job(std::string, std::function<json()> work) override { return compute(std::move(work)); }
  json input(std::string_view name) override {
    return root().inputs.contains(name) ? root().inputs.find(name)->second : json();
  }
  json restore() override { return saved; }
  void set_result(json result) override { root().results[unit] = std::move(result); }
  json result_of(const std::string& id) override {
    return root().results.contains(id) ? root().results.at(id) : json();
  }
  void emit_to(std::string_view file, json row) override {
    rows[std::string{file}].push_back(std::move(row));
  }

  task<> checkpoint(json state) override {
    saved = std::move(state);
    co_return;
  }

private:
  scripted_context& root() { return root_ != nullptr ? *root_ : *this; }

  task<> wait_for_turn() {
    if (root().is_shuffling_) {
      oneshot<ack> turn;
      root().pending_.emplace_back(turn.resolver());
      co_await turn;
    }
  }

  /// Each unit gets a context of its own, for its id, checkpoint and rows.
  task<scripted_context> run_unit(simulation::unit work) {
    scripted_context child;
    child.root_ = &root();
    child.unit = work.id;
    try {
      co_await work.body(child);
    } catch (const simulation::unit_failure& failure) {
      root().failures[work.id] = failure.what();
      root().results.erase(work.id);
    }
    co_return child;
  }

  scripted_context* root_ = nullptr;
  bool is_shuffling_ = false;
  std::vector<std::function<void(ack)>> pending_;
};

}  // namespace understudy::testing
