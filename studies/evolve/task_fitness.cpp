#include "studies/evolve/task_fitness.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "metrics/words.hpp"
#include "studies/evolve/inputs.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t pareto_minibatch = 3;
/// The end of a reply is shown, since that is where its answer is.
constexpr std::size_t reply_bytes_shown_max = 600;
constexpr std::size_t template_tokens = 300;
constexpr int first_prompt_draws = 3;

/// A question is copied if the prompt has this share of its runs of so many words.
constexpr std::size_t run_words = 4;
constexpr double copied_share = 0.8;

std::vector<std::string> runs_of_words(std::string_view text) {
  auto words = metrics::unicode_words(text);
  std::ranges::transform(words, words.begin(), datasets::folded);
  std::vector<std::string> runs;
  for (std::size_t first = 0; first + run_words <= words.size(); ++first) {
    runs.push_back(join(std::span{words}.subspan(first, run_words), " "));
  }
  return runs;
}

std::string reply_shown(const std::string& text) {
  return text.size() <= reply_bytes_shown_max
             ? text
             : "…" + valid_utf8(text.substr(text.size() - reply_bytes_shown_max));
}

std::string feedback_on(const attempt& made) {
  if (made.cut_off) {
    return "The reply was too long, and was cut off. " + made.feedback;
  }
  return made.predicted.is_null() ? "No answer could be found in the reply." : made.feedback;
}

}  // namespace

evolution::minibatch_limits limits_for(const study_settings& chosen) {
  // The teacher reads a prompt or two, and writes one.
  const auto besides = (chosen.population > 1 ? 3 : 2) * chosen.max_prompt_tokens + template_tokens;
  return {chosen.minibatch.value_or(chosen.method == algorithm::pareto ? pareto_minibatch : SIZE_MAX),
          chosen.teacher_context - std::min(besides, chosen.teacher_context * 2 / 3)};
}

task_fitness::task_fitness(simulation::context& ctx, const study_settings& chosen,
                           const simulation::study_setup& given, std::string role)
    : chosen_{chosen},
      given_{given},
      role_{std::move(role)},
      examiner_{chosen, given.prompts, load_sheet(ctx)},
      training_{load_split(ctx, "train")},
      validation_{load_split(ctx, "validation")} {}

task<std::string> task_fitness::first_prompt(simulation::context& ctx) const {
  if (!chosen_.start.empty()) {
    co_return chosen_.start;
  }
  // Every algorithm starts from the same one.
  auto memetic = chosen_;
  memetic.method = algorithm::memetic;
  memetic.population = 1;
  json::array_t solved;
  for (const auto place : evolution::minibatch(*this, limits_for(memetic), 0, given_.seed)) {
    solved.push_back(examiner_.shown(training_[place]));
  }
  const evolution::teacher writer{given_.prompts, role_.empty() ? "teacher" : role_,
                                  chosen_.max_prompt_tokens};
  for (int drawn = 1;; ++drawn) {
    try {
      co_return co_await writer.write_from(ctx, "write", briefing(), solved, {"teach 0.1", drawn});
    } catch (const simulation::unit_failure&) {
      if (drawn == first_prompt_draws) {
        throw;
      }
    }
  }
}

task<evolution::assessment> task_fitness::assess(simulation::context& ctx, std::string prompt) const {
  const auto attempts = co_await examiner_.examine(ctx, prompt, validation_, role_);
  evolution::assessment found{.scores = evolution::mean_scores(attempts)};
  std::size_t unreadable = 0;
  std::size_t unscored = 0;
  for (const auto& each : attempts) {
    found.fitness += each.fitness;
    found.by_example.push_back(each.fitness);
    unscored += each.failure.empty() ? 0 : 1;
    unreadable += each.failure.empty() && each.predicted.is_null() ? 1 : 0;
  }
  if (unscored > 0 && unscored == attempts.size()) {
    throw simulation::no_reply{attempts.front().failure};
  }
  found.fitness =
      evolution::rounded_fitness(found.fitness, std::max(static_cast<double>(attempts.size()), 1.0));
  const auto copied =
      co_await ctx.compute([prompt, training = training_] { return count_copied(prompt, training); });
  found.remarks = {{"unreadable", unreadable}, {"unscored", unscored}, {"copied", copied}};
  co_return found;
}

std::vector<std::size_t> task_fitness::training_sizes() const {
  // A reply is taken to be as long as is shown, but for a few numbers.
  const auto reply_tokens = reply_bytes_shown_max / (examiner_.sheet().has_options ? 20 : 4);
  std::vector<std::size_t> sizes(training_.size());
  std::ranges::transform(training_, sizes.begin(), [&](const example& one) {
    return approximate_tokens(to_text(examiner_.shown(one))) + reply_tokens;
  });
  return sizes;
}

task<std::vector<evolution::trial>> task_fitness::try_out(simulation::context& ctx, std::string prompt,
                                                          std::vector<std::size_t> examples) const {
  std::vector<example> chosen(examples.size());
  std::ranges::transform(examples, chosen.begin(), [&](std::size_t place) { return training_[place]; });
  std::vector<evolution::trial> trials;
  for (const auto& each : co_await examiner_.examine(ctx, std::move(prompt), chosen, role_)) {
    auto shown = examiner_.shown(chosen[trials.size()]);
    shown.update({{"reply", reply_shown(each.text)},
                  {"right", each.fitness >= 1},
                  {"score", fmt::format("{:.2f}", each.fitness < 1 ? std::min(each.fitness, 0.99) : 1)},
                  {"feedback", trim(feedback_on(each))}});
    trials.push_back({each.fitness, each.scores, std::move(shown), each.placeholder_kind});
  }
  co_return trials;
}

std::size_t count_copied(std::string_view prompt, std::span<const example> examples) {
  const auto listed = runs_of_words(prompt);
  const std::unordered_set<std::string> in_prompt{listed.begin(), listed.end()};
  return std::ranges::count_if(examples, [&](const example& one) {
    const auto runs = runs_of_words(one.question);
    const auto shared = std::ranges::count_if(runs, [&](const auto& run) { return in_prompt.contains(run); });
    return shared > 0 && static_cast<double>(shared) >= copied_share * static_cast<double>(runs.size());
  });
}

}  // namespace understudy::evolve
