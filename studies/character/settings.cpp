#include "studies/character/settings.hpp"

#include "core/text.hpp"
#include "simulation/settings_table.hpp"

namespace understudy::character {
namespace {

constexpr std::size_t attempts_per_question = 5;

std::vector<arm> read_arms(const settings_reader& table, std::size_t rules_checked) {
  const std::vector<std::string> usual{"rag", "rules", "evolved"};
  const auto named = table.choices("arms", usual).value_or(usual);
  std::vector<arm> arms(named.size());
  std::ranges::transform(named, arms.begin(), [](const auto& name) { return *arm_names.find(name); });
  std::ranges::sort(arms);
  if (arms.back() == arm::evolved && rules_checked > 1) {
    arms.push_back(arm::together);
  }
  return arms;
}

void read_evolution(const settings_reader& table, study_settings& chosen) {
  chosen.population = table.integer("population", 2, 1000).value_or(chosen.population);
  chosen.steps = table.integer("steps", 0, 100'000).value_or(chosen.steps);
  chosen.redraws = static_cast<int>(table.integer("redraws", 0, 100).value_or(chosen.redraws));
  chosen.usage_floor = table.number("usage_floor", 0, 1).value_or(chosen.usage_floor);
  chosen.stop_early = table.flag("stop_early").value_or(chosen.stop_early);
  for (const auto& each : chosen.rules) {
    chosen.rule_tokens_max = std::max(chosen.rule_tokens_max, 2 * approximate_tokens(each.text));
  }
  chosen.rule_tokens_max = table.integer("max_rule_tokens", 4, 100'000).value_or(chosen.rule_tokens_max);
}

}  // namespace

study_settings study_settings::parse(const simulation::study_setup& given) {
  auto known = simulation::recall::setting_names();
  known.insert(known.end(),
               {"name", "description", "embedding_model", "teacher", "judge", "partner", "rules", "arms",
                "samples", "questions", "question_attempts", "population", "steps", "redraws", "usage_floor",
                "stop_early", "max_rule_tokens", "drift_turns", "drift_conversations"});
  const settings_reader table{given.settings, "character", known};
  study_settings chosen;
  chosen.name = trim(table.text("name").value_or(""));
  if (chosen.name.empty() && !given.files.contains("card")) {
    table.refuse("name", "is missing. Under [character], add name = \"NAME\".");
  }
  chosen.description = trim(table.text("description").value_or(""));
  chosen.teacher = table.text("teacher").value_or("");
  chosen.judge = table.text("judge").value_or(chosen.teacher);
  chosen.partner = table.text("partner").value_or(chosen.teacher);
  chosen.recalls = simulation::recall::parse(table);
  chosen.rules = rule::parse_all(table);
  chosen.arms = read_arms(table, chosen.checked().size());
  chosen.samples = table.integer("samples", 1, 1000).value_or(chosen.samples);
  chosen.questions = table.integer("questions", 2, 1000);
  chosen.question_attempts = table.integer("question_attempts", 2, 100'000)
                                 .value_or(attempts_per_question * chosen.questions_to_write());
  chosen.drift_turns = table.integer("drift_turns", 0, 1000).value_or(0);
  chosen.drift_conversations =
      table.integer("drift_conversations", 1, 1000).value_or(chosen.drift_conversations);
  read_evolution(table, chosen);

  if (chosen.checked().empty() && (chosen.drift_turns > 0 || given.files.contains("questions"))) {
    table.refuse("rules",
                 "has no rule with a check, so there is nothing to test. Add good and bad, or a judge.");
  }
  const auto embedding_model = table.text("embedding_model");
  if (!chosen.checked().empty() || !given.files.empty()) {
    chosen.embedding_model = embedding_model.value_or(simulation::usual_embedding_model(given.language));
  }
  return chosen;
}

simulation::model_needs study_settings::needs() const {
  simulation::model_needs models{.embedding_model = embedding_model};
  if (!checked().empty()) {
    models.roles = {{"teacher", teacher}, {"judge", judge}};
  }
  if (drift_turns > 0) {
    models.roles["partner"] = partner;
  }
  return models;
}

std::vector<std::size_t> study_settings::checked() const {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < rules.size(); ++place) {
    if (rules[place].is_checked()) {
      places.push_back(place);
    }
  }
  return places;
}

std::vector<std::string> study_settings::wordings() const {
  std::vector<std::string> texts(rules.size());
  std::ranges::transform(rules, texts.begin(), &rule::text);
  return texts;
}

void to_json(json& out, const study_settings& chosen) {
  out = json::object();
  simulation::write_texts(out, {{"name", chosen.name},
                                {"description", chosen.description},
                                {"embedding_model", chosen.embedding_model},
                                {"teacher", chosen.teacher},
                                {"judge", chosen.judge},
                                {"partner", chosen.partner}});
  chosen.recalls.write(out);
  for (const auto each : chosen.arms) {
    if (each != arm::together) {
      out["arms"].push_back(arm_names[each]);
    }
  }
  if (chosen.questions) {
    out["questions"] = *chosen.questions;
  }
  out.update({{"samples", chosen.samples},
              {"question_attempts", chosen.question_attempts},
              {"population", chosen.population},
              {"steps", chosen.steps},
              {"redraws", chosen.redraws},
              {"usage_floor", chosen.usage_floor},
              {"stop_early", chosen.stop_early},
              {"max_rule_tokens", chosen.rule_tokens_max},
              {"drift_turns", chosen.drift_turns},
              {"drift_conversations", chosen.drift_conversations},
              {"rules", chosen.rules}});
}

}  // namespace understudy::character
