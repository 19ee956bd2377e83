#pragma once

#include "core/names.hpp"
#include "simulation/people/cohort.hpp"
#include "simulation/scoring.hpp"

namespace understudy::people {

/// The ways to prompt with a review history, which docs/reviews.md describes.
enum class method { baseline, scp, ccp_r, ccp_r_worst, ccp_b, ccp_b_worst, ccp_g, ccp_g_best };
inline constexpr enum_names<method, 8> method_names{
    {"baseline", "scp", "ccp-r", "ccp-r-worst", "ccp-b", "ccp-b-worst", "ccp-g", "ccp-g-best"}};

constexpr bool borrows_negatives(method kind) {
  return kind >= method::ccp_r && kind <= method::ccp_b_worst;
}

constexpr bool borrows_by_bertscore(method kind) {
  return kind == method::ccp_b || kind == method::ccp_b_worst;
}

/// Which reviewers are selected, and how a model is prompted with their review history.
struct history_settings {
  std::vector<method> methods{method::baseline, method::scp};
  std::size_t users = 200;
  /// The paper's n, ℓ and m.
  std::size_t history = 5;
  std::size_t turns = 4;
  std::size_t negatives = 4;
  /// For ccp-g-best.
  std::size_t candidates = 4;
  std::string closest_by = "rouge-l";

  std::size_t min_words = 20;
  std::size_t max_words = 300;
  std::size_t min_other_reviews = 5;
  std::optional<std::size_t> max_other_reviews;

  simulation::scoring_settings scoring;

  /// The rows that choose a person's reviews and replay them, which every study of reviewers shares.
  static const settings_table<history_settings>& history_table();
  /// Fills in the defaults that depend on other settings, and checks the settings against each other. Call it
  /// after `values` have been read. Throws `setting_error`.
  void complete(const settings_reader& values, std::string_view language, bool needs_other_reviews = false);

  bool uses(method kind) const { return std::ranges::count(methods, kind) > 0; }
  bool borrows_negatives() const { return std::ranges::any_of(methods, people::borrows_negatives); }
  bool is_within_word_limits(std::string_view text) const;
  simulation::model_needs needs() const;
  /// Who is eligible, and which other users' reviews the methods need.
  cohort_rules rules(std::uint64_t seed) const;
};

}  // namespace understudy::people
