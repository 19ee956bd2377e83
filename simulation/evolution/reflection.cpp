#include "simulation/evolution/reflection.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"

namespace understudy::evolution {
namespace {

double total_fitness(const std::vector<trial>& trials) {
  return std::accumulate(trials.begin(), trials.end(), 0.0,
                         [](double sum, const trial& each) { return sum + each.fitness; });
}

class reflective_variation final : public variation {
public:
  reflective_variation(teacher writer, minibatch_limits limits, bool gated, std::uint64_t seed)
      : teacher_{std::move(writer)}, limits_{limits}, gated_{gated}, seed_{seed} {}

  /// Scoring the first prompt on a minibatch is free, since its first child needs the same answers.
  task<> prepare(variation_input& input, candidate& first) const override { return describe(input, first); }

  task<> describe(variation_input& input, candidate& child) const override {
    if (child.training_scores.is_null()) {
      child.training_scores =
          mean_scores(co_await input.env.run_trials(input.ctx, child.prompt, examples_for(input)));
    }
  }

  task<bool> vary(variation_input& input, candidate& child) const override {
    const auto examples = examples_for(input);
    auto before = co_await input.env.run_trials(input.ctx, input.parent.prompt, examples);
    const auto fitness_before = total_fitness(before);
    child.made_by = input.mate != nullptr ? "crossover" : "rewrite";
    if (std::ranges::all_of(before, [](const trial& each) { return each.fitness >= 1; })) {
      co_return false;
    }

    // Mistakes go first, since the end may be left out.
    input.rng.shuffle(before);
    json::array_t shown;
    for (auto& each : before) {
      shown.insert(each.fitness < 1 ? shown.begin() : shown.end(), std::move(each.shown));
    }
    auto values = input.env.task_variables();
    values["prompt"] = input.parent.prompt;
    if (input.mate != nullptr) {
      values["other_prompt"] = input.mate->prompt;
      child.parents.push_back(input.mate->id);
    }
    for (const auto* mate : input.more_mates) {
      values["more_prompts"].push_back({{"text", mate->prompt}});
      child.parents.push_back(mate->id);
    }
    child.prompt = input.env.completed(co_await teacher_.write_from_examples(
        input.ctx, "rewrite", std::move(values), std::move(shown), input.label));
    if (!gated_ && input.may_be_stopped) {
      co_return true;
    }
    // The generation will reject it, so no trial is paid for.
    if (!(co_await input.env.rejection_reason(input.ctx, child.prompt)).empty()) {
      co_return true;
    }

    const auto after = co_await input.env.run_trials(input.ctx, child.prompt, examples);
    child.training_scores = mean_scores(after);
    co_return !gated_ || after.front().placeholder_kind == placeholder::expensive ||
        total_fitness(after) > fitness_before + 1e-9;
  }

private:
  std::vector<std::size_t> examples_for(const variation_input& input) const {
    return minibatch(input.env, limits_, input.number, seed_);
  }

  teacher teacher_;
  minibatch_limits limits_;
  bool gated_;
  std::uint64_t seed_;
};

}  // namespace

std::vector<std::size_t> minibatch(const environment& env, minibatch_limits limits, std::size_t number,
                                   std::uint64_t seed) {
  const auto sizes = env.example_token_counts();
  limits.tokens -= std::min(limits.tokens, approximate_tokens(to_text(env.task_variables())));
  if (sizes.empty()) {
    return {};
  }
  // As many as fit even if they are the largest, so that every pass has as many minibatches.
  auto largest = sizes;
  std::ranges::sort(largest, std::greater{});
  std::partial_sum(largest.begin(), largest.end(), largest.begin());
  const std::size_t fitting = std::ranges::upper_bound(largest, limits.tokens) - largest.begin();
  const auto size = std::max<std::size_t>(std::min(fitting, limits.examples), 1);
  const auto in_a_pass = (sizes.size() + size - 1) / size;

  const auto order = seeded_rng{seed, {"pass", std::to_string(number / in_a_pass)}}.permutation(sizes.size());
  std::vector<std::size_t> examples(size);
  for (std::size_t i = 0; i < size; ++i) {
    examples[i] = order[(number % in_a_pass * size + i) % order.size()];
  }
  std::ranges::sort(examples);
  return examples;
}

std::unique_ptr<variation> reflection(teacher writer, minibatch_limits limits, bool gated,
                                      std::uint64_t seed) {
  return std::make_unique<reflective_variation>(std::move(writer), limits, gated, seed);
}

}  // namespace understudy::evolution
