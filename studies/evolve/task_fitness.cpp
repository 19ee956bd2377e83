#include "studies/evolve/task_fitness.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "core/language.hpp"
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

/// A question counts as copied if the prompt has this share of its word n-grams.
constexpr std::size_t ngram_words = 4;
constexpr double copied_share = 0.8;

std::vector<std::string> word_ngrams(std::string_view text) {
  auto words = metrics::unicode_words(text);
  std::ranges::transform(words, words.begin(), datasets::folded);
  std::vector<std::string> ngrams;
  for (std::size_t first = 0; first + ngram_words <= words.size(); ++first) {
    ngrams.push_back(join(std::span{words}.subspan(first, ngram_words), " "));
  }
  return ngrams;
}

/// How many of the examples have their question in the prompt, word for word or nearly.
std::size_t count_copied(std::string_view prompt, std::span<const example> examples) {
  const auto prompt_ngrams = word_ngrams(prompt);
  const std::unordered_set<std::string> in_prompt{prompt_ngrams.begin(), prompt_ngrams.end()};
  return std::ranges::count_if(examples, [&](const example& item) {
    const auto ngrams = word_ngrams(item.question);
    const auto shared =
        std::ranges::count_if(ngrams, [&](const auto& ngram) { return in_prompt.contains(ngram); });
    return shared > 0 && static_cast<double>(shared) >= copied_share * static_cast<double>(ngrams.size());
  });
}

std::string reply_shown(const std::string& text) {
  return text.size() <= reply_bytes_shown_max
             ? text
             : "…" + valid_utf8(text.substr(text.size() - reply_bytes_shown_max));
}

std::string feedback_on(const attempt& result, bool in_japanese) {
  if (result.cut_off) {
    return (in_japanese ? "返答が長すぎて、途中で切れました。"
                        : "The reply was too long, and was cut off. ") +
           result.feedback;
  }
  if (result.predicted.is_null()) {
    return in_japanese ? "返答の中に答えが見つかりませんでした。" : "No answer could be found in the reply.";
  }
  return result.feedback;
}

}  // namespace

evolution::minibatch_limits limits_for(const study_settings& settings) {
  // The teacher reads each parent, and writes one prompt.
  const auto reserved =
      (std::min(settings.population, settings.parents) + 1) * settings.max_prompt_tokens + template_tokens;
  return {settings.minibatch.value_or(settings.method == algorithm::pareto ? pareto_minibatch : SIZE_MAX),
          settings.teacher_context - std::min(reserved, settings.teacher_context * 2 / 3)};
}

task_fitness::task_fitness(simulation::context& ctx, const study_settings& settings,
                           const simulation::study_setup& setup, std::string role)
    : settings_{settings},
      setup_{setup},
      role_{std::move(role)},
      grader_{settings, setup.prompts, load_spec(ctx)},
      training_{load_split(ctx, "train")},
      validation_{load_split(ctx, "validation")} {}

task<std::string> task_fitness::first_prompt(simulation::context& ctx) const {
  if (!settings_.start.empty()) {
    co_return settings_.start;
  }
  // Use the same minibatch under every algorithm, so that all start from the same prompt.
  auto memetic = settings_;
  memetic.method = algorithm::memetic;
  memetic.population = 1;
  json::array_t solved;
  for (const auto index : evolution::minibatch(*this, limits_for(memetic), 0, setup_.seed)) {
    solved.push_back(grader_.example_variables(training_[index]));
  }
  const evolution::teacher writer{setup_.prompts, role_.empty() ? "teacher" : role_,
                                  settings_.max_prompt_tokens};
  for (int draft = 1;; ++draft) {
    try {
      co_return completed(
          co_await writer.write_from_examples(ctx, "write", task_variables(), solved, {"teach 0.1", draft}));
    } catch (const simulation::unit_failure&) {
      if (draft == first_prompt_draws) {
        throw;
      }
    }
  }
}

task<evolution::assessment> task_fitness::assess(simulation::context& ctx, std::string prompt) const {
  auto attempts = co_await grader_.answer_and_grade(ctx, prompt, validation_, role_);
  co_return co_await assessment_of(ctx, std::move(prompt), std::move(attempts));
}

