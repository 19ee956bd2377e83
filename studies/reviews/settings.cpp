#include "studies/reviews/settings.hpp"

namespace understudy::reviews {
namespace {

/// `false` counts as 0.
std::int64_t read_yardstick(const settings_reader& values, const setting_declaration& row) {
  return values.raw(row.name) == false ? 0 : setting::read_integer(values, row);
}

void read_tasks(const settings_reader& values, const setting_declaration& row, study_settings& settings) {
  const auto tasks = setting::read_texts_or_none(values, row);
  settings.linkage = std::ranges::count(tasks, "linkage") > 0;
  settings.sentiment = std::ranges::count(tasks, "sentiment") > 0;
}

json write_tasks(const study_settings& settings) {
  auto tasks = json::array();
  for (const auto& [name, is_on] :
       {std::pair{"linkage", settings.linkage}, {"sentiment", settings.sentiment}}) {
    if (is_on) {
      tasks.push_back(name);
    }
  }
  return tasks;
}

}  // namespace

const settings_table<study_settings>& study_settings::table() {
  using namespace setting;
  using self = study_settings;
  using shared = people::history_settings;
  static const settings_table<self> table{
      settings_table<shared>{
          choices("methods", &shared::methods, people::method_names, "The prompting methods to compare."),
          integer("users", &shared::users, 1, 100'000'000, "How many users are simulated."),
          shared::history_table(), simulation::scoring_settings::table().within(&shared::scoring)}
          .within(&self::prompting),
      custom({"yardstick", range({"integer", "boolean"}, 0, 100'000'000),
              "The most reviews by other users that are scored too, as a human reference."},
             &self::yardstick, read_yardstick),
      settings_table<self>(
          {"tasks", list_of(one_of({"linkage", "sentiment"})), "Further checks of each review."}, read_tasks,
          write_tasks)};
  return table;
}

study_settings study_settings::parse(const simulation::study_setup& setup) {
  auto settings = table().parse(setup.settings, "reviews");
  settings.prompting.complete({setup.settings, "reviews"}, setup.language, settings.linkage);
  return settings;
}

simulation::model_needs study_settings::needs() const {
  auto models = prompting.needs();
  models.bertscore = models.bertscore || linkage;
  models.sentiment = sentiment;
  return models;
}

}  // namespace understudy::reviews
