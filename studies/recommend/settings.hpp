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

constexpr bool asks_the_model(method used) {
  return used <= method::feedback;
}

constexpr bool shows_own_profile(method used) {
  return used >= method::pure && used <= method::feedback;
}

constexpr bool shows_neighbours(method used) {
  return used >= method::random && used <= method::feedback;
}

constexpr bool searches_profiles(method used) {
  return used >= method::vector && used <= method::feedback;
}

/// The `[recommend]` table. docs/recommend.md describes each setting.
struct study_settings {
  static constexpr std::size_t usual_targets = 200;

  std::vector<method> methods{method::llmrank, method::pure, method::vector, method::popularity,
                              method::item_knn};
  method control = method::llmrank;
  /// If absent, `usual_targets`; or every user, if `[data] candidates` has a list for each.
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

  bool uses(method used) const { return std::ranges::count(methods, used) > 0; }
  bool uses(bool (*kind)(method)) const { return std::ranges::any_of(methods, kind); }
  bool needs_pool_profiles(method used) const {
    return searches_profiles(used) || (show_profiles && shows_neighbours(used));
  }
  bool needs_pool_profiles() const {
    return std::ranges::any_of(methods, [&](method used) { return needs_pool_profiles(used); });
  }
};

void to_json(json& out, const study_settings& settings);

}  // namespace understudy::recommend
