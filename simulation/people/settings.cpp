#include "simulation/people/settings.hpp"

#include "metrics/words.hpp"
#include "simulation/settings_table.hpp"

namespace understudy::people {
namespace {

void check_together(const settings_reader& table, const review_settings& chosen) {
  if (chosen.turns >= chosen.history) {
    table.refuse(
        "turns",
        fmt::format("must be less than history, which is {}: the opening message needs at least one review.",
                    chosen.history));
  }
  if (chosen.negatives > chosen.turns) {
    table.refuse("negatives", fmt::format("must be at most turns, which is {}.", chosen.turns));
  }
  if (chosen.min_words > chosen.max_words) {
    table.refuse("min_words", fmt::format("must be at most max_words, which is {}.", chosen.max_words));
  }
  if (((chosen.borrows_negatives() && chosen.negatives > 0) || chosen.linkage) &&
      chosen.min_other_reviews == 0) {
    table.refuse("min_other_reviews",
                 "must be at least 1 for a method or a task that uses other users' reviews.");
  }
}

}  // namespace

review_settings review_settings::parse(const json& values, std::string_view language,
                                       const std::string& path) {
  auto known = simulation::scoring_settings::setting_names();
  known.insert(known.begin(),
               {"methods", "users", "history", "turns", "negatives", "candidates", "closest_by", "min_words",
                "max_words", "min_other_reviews", "max_other_reviews", "yardstick", "tasks"});
  const settings_reader table{values, path, known};
  review_settings chosen;
  chosen.methods = simulation::values_named(table, "methods", method_names).value_or(chosen.methods);
  chosen.users = table.integer("users", 1, 100'000'000).value_or(chosen.users);
  chosen.history = table.integer("history", 1, 1000).value_or(chosen.history);
  chosen.turns = table.integer("turns", 0, 1000).value_or(chosen.history - 1);
  chosen.negatives = table.integer("negatives", 0, 1000).value_or(chosen.turns);
  chosen.candidates = table.integer("candidates", 1, 100).value_or(chosen.candidates);
  chosen.closest_by = table.choice("closest_by", {"rouge-l", "bertscore"}).value_or(chosen.closest_by);
  chosen.min_words = table.integer("min_words", 0, 1'000'000).value_or(chosen.min_words);
  chosen.max_words = table.integer("max_words", 1, 1'000'000).value_or(chosen.max_words);
  chosen.min_other_reviews =
      table.integer("min_other_reviews", 0, 1'000'000).value_or(chosen.min_other_reviews);
  chosen.max_other_reviews = table.integer("max_other_reviews", 1, 100'000'000);

  chosen.scoring = simulation::scoring_settings::parse(table, language);
  chosen.yardstick = table.raw("yardstick") == false
                         ? 0
                         : table.integer("yardstick", 0, 100'000'000).value_or(chosen.yardstick);
  if (table.raw("tasks") != json::array()) {
    const auto tasks = table.choices("tasks", {"linkage", "sentiment"}).value_or(std::vector<std::string>{});
    chosen.linkage = std::ranges::count(tasks, "linkage") > 0;
    chosen.sentiment = std::ranges::count(tasks, "sentiment") > 0;
  }
  check_together(table, chosen);
  return chosen;
}

bool review_settings::is_within_word_limits(std::string_view text) const {
  const auto words = metrics::count_words(text);
  return words >= min_words && words <= max_words;
}

simulation::model_needs review_settings::needs() const {
  auto models = scoring.models;
  models.bertscore = models.bertscore || linkage || std::ranges::any_of(methods, borrows_by_bertscore) ||
                     (uses(method::ccp_g_best) && closest_by == "bertscore");
  models.sentiment = sentiment;
  return models;
}

cohort_rules review_settings::rules(std::uint64_t seed) const {
  return {.users = users,
          .history = history,
          .min_words = min_words,
          .max_words = max_words,
          .min_other_reviews = min_other_reviews,
          .seed = seed,
          .needs_other_reviews = borrows_negatives()};
}

void to_json(json& out, const review_settings& chosen) {
  out["methods"] = simulation::names_of(chosen.methods, method_names);
  out["users"] = chosen.users;
  out["history"] = chosen.history;
  out["turns"] = chosen.turns;
  out["negatives"] = chosen.negatives;
  out["candidates"] = chosen.candidates;
  out["closest_by"] = chosen.closest_by;
  out["min_words"] = chosen.min_words;
  out["max_words"] = chosen.max_words;
  out["min_other_reviews"] = chosen.min_other_reviews;
  if (chosen.max_other_reviews) {
    out["max_other_reviews"] = *chosen.max_other_reviews;
  }
  chosen.scoring.write(out);
  out["yardstick"] = chosen.yardstick;
  out["tasks"] = json::array();
  for (const auto& [name, is_chosen] :
       {std::pair{"linkage", chosen.linkage}, {"sentiment", chosen.sentiment}}) {
    if (is_chosen) {
      out["tasks"].push_back(name);
    }
  }
}

}  // namespace understudy::people
