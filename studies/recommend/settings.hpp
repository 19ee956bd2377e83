#pragma once

#include "core/names.hpp"
#include "simulation/scoring.hpp"

namespace understudy::recommend {

enum class method {
  llmrank,
  pure,
  random,
  recent_item,
  vector,
  llm_select,
  feedback,
  popularity,
  item_knn,
  retriever
};
inline constexpr enum_names<method, 10> method_names{{"llmrank", "pure", "random", "recent-item", "vector",
                                                      "llm-select", "feedback", "popularity", "item-knn",
                                                      "retriever"}};

constexpr bool asks_the_model(method ranker) {
  return ranker <= method::feedback;
}

constexpr bool shows_own_profile(method ranker) {
  return ranker >= method::pure && ranker <= method::feedback;
}

constexpr bool shows_neighbours(method ranker) {
  return ranker >= method::random && ranker <= method::feedback;
}

constexpr bool searches_profiles(method ranker) {
  return ranker >= method::vector && ranker <= method::feedback;
}

/// The `[recommend]` table. docs/recommend.md describes each setting.
struct study_settings {
  static constexpr std::size_t default_targets = 200;

  std::vector<method> methods{method::llmrank, method::pure, method::vector, method::popularity,
                              method::item_knn};
  method control = method::llmrank;
  /// If absent, `default_targets`, or every user, if `[data] candidates` has a list for each.
  std::optional<std::size_t> targets;
  std::size_t pool = 832;
  std::size_t history = 20;
  std::size_t candidates = 20;
  std::size_t neighbours = 3;
  int repeats = 3;
  std::size_t shortlist = 10;
  int rounds = 3;
  bool show_profiles = false;
  bool time_cut = true;
  std::size_t profile_entries = 10;
  std::string embedding_model;

  static setting_declarations declarations();
  /// Throws `setting_error`.
  static study_settings parse(const json& values, std::string_view language);

  bool uses(method ranker) const { return std::ranges::count(methods, ranker) > 0; }
  bool uses(bool (*kind)(method)) const { return std::ranges::any_of(methods, kind); }
  bool needs_pool_profiles(method ranker) const {
    return searches_profiles(ranker) || (show_profiles && shows_neighbours(ranker));
  }
  bool needs_pool_profiles() const {
    return std::ranges::any_of(methods, [&](method ranker) { return needs_pool_profiles(ranker); });
  }
};

void to_json(json& out, const study_settings& settings);

}  // namespace understudy::recommend
