// Reads a JSON job from each line of standard input, and prints a line with its results and timing.

#include <chrono>
#include <ctime>
#include <future>
#include <iostream>
#include <map>

#include "core/json.hpp"
#include "metrics/registry.hpp"
#include "metrics/significance.hpp"
#include "models/encoders/known_models.hpp"
#include "models/encoders/models.hpp"
#include "models/encoders/tokenizer.hpp"

namespace understudy {
namespace {

using texts = std::vector<std::string>;
using numbers = std::vector<double>;

template <class Work>
json timed(const Work& work) {
  const auto wall_start = std::chrono::steady_clock::now();
  const auto cpu_start = std::clock();
  const auto results = work();
  const auto cpu_s = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_start;
  return {{"cpu_s", cpu_s}, {"wall_s", wall.count()}, {"results", results}};
}

encoders::encoder_files fetch(const encoders::encoder_name& name) {
  return encoders::fetch_encoder(name, [](const progress&) {});
}

/// The threads share one model and take a few pairs at a time, as the daemon's evaluators do.
numbers score_on_threads(const encoders::bertscorer& scorer, std::span<const std::string> candidates,
                         std::span<const std::string> references, int threads) {
  constexpr std::size_t pairs_at_once = 16;
  numbers scores(3 * candidates.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (auto i = next.fetch_add(pairs_at_once); i < candidates.size(); i = next.fetch_add(pairs_at_once)) {
      const auto count = std::min(pairs_at_once, candidates.size() - i);
      for (const auto& score :
           scorer.score_pairs(candidates.subspan(i, count), references.subspan(i, count))) {
        std::ranges::copy(std::array{score.precision, score.recall, score.f1}, &scores[3 * i++]);
      }
    }
  };
  std::vector<std::future<void>> workers(threads);
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(workers, &std::future<void>::get);
  return scores;
}

json run_bertscore(const json& job) {
  const encoders::bertscorer scorer{
      fetch(encoders::bertscore_model(text_at(job, "model"), count_at(job, "layer")))};
  const texts candidates = job.at("texts");
  const texts references = job.at("references");
  const auto work = [&] { return score_on_threads(scorer, candidates, references, job.at("threads")); };
  auto reply = timed(work);
  reply["again_cpu_s"] = timed(work)["cpu_s"];
  return reply;
}

json run_embed(const json& job) {
  const encoders::embedder model{fetch({job.at("model")})};
  return timed([&] { return model.embed(job.at("texts").get<texts>()); });
}

json run_classify(const json& job) {
  const encoders::classifier model{fetch({job.at("model")})};
  return timed([&] { return model.classify(job.at("texts").get<texts>()); });
}

json run_tokenize(const json& job) {
  using enum encoders::tokenizer_style;
  const auto folder = fetch({job.at("model")}).folder;
  const encoders::tokenizer model{folder, encoders::read_architecture(folder, {}),
                                  job.at("as_bert_score") ? bert_score : standard};
  return timed([&] {
    std::vector<encoders::token_list> ids;
    for (const auto& text : job.at("texts")) {
      ids.push_back(model.encode(text.get<std::string>(), model.tokens_max()));
    }
    return ids;
  });
}

json run_metric(const json& job) {
  const auto metric = text_at(job, "metric");
  const texts candidates = job.at("texts");
  const texts references = job.at("references");
  return timed([&] {
    numbers scores(candidates.size());
    std::ranges::transform(
        candidates, references, scores.begin(),
        [&](const auto& text, const auto& reference) { return metrics::score(metric, text, reference); });
    return scores;
  });
}

json run_statistic(const json& job) {
  using enum metrics::alternative;
  const auto side = std::map<std::string, metrics::alternative>{
      {"greater", greater},
      {"less", less},
      {"two-sided",
       two_sided}}.at(job.value("side", "greater"));
  const numbers x = job.at("values");
  const std::map<std::string, std::function<numbers()>> statistics{
      {"bootstrap",
       [&] {
         const auto [low, high] = metrics::bootstrap_mean(x, 1).ci95.value();
         return numbers{low, high};
       }},
      {"holm", [&] { return metrics::holm_correction(x); }},
      {"kl", [&] { return numbers{metrics::kl_divergence(x, job.at("others").get<numbers>())}; }},
      {"mcnemar",
       [&] { return numbers{metrics::mcnemar(std::llround(x.at(0)), std::llround(x.at(1)), side).p_value}; }},
      {"permutation", [&] { return numbers{metrics::paired_permutation(x, 1, side).p_value}; }},
      {"wilcoxon", [&] { return numbers{metrics::wilcoxon_signed_rank(x, side).p_value}; }}};
  return timed(statistics.at(job.at("statistic")));
}

json run_job(const json& job) {
  static const std::map<std::string, json (*)(const json&)> tasks{
      {"bertscore", run_bertscore}, {"classify", run_classify},   {"embed", run_embed},
      {"metric", run_metric},       {"statistic", run_statistic}, {"tokenize", run_tokenize}};
  return tasks.at(job.at("task"))(job);
}

}  // namespace
}  // namespace understudy

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << understudy::to_text(understudy::run_job(understudy::json::parse(line))) << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