std::vector<std::size_t> task_fitness::validation_order(seeded_rng rng) const {
  const auto per_call = settings_.questions_per_call;
  auto calls = rng.permutation(validation_.size() / per_call);
  // A call that is not full comes last, or the others would be cut in different places.
  calls.push_back(calls.size());
  std::vector<std::size_t> order;
  for (const auto call : calls) {
    for (auto index = call * per_call; index < std::min((call + 1) * per_call, validation_.size()); ++index) {
      order.push_back(index);
    }
  }
  return order;
}

task<evolution::staged_assessment> task_fitness::assess_against(simulation::context& ctx, std::string prompt,
                                                                evolution::early_drop_test test,
                                                                seeded_rng shuffle) const {
  const auto order = validation_order(shuffle);
  const auto per_call = settings_.questions_per_call;
  std::vector<attempt> attempts(order.size());
  auto kind = placeholder::no;
  for (std::size_t scored = 0; scored < order.size();) {
    const auto whole_calls = (test.next_stage() + per_call - 1) / per_call * per_call;
    std::vector<example> stage;
    std::ranges::transform(std::span{order}.subspan(scored, std::min(whole_calls, order.size() - scored)),
                           std::back_inserter(stage), [&](std::size_t index) { return validation_[index]; });
    for (auto& each : co_await grader_.answer_and_grade(ctx, prompt, stage, role_)) {
      kind = std::max(kind, each.placeholder_kind);
      // A provider's failure is no evidence against the prompt.
      if (!each.failure) {
        test.add(order[scored], each.fitness);
      }
      attempts[order[scored++]] = std::move(each);
    }
    if (scored < order.size() &&
        (kind == placeholder::no ? test.is_hopeless() : kind == placeholder::cheap)) {
      co_return evolution::staged_assessment{{.remarks = {{"stopped_after", scored}}}, true};
    }
  }
  co_return evolution::staged_assessment{co_await assessment_of(ctx, std::move(prompt), std::move(attempts))};
}

task<evolution::assessment> task_fitness::assessment_of(simulation::context& ctx, std::string prompt,
                                                        std::vector<attempt> attempts) const {
  evolution::assessment result{.scores = evolution::mean_scores(attempts)};
  std::size_t unreadable = 0;
  std::size_t unscored = 0;
  for (const auto& each : attempts) {
    result.fitness += each.fitness;
    result.by_example.push_back(each.fitness);
    result.placeholder_kind = std::max(result.placeholder_kind, each.placeholder_kind);
    unscored += each.failure ? 1 : 0;
    unreadable += !each.failure && each.predicted.is_null() ? 1 : 0;
  }
  if (unscored > 0 && unscored == attempts.size()) {
    throw simulation::no_reply{attempts.front().failure.value()};
  }
  result.fitness =
      evolution::rounded_fitness(result.fitness, std::max(static_cast<double>(attempts.size()), 1.0));
  json copied = 0;
  if (!ctx.is_dry_run()) {
    copied = co_await ctx.compute([prompt, training = training_] { return count_copied(prompt, training); });
  }
  result.remarks = {{"unreadable", unreadable}, {"unscored", unscored}, {"copied", copied}};
  co_return result;
}

std::vector<std::size_t> task_fitness::example_token_counts() const {
  // Assume a reply of the longest length shown, or a short one if it only lists options.
  const auto reply_tokens = reply_bytes_shown_max / (grader_.spec().has_options ? 20 : 4);
  std::vector<std::size_t> sizes(training_.size());
  std::ranges::transform(training_, sizes.begin(), [&](const example& item) {
    return approximate_tokens(to_text(grader_.example_variables(item))) + reply_tokens;
  });
  return sizes;
}

task<std::vector<evolution::trial>> task_fitness::run_trials(simulation::context& ctx, std::string prompt,
                                                             std::vector<std::size_t> examples) const {
  std::vector<example> batch(examples.size());
  std::ranges::transform(examples, batch.begin(), [&](std::size_t index) { return training_[index]; });
  std::vector<evolution::trial> trials;
  for (const auto& each : co_await grader_.answer_and_grade(ctx, std::move(prompt), batch, role_)) {
    auto shown = grader_.example_variables(batch[trials.size()]);
    shown.update({{"reply", reply_shown(each.text)},
                  {"right", each.fitness >= 1},
                  {"score", fmt::format("{:.2f}", each.fitness < 1 ? std::min(each.fitness, 0.99) : 1)},
                  {"feedback", trim(feedback_on(each, language_code(setup_.language) == "ja"))}});
    trials.push_back({each.fitness, each.scores, std::move(shown), each.placeholder_kind});
  }
  co_return trials;
}

}  // namespace understudy::evolve
