#include "studies/evolve/settings.hpp"

#include "core/local_name.hpp"
#include "core/text.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t local_context_tokens = 8192;
constexpr std::size_t hosted_context_tokens = 64'000;
constexpr std::size_t breeder_population = 8;

void read_search(const settings_reader& table, study_settings& chosen) {
  chosen.method = *algorithm_names.find(table.choice("algorithm", algorithm_names.all()).value_or("memetic"));
  const bool breeds = chosen.method == algorithm::promptbreeder;
  chosen.generations = table.integer("generations", 0, 100'000).value_or(chosen.generations);
  chosen.population =
      table.integer("population", breeds ? 2 : 1, 1000).value_or(breeds ? breeder_population : 1);
  chosen.children = table.integer("children", 1, 1000).value_or(chosen.children);
  chosen.takes_latest = table.choice("selection", {"best", "latest"}) == "latest";
  chosen.crossover = table.number("crossover", 0, 1).value_or(chosen.crossover);
  chosen.minibatch = table.integer("minibatch", 1, 100'000);
  chosen.demonstrations = table.integer("demonstrations", 0, 20).value_or(0);
  chosen.questions_per_call = table.integer("questions_per_call", 1, 1000).value_or(1);

  chosen.start = trim(table.text("start").value_or(""));
  const auto start_tokens = approximate_tokens(chosen.start);
  chosen.max_prompt_tokens = table.integer("max_prompt_tokens", 4, 1'000'000)
                                 .value_or(std::max(chosen.max_prompt_tokens, 2 * start_tokens));
  if (start_tokens > chosen.max_prompt_tokens) {
    table.refuse("max_prompt_tokens",
                 fmt::format("is less than start, which has about {}. Raise it.", start_tokens));
  }
}

void read_metric(const settings_reader& table, const json& values, std::string_view language,
                 study_settings& chosen) {
  const auto text_metrics = simulation::scoring_settings::metric_names();
  auto known = text_metrics;
  known.insert(known.begin(), {"lcs", "kendall", "f1", "exact", "number", "judge", "command", "panel"});
  chosen.metric = table.choice("metric", known).value_or("");
  chosen.rubric = table.text("rubric").value_or("");
  chosen.command = scoring_command::parse(table);
  for (const auto& [setting, metric, example] :
       {std::tuple{"rubric", "judge", R"("A good answer is correct and brief.")"},
        {"command", "command", R"("python3 score.py")"}}) {
    if (chosen.metric == metric && table.raw(setting).is_null()) {
      table.refuse("metric", fmt::format("needs a {0}. Add one, as in {0} = {1}.", setting, example));
    }
    if (chosen.metric.empty() && !table.raw(setting).is_null()) {
      table.refuse(setting, fmt::format("is only for metric = \"{}\". Add that.", metric));
    }
  }

  const auto scoring_by = [&](const std::string& metric) {
    auto with_metric = values;
    with_metric["metrics"] = metric;
    return simulation::scoring_settings::parse({with_metric, "evolve"}, language);
  };
  chosen.scoring =
      scoring_by(std::ranges::count(text_metrics, chosen.metric) > 0 ? chosen.metric : "rouge-l");
  const bool embeds = chosen.method == algorithm::promptbreeder && table.text("embedding_model");
  chosen.likeness = scoring_by(embeds ? "cosine" : "rouge-l");
}

void read_split(const settings_reader& table, study_settings& chosen) {
  chosen.closed = table.flag("closed").value_or(false);
  for (std::size_t part = 0; part < split_names.size(); ++part) {
    const auto size = chosen.split.at(part) = table.number(split_names.at(part), 0, 100'000);
    if (size && (*size == 0 || (*size >= 1 && !table.raw(split_names.at(part)).is_number_integer()))) {
      table.refuse(split_names.at(part), "must be a share, such as 0.3, or a whole number of rows.");
    }
    if (size && chosen.closed) {
      table.refuse(split_names.at(part),
                   "has no meaning with closed = true, which uses every row for all. Remove one.");
    }
  }
}

}  // namespace

study_settings study_settings::parse(const simulation::study_setup& given) {
  if (given.settings.contains("panel")) {
    throw setting_error{"panel", R"([panel] is only for metric = "panel". Add that under [evolve].)"};
  }
  const settings_reader table{given.settings,
                              "evolve",
                              {"algorithm",
                               "generations",
                               "population",
                               "children",
                               "selection",
                               "crossover",
                               "minibatch",
                               "demonstrations",
                               "questions_per_call",
                               "max_prompt_tokens",
                               "teacher_context",
                               "start",
                               "description",
                               "teacher",
                               "judge",
                               "baseline_model",
                               "metric",
                               "rubric",
                               "command",
                               "command_folder",
                               "command_timeout_s",
                               "closed",
                               "train",
                               "validation",
                               "test",
                               "bertscore_model",
                               "bertscore_layer",
                               "embedding_model"}};
  study_settings chosen;
  chosen.max_prompt_tokens = std::clamp<std::size_t>(given.caps.at("teacher"), 4, chosen.max_prompt_tokens);
  read_search(table, chosen);
  read_metric(table, given.settings, given.language, chosen);
  read_split(table, chosen);
  chosen.description = table.text("description").value_or("");
  chosen.teacher = table.text("teacher").value_or("");
  chosen.judge = table.text("judge").value_or(chosen.teacher);
  chosen.baseline_model = table.text("baseline_model").value_or("");

  const auto& teacher = chosen.teacher.empty() ? given.model : chosen.teacher;
  chosen.teacher_context =
      table.integer("teacher_context", 100, 100'000'000)
          .value_or(may_be_small(teacher) ? local_context_tokens : hosted_context_tokens);
  return chosen;
}

simulation::model_needs study_settings::needs() const {
  auto models = scoring.models;
  if (models.embedding_model.empty()) {
    models.embedding_model = likeness.models.embedding_model;
  }
  if (!only_applies()) {
    models.roles["teacher"] = teacher;
  }
  if (metric == "judge") {
    models.roles["judge"] = judge;
  }
  if (metric == "command") {
    models.command_digest = command.value().digest();
  }
  if (!baseline_model.empty()) {
    models.roles["baseline"] = baseline_model;
  }
  return models;
}

void to_json(json& out, const study_settings& chosen) {
  out = {{"algorithm", algorithm_names[chosen.method]},
         {"generations", chosen.generations},
         {"population", chosen.population},
         {"children", chosen.children},
         {"selection", chosen.takes_latest ? "latest" : "best"},
         {"crossover", chosen.crossover},
         {"demonstrations", chosen.demonstrations},
         {"questions_per_call", chosen.questions_per_call},
         {"max_prompt_tokens", chosen.max_prompt_tokens},
         {"teacher_context", chosen.teacher_context},
         {"closed", chosen.closed}};
  if (chosen.minibatch) {
    out["minibatch"] = *chosen.minibatch;
  }
  for (std::size_t part = 0; part < split_names.size(); ++part) {
    if (const auto size = chosen.split.at(part)) {
      out[split_names.at(part)] = *size < 1 ? json(*size) : json(std::llround(*size));
    }
  }
  for (const auto& [name, text] : {std::pair{"start", &chosen.start},
                                   {"description", &chosen.description},
                                   {"teacher", &chosen.teacher},
                                   {"judge", &chosen.judge},
                                   {"baseline_model", &chosen.baseline_model},
                                   {"metric", &chosen.metric},
                                   {"rubric", &chosen.rubric}}) {
    if (!text->empty()) {
      out[name] = *text;
    }
  }
  if (chosen.command) {
    chosen.command->write(out);
  }
  chosen.likeness.write(out);
  chosen.scoring.write(out);
  out.erase("metrics");
}

}  // namespace understudy::evolve
