// Prints, as tables, how often the panel's stopping rule errs over 1,000 seeds, and how much it saves. The
// answers are drawn from known distributions, so no model is asked.

#include "tests/metrics/stopping_trials.hpp"

#include <fmt/format.h>

#include <iostream>
#include <string_view>

namespace understudy::testing {
namespace {

constexpr int seeds = 1000;
constexpr std::size_t sample_size = 2000;

/// Means on a scale from 1 to 5, as values from 0 to 1.
std::vector<double> on_scale(std::vector<double> means) {
  for (auto& mean : means) {
    mean = (mean - 1) / 4;
  }
  return means;
}

/// With the panel's default settings.
stopping_trials run_seeds(const answer_model& model, bool seeks_leader, std::optional<double> margin) {
  metrics::stopping_design design{.seeks_leader = seeks_leader, .people_min = 50};
  design.people = sample_size;
  design.margin = margin;
  stopping_trials trials;
  for (int seed = 1; seed <= seeds; ++seed) {
    trials.run(model, design, seed);
  }
  return trials;
}

std::string rate(int count) {
  return fmt::format("{:.1f}%", 100.0 * count / seeds);
}

std::string savings(const stopping_trials& trials) {
  return fmt::format("{} | {:.0f}%", trials.people / seeds,
                     100 - 100 * static_cast<double>(trials.asked) / static_cast<double>(trials.planned));
}

void print_leader(std::string_view name, const answer_model& model, std::optional<double> margin = {}) {
  const auto trials = run_seeds(model, true, margin);
  fmt::print("| {} | {} | {} | {} | {} | {} |\n", name, rate(trials.leaders), rate(trials.wrongly_ruled_out),
             rate(trials.wrong_by_plain_test), rate(trials.missed_differences), savings(trials));
}

void print_margin(std::string_view name, const answer_model& model, double margin) {
  const auto trials = run_seeds(model, false, margin);
  fmt::print("| {} | {} | {} | {} |\n", name, rate(trials.margins), rate(seeds - trials.missed_means),
             savings(trials));
}

void print_leaders() {
  fmt::print(
      "| True means | Names a leader | Rules out a best concept | So would a plain test | An interval misses "
      "its difference | People | Calls saved |\n|---|---|---|---|---|---|---|\n");
  const auto tie = on_scale({3.4, 3.4});
  const auto gap = on_scale({3.4, 3.2});
  print_leader("3.4, 3.4", {tie});
  print_leader("3.4, 3.4, weighted", {.means = tie, .heavy_weight = 6});
  print_leader("3.4, 3.4, monadic", {.means = tie, .is_monadic = true});
  print_leader("3.4, 3.4, with gaps", {.means = tie, .screened_out = 0.4, .missing = 0.2});
  print_leader("3%, 3%", {.means = {0.03, 0.03}, .trials = 1});
  print_leader("five of 3.4", {on_scale({3.4, 3.4, 3.4, 3.4, 3.4})});
  print_leader("3.4, 3.4, or a margin of 0.1", {tie}, 0.025);
  print_leader("3.4, 3.38", {on_scale({3.4, 3.38})});
  print_leader("3.4, 3.3", {on_scale({3.4, 3.3})});
  print_leader("3.4, 3.2", {gap});
  print_leader("3.4, 3.2, weighted", {.means = gap, .heavy_weight = 6});
  print_leader("3.4, 3.2, monadic", {.means = gap, .is_monadic = true});
  print_leader("3.4, 3.2, with gaps", {.means = gap, .screened_out = 0.4, .missing = 0.2});
  print_leader("3.4, 2.9", {on_scale({3.4, 2.9})});
  print_leader("8%, 3%", {.means = {0.08, 0.03}, .trials = 1});
  print_leader("ten, from 3.8 to 2.0", {on_scale({3.8, 3.6, 3.4, 3.2, 3.0, 2.8, 2.6, 2.4, 2.2, 2.0})});
  print_leader("the same, but the first two 3.8",
               {on_scale({3.8, 3.8, 3.4, 3.2, 3.0, 2.8, 2.6, 2.4, 2.2, 2.0})});
}

void print_margins() {
  fmt::print(
      "\n| True means | Reaches the margin | Every interval holds its mean | People | Calls saved "
      "|\n|---|---|---|---|---|\n");
  print_margin("50%, to 5 points", {.means = {0.5}, .trials = 1}, 0.05);
  print_margin("50%, to 10 points, weighted", {.means = {0.5}, .trials = 1, .heavy_weight = 6}, 0.1);
  print_margin("10%, to 5 points", {.means = {0.1}, .trials = 1}, 0.05);
  print_margin("1%, to 2 points", {.means = {0.01}, .trials = 1}, 0.02);
  print_margin("3.4, to 0.2", {on_scale({3.4})}, 0.05);
  print_margin("3.4, to 0.2, with gaps", {.means = on_scale({3.4}), .screened_out = 0.4, .missing = 0.2},
               0.05);
  print_margin("five of 3.4, to 0.2", {on_scale({3.4, 3.4, 3.4, 3.4, 3.4})}, 0.05);
}

}  // namespace
}  // namespace understudy::testing

int main() try {
  understudy::testing::print_leaders();
  understudy::testing::print_margins();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
