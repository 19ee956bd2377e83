#pragma once

#include <map>

#include "metrics/registry.hpp"
#include "simulation/context.hpp"

namespace understudy::testing {

/// Answers at once, and remembers what it was asked. ROUGE-1 stands in for BERTScore. Units run one after
/// another.
struct scripted_context final : simulation::context {
  std::map<std::string, json, std::less<>> inputs;
  /// The request is the last of `requests`.
  std::function<chat_reply(const draw&)> script = [](const draw& label) {
    return chat_reply{"<" + label.step + ">"};
  };
  std::vector<chat_request> requests;
  json saved;
  std::string unit;
  std::map<std::string, json> conclusions;
  std::map<std::string, std::string> failures;
  std::map<std::string, std::vector<json>> rows;

  task<chat_reply> chat(chat_request request, draw label) override {
    requests.push_back(std::move(request));
    co_return script(label);
  }

  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    std::vector<double> scores(texts.size());
    std::ranges::transform(texts, scores.begin(), [&](const auto& text) {
      return metrics::score(metric == "bertscore" ? "rouge-1" : metric, text, reference);
    });
    co_return scores;
  }

  task<> map(simulation::unit_group members) override {
    for (std::size_t member = 0; member < members.size; ++member) {
      for (const auto& each : members.units_of(member)) {
        unit = each.id;
        saved = nullptr;
        try {
          co_await each.body(*this);
        } catch (const simulation::unit_failure& failure) {
          failures[unit] = failure.what();
        }
      }
    }
  }

  task<std::vector<embedding>> embed(std::string, std::vector<std::string>) override {
    throw std::logic_error{"no embeddings"};
  }
  task<std::vector<std::string>> sentiment(std::vector<std::string> texts) override { co_return texts; }
  task<json> compute(std::function<json()> work) override { co_return work(); }
  task<json> job(std::string, std::function<json()> work) override { co_return work(); }
  json input(std::string_view name) override {
    return inputs.contains(name) ? inputs.find(name)->second : json();
  }
  json restore() override { return saved; }
  void set_result(json conclusion) override { conclusions[unit] = std::move(conclusion); }
  json result_of(const std::string& id) override {
    return conclusions.contains(id) ? conclusions.at(id) : json();
  }
  void emit_to(std::string_view file, json row) override {
    rows[std::string{file}].push_back(std::move(row));
  }

  task<> checkpoint(json state) override {
    saved = std::move(state);
    co_return;
  }
};

}  // namespace understudy::testing
