#include "studies/evolve/settings.hpp"

#include "core/extendable.hpp"
#include "core/local_name.hpp"
#include "core/text.hpp"
#include "simulation/evolution/engine.hpp"
#include "studies/evolve/variables.hpp"

namespace understudy::evolve {
namespace {

constexpr std::size_t local_context_tokens = 8192;
constexpr std::size_t hosted_context_tokens = 64'000;
constexpr std::size_t breeder_population = 8;
constexpr std::size_t prompt_tokens_max = 1'000'000;
constexpr double default_early_drop = 0.1;

using evolve_table = settings_table<study_settings>;

evolve_table split_setting(std::size_t part, const char* help) {
  return evolve_table(
             {split_names.at(part), setting::range("number", 0, 100'000), help},
             [part](const settings_reader& values, const setting_declaration& row, study_settings& settings) {
               const auto size = setting::read_number(values, row);
               if (size == 0 || (size >= 1 && !values.raw(row.name).is_number_integer())) {
                 values.refuse(row.name, "must be a share, such as 0.3, or a whole number of rows.");
               }
               settings.split.at(part) = size;
             },
             [part](const study_settings& settings) {
               const auto size = settings.split.at(part);
               if (!size) {
                 return json();
               }
               return *size < 1 ? json(*size) : json(std::llround(*size));
             })
      .default_text(part == 0 ? "40%, up to a limit" : "30%, up to a limit");
}

std::vector<std::string> all_metric_names() {
  auto names = simulation::scoring_settings::metric_names();
  names.insert(names.begin(),
               {"lcs", "kendall", "f1", "exact", "number", "judge", "command", "panel", "real_answers"});
  return names;
}

settings_table<simulation::scoring_settings> scoring_models_table() {
  return simulation::scoring_settings::table().only(
      {"bertscore_model", "embedding_model", "bertscore_layer"});
}

void complete_metric(const settings_reader& values, std::string_view language, study_settings& settings) {
  for (const auto& [name, metric, example] :
       {std::tuple{"rubric", "judge", R"("A good answer is correct and brief.")"},
        {"command", "command", R"("python3 score.py")"}}) {
    if (settings.metric == metric && !values.has(name)) {
      values.refuse("metric", fmt::format("needs a {0}. Add one, as in {0} = {1}.", name, example));
    }
    if (settings.metric.empty() && values.has(name)) {
      values.refuse(name, fmt::format("is only for metric = \"{}\". Add that.", metric));
    }
  }

  scoring_models_table().read(values, settings.scoring);
  settings.similarity = settings.scoring;
  if (std::ranges::count(simulation::scoring_settings::metric_names(), settings.metric) > 0) {
    settings.scoring.metrics = {settings.metric};
  }
  if (settings.method == algorithm::promptbreeder && values.has("embedding_model")) {
    settings.similarity.metrics = {"cosine"};
  }
  settings.scoring.complete(language);
  settings.similarity.complete(language);
}

std::map<std::string, std::string> read_named_texts(const settings_reader& values,
                                                    const setting_declaration& row) {
  const settings_reader table{values.raw(row.name), values.key(row.name)};
  std::map<std::string, std::string> texts;
  for (const auto& name : table.names()) {
    texts[name] = table.text(name).value_or("");
  }
  return texts;
}

std::string text_of_start(const study_settings& settings, const std::string& start) {
  const auto named = settings.start_texts.find(start);
  return named == settings.start_texts.end() ? start : named->second;
}

void check_variables(const settings_reader& values, const study_settings& settings) {
  for (const auto& name : settings.variables) {
    if (!is_variable_name(name)) {
      values.refuse("variables",
                    fmt::format("has \"{}\", but a name may hold only letters, digits, spaces and "
                                "_ . -. Rename the column.",
                                printable(name)));
    }
  }
  if (settings.questions_per_call > 1 && !settings.prompt_variables().empty()) {
    values.refuse("questions_per_call",
                  fmt::format("must be 1, since each row fills {} in the prompt. Remove it.",
                              tag_for(settings.prompt_variables().front())));
  }
}

void complete_selection(const settings_reader& values, study_settings& settings) {
  const bool is_memetic = settings.method == algorithm::memetic;
  if (is_memetic && settings.parents > 2) {
    settings.population = values.has("population") ? settings.population : settings.parents;
    if (settings.population < settings.parents) {
      values.refuse("population", "is less than parents. Raise it.");
    }
  } else if (settings.parents > 2) {
    values.refuse("parents", R"(is only for algorithm = "memetic". Remove it.)");
  }
  const bool takes_any_child = is_memetic && settings.takes_latest;
  if (takes_any_child && settings.early_drop > 0) {
    values.refuse("early_drop",
                  R"(has no meaning with selection = "latest", which keeps every child. Remove one.)");
  }
  if (!values.has("early_drop") && !takes_any_child && settings.method != algorithm::promptbreeder) {
    settings.early_drop = default_early_drop;
  }
}

}  // namespace

const settings_table<study_settings>& study_settings::table() {
  using namespace setting;
  using self = study_settings;
  static const evolve_table rows{
      choice("algorithm", &self::method, algorithm_names, "How prompts are varied and selected.").sweeps(),
      extendable(
          integer("generations", &self::generations, 0, 100'000, "How many generations follow the first.")),
      integer("population", &self::population, 1, 1000, "How many prompts survive each generation.")
          .default_text("1; 8 for promptbreeder")
          .sweeps(),
      integer("children", &self::children, 1, 1000, "How many new prompts each generation has.").sweeps(),
      choice("selection", &self::takes_latest, enum_names<bool, 2>{{"best", "latest"}},
             "Whether memetic keeps the best prompts or the latest.")
          .sweeps(),
      number("crossover", &self::crossover, 0, 1, "The chance that the teacher reads more than one parent."),
      integer("parents", &self::parents, 2, 20, "How many parents the teacher then reads.").sweeps(),
      integer("islands", &self::islands, 1, evolution::islands_max,
              "How many populations evolve side by side.")
          .sweeps(),
      integer("migration_interval", &self::migration_interval, 1, 100'000,
              "After how many generations each island passes its best prompt to the next.")
          .sweeps(),
      number("early_drop", &self::early_drop, 0, 0.4,
             "The level of the paired test that stops scoring a hopeless child, or 0 for none.")
          .default_text("0.1; 0 for latest and promptbreeder")
          .sweeps(),
      integer("demonstrations", &self::demonstrations, 0, 20,
              "How many solved examples a PromptBreeder prompt carries.")
          .sweeps(),
      integer("questions_per_call", &self::questions_per_call, 1, 1000,
              "How many questions one call answers."),
      integer("max_prompt_tokens", &self::max_prompt_tokens, 4, prompt_tokens_max, "The longest prompt.")
          .default_text("2000, or twice start")
          .sweeps(),
      integer("teacher_context", &self::teacher_context, 100, 100'000'000,
              "The most tokens that the teacher reads at once.")
          .default_text("64000; 8192 if local"),
      flag("closed", &self::closed, "Whether all rows are used for training, selection and the test alike."),
      integer("minibatch", &self::minibatch, 1, 100'000, "The most examples that the teacher reads at once.")
          .default_text("all that fit; 3 for pareto")
          .sweeps(),
      split_setting(0, "The share or number of rows that the teacher learns from."),
      split_setting(1, "The share or number of rows that selection uses."),
      split_setting(2, "The share or number of rows for the final test."),
      text("start", &self::start, "The first prompt.")
          .kind(setting_kind::text_or_file)
          .default_text("the teacher writes one")
          .sweeps(),
      custom({"start_texts", type("object"), "Prompts by name, which start may then name."},
             &self::start_texts, read_named_texts),
      custom({"variables", list_of(type("string")), "Columns that every prompt takes."}, &self::variables,
             read_texts)
          .default_text("those that start names"),
      choice("seeks", &self::seeks_respondent, enum_names<bool, 2>{{"rules", "respondent"}},
             "Whether the teacher seeks brief rules, or one respondent's choices at any length.")
          .sweeps(),
      text("description", &self::description, "The task in a sentence.").kind(setting_kind::text_or_file),
      text("teacher", &self::teacher, "The model that rewrites prompts.")
          .role("teacher", 4096)
          .default_text("model")
          .sweeps(),
      text("judge", &self::judge, "The model that judges answers or pitches.")
          .role("judge", 1024)
          .default_text("teacher"),
      text("baseline_model", &self::baseline_model,
           "A stronger model to compare with, which writes its own prompt.")
          .role("baseline", 4096),
      choice("metric", &self::metric, all_metric_names(), "How an answer is scored.")
          .default_text("lcs with options, else exact"),
      text("rubric", &self::rubric, "What the judge scores an answer by.").kind(setting_kind::text_or_file),
      evolve_table::unbound(scoring_command::table().declarations()),
      evolve_table::unbound(scoring_models_table().declarations())};
  return rows;
}

study_settings study_settings::parse(const simulation::study_setup& setup) {
  if (setup.settings.contains("panel")) {
    throw setting_error{"panel",
                        R"([panel] is only for metric = "panel" or "real_answers". Add one under [evolve].)"};
  }
  auto settings = table().parse(setup.settings, "evolve");
  const settings_reader values{setup.settings, "evolve"};
  if (!values.has("max_prompt_tokens")) {
    settings.max_prompt_tokens =
        std::clamp<std::size_t>(setup.caps.at("teacher"), 4,
                                settings.seeks_respondent ? prompt_tokens_max : settings.max_prompt_tokens);
  }
  settings.start = text_of_start(settings, settings.start);
  check_variables(values, settings);
  if (!settings.start.empty()) {
    settings.start = with_variables(trimmed(settings.start), settings.variables);
  }
  complete_selection(values, settings);
  settings.complete_search(values, setup);
  settings.command = scoring_command::parse(values);
  complete_metric(values, setup.language, settings);
  return settings;
}

void study_settings::complete_search(const settings_reader& values, const simulation::study_setup& setup) {
  if (method == algorithm::promptbreeder) {
    population = values.integer("population", 2, 1000).value_or(breeder_population);
  }
  start = std::string{trim(start)};
  const auto start_tokens = approximate_tokens(start);
  if (!values.has("max_prompt_tokens")) {
    max_prompt_tokens = std::max(max_prompt_tokens, 2 * start_tokens);
  }
  if (start_tokens > max_prompt_tokens) {
    values.refuse("max_prompt_tokens",
                  fmt::format("is less than start, which has about {}. Raise it.", start_tokens));
  }
  for (const auto* name : split_names) {
    if (closed && values.has(name)) {
      values.refuse(name, "has no meaning with closed = true, which uses every row for all. Remove one.");
    }
  }
  judge = judge.empty() ? teacher : judge;
  if (!values.has("teacher_context")) {
    const bool is_small = may_be_small(teacher.empty() ? setup.model : teacher);
    teacher_context = is_small ? local_context_tokens : hosted_context_tokens;
  }
}

std::vector<std::string> study_settings::prompt_variables() const {
  return variables_in(with_variables(start, variables));
}

std::set<std::string> study_settings::variables_of_sweep(const json& swept) const {
  auto starts = with_variables(start, variables);
  for (const auto& other : member(swept, "start")) {
    starts += '\n' + text_of_start(*this, to_display_string(other));
  }
  const auto names = variables_in(starts);
  return {names.begin(), names.end()};
}

simulation::model_needs study_settings::needs() const {
  auto models = scoring.models;
  if (models.embedding_model.empty()) {
    models.embedding_model = similarity.models.embedding_model;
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
  if (baseline_model) {
    models.roles["baseline"] = *baseline_model;
  }
  return models;
}

void to_json(json& out, const study_settings& settings) {
  out = study_settings::table().write(settings);
  if (settings.command) {
    out.update(scoring_command::table().write(*settings.command));
  }
  out.update(scoring_models_table().write(settings.similarity));
  out.update(scoring_models_table().write(settings.scoring));
}

}  // namespace understudy::evolve
