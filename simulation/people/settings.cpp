#include "simulation/people/settings.hpp"

#include "metrics/words.hpp"

namespace understudy::people {

const settings_table<history_settings>& history_settings::history_table() {
  using namespace setting;
  using self = history_settings;
  static const settings_table<self> table{
      integer("history", &self::history, 1, 1000, "How many of a person's reviews the model sees.").sweeps(),
      integer("turns", &self::turns, 0, 1000, "How many of those are replayed as the model's own replies.")
          .default_text("history - 1")
          .sweeps(),
      integer("negatives", &self::negatives, 0, 1000, "How many turns start with a rejected review.")
          .default_text("turns")
          .sweeps(),
      integer("candidates", &self::candidates, 1, 100, "How many attempts ccp-g-best chooses from.").sweeps(),
      choice("closest_by", &self::closest_by, {"rouge-l", "bertscore"},
             "The metric that ccp-g-best chooses by."),
      integer("min_words", &self::min_words, 0, 1'000'000, "The shortest review that is used."),
      integer("max_words", &self::max_words, 1, 1'000'000, "The longest review that is used."),
      integer("min_other_reviews", &self::min_other_reviews, 0, 1'000'000,
              "How many other users must have reviewed an item."),
      integer("max_other_reviews", &self::max_other_reviews, 1, 100'000'000,
              "The most reviews of an item by other users that are used.")
          .default_text("all")};
  return table;
}

void history_settings::complete(const settings_reader& values, std::string_view language,
                                bool needs_other_reviews) {
  turns = values.has("turns") ? turns : history - 1;
  negatives = values.has("negatives") ? negatives : turns;
  scoring.complete(language);
  if (turns >= history) {
    values.refuse(
        "turns",
        fmt::format("must be less than history, which is {}: the opening message needs at least one review.",
                    history));
  }
  if (negatives > turns) {
    values.refuse("negatives", fmt::format("must be at most turns, which is {}.", turns));
  }
  if (min_words > max_words) {
    values.refuse("min_words", fmt::format("must be at most max_words, which is {}.", max_words));
  }
  if (((borrows_negatives() && negatives > 0) || needs_other_reviews) && min_other_reviews == 0) {
    values.refuse("min_other_reviews",
                  "must be at least 1 for a method or a task that uses other users' reviews.");
  }
}

bool history_settings::is_within_word_limits(std::string_view text) const {
  const auto words = metrics::count_words(text);
  return words >= min_words && words <= max_words;
}

simulation::model_needs history_settings::needs() const {
  auto models = scoring.models;
  models.bertscore = models.bertscore || std::ranges::any_of(methods, borrows_by_bertscore) ||
                     (uses(method::ccp_g_best) && closest_by == "bertscore");
  return models;
}

cohort_rules history_settings::rules(std::uint64_t seed) const {
  return {.users = users,
          .history = history,
          .min_words = min_words,
          .max_words = max_words,
          .min_other_reviews = min_other_reviews,
          .seed = seed,
          .needs_other_reviews = borrows_negatives()};
}

}  // namespace understudy::people
