#include "config/experiment.hpp"

#include <algorithm>
#include <set>

#include "config/model_rules.hpp"
#include "config/sweep.hpp"
#include "core/settings_table.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

constexpr std::int64_t exact_integer_max = std::int64_t{1} << 53;

/// Unlike other texts, these may be white space alone.
std::vector<std::string> read_stop(const settings_reader& table, const setting_declaration& row) {
  // OpenAI's limit.
  constexpr std::size_t texts_max = 4;
  const auto& stop = table.raw(row.name);
  if (stop.is_object() || stop.size() > texts_max ||
      !std::ranges::all_of(stop, [](const json& text) { return text.is_string() && text != json(""); })) {
    table.refuse(row.name, fmt::format(R"(must be up to {} texts, such as ["\n", "END"].)", texts_max));
  }
  return {stop.begin(), stop.end()};
}

const settings_table<sampling_options>& sampling_table() {
  using namespace setting;
  using self = sampling_options;
  static const settings_table<self> table{
      integer("max_tokens", &self::max_tokens, 1, 1'000'000, "The longest reply, reasoning included.")
          .default_text("the study's")
          .sweeps(),
      number("temperature", &self::temperature, 0, 2, "The sampling temperature.").sweeps(),
      choice("reasoning_effort", &self::reasoning_effort, reasoning_efforts(), "How much the model reasons.")
          .default_text("the least that it takes")
          .sweeps(),
      number("top_p", &self::top_p, 0, 1, "The probability mass that tokens are sampled from.").sweeps(),
      custom({"stop", list_of(type("string")), "Up to four texts, at the first of which a reply ends."},
             &self::stop, read_stop)};
  return table;
}

const settings_table<run_limits>& limits_table() {
  using namespace setting;
  static const settings_table<run_limits> table{
      settings_table<run_limits>(
          {"budget_usd", range("number", 0, money::usd_max),
           "The most that the run may cost, in US dollars."},
          [](const auto& values, const auto& row, run_limits& limits) {
            limits.budget = money::from_usd(read_number(values, row));
          },
          nullptr),
      integer("max_calls", &run_limits::calls_max, 0, exact_integer_max,
              "The most calls that the run may send, retries included.")};
  return table;
}

std::vector<json> read_compare(const settings_reader& table, const setting_declaration& row) {
  constexpr std::size_t pairs_max = 100;
  const auto is_side = [](const json& side) {
    return side.is_string() || (side.is_object() && !side.empty());
  };
  const auto is_pair = [&](const json& pair) {
    return pair.is_array() && pair.size() == 2 && std::ranges::all_of(pair, is_side);
  };
  const auto& pairs = table.raw(row.name);
  if (!pairs.is_array() || pairs.size() > pairs_max || !std::ranges::all_of(pairs, is_pair)) {
    table.refuse(row.name, fmt::format(R"(must be up to {} pairs, such as [["vector", "pure"]] or )"
                                       "[[{{ history = 5 }}, {{ history = 2 }}]].",
                                       pairs_max));
  }
  return {pairs.begin(), pairs.end()};
}

const settings_table<experiment>& experiment_table() {
  using namespace setting;
  using self = experiment;
  static const settings_table<self> table{
      text("study", &self::study, "The study to run."),
      // `read_model` reads it, since a sweep may supply it.
      settings_table<self>(
          {"model", type("string"), "The model to ask, as provider/model.", setting_kind::model}, nullptr,
          [](const self& parsed) {
            return parsed.model.provider.empty() ? json() : json(parsed.model.text());
          })
          .sweeps(),
      integer("seed", &self::seed, 0, exact_integer_max,
              "Chooses the people, and tells one set of answers from another.")
          .sweeps(),
      sampling_table().within(&self::sampling),
      text("language", &self::language, "The name or code of the language that the model is to write in."),
      number("significance", &self::significance, 0.0001, 0.5, "The level of every statistical test."),
      custom({"compare", list_of(type("array")), "Pairs of conditions to test against each other."},
             &self::compare, read_compare)
          .default_text("the paper's claims"),
      flag("cache", &self::cache, "Whether other runs' answers are reused."),
      flag("batch", &self::batch, "Whether calls go through the provider's batch API."),
      limits_table().within(&self::limits)};
  return table;
}

/// A dotted name means the same with or without quotes.
void read_sweep(const settings_reader& table, const std::string& path, json& into) {
  for (const auto& name : table.names()) {
    auto key = path + name;
    std::erase(key, '"');
    const auto& values = table.raw(name);
    if (values.is_object()) {
      read_sweep({values, table.key(name)}, key + '.', into);
      continue;
    }
    if (!values.is_array() || values.empty()) {
      table.refuse(name, "must be a list of the values to try, such as [2, 5].");
    }
    if (values.size() > sweep_points_max) {
      table.refuse(name, fmt::format("has more than {} values. Split the sweep: runs share their answers.",
                                     sweep_points_max));
    }
    if (std::ranges::any_of(
            values, [&](const json& value) { return std::count(values.begin(), values.end(), value) > 1; })) {
      table.refuse(name, "lists a value twice. Remove one.");
    }
    into[key] = values;
  }
}

/// In TOML, a line added at the end of a file lands in whichever table came last.
void refuse_misplaced(const settings_reader& table) {
  static const auto shared_settings = experiment_table().names();
  for (const auto& name : table.names()) {
    if (std::ranges::find(shared_settings, name) != shared_settings.end()) {
      table.refuse(name, fmt::format("is not a setting. Move {} above the file's first [table].", name));
    }
  }
}

text_by_name read_text_table(const settings_reader& table, const std::set<std::string>& except = {}) {
  refuse_misplaced(table);
  text_by_name texts;
  for (const auto& name : table.names()) {
    if (const auto text = except.contains(name) ? std::nullopt : table.text(name)) {
      texts[name] = *text;
    }
  }
  return texts;
}

/// A file that `[data]` itself names serves every set that does not name its own.
void read_data_sets(const settings_reader& data, experiment& into) {
  constexpr std::size_t name_bytes_max = 40;
  const settings_reader sets{data.raw("sets"), data.key("sets")};
  if (sets.names().size() > data_sets_max) {
    data.refuse("sets", fmt::format("has more than {} data sets. Split the experiment.", data_sets_max));
  }
  text_by_name shared_files;
  for (const auto& [name, path] : into.data) {
    shared_files[name] = name;
  }
  for (const auto& name : sets.names()) {
    if (name.empty() || name.size() > name_bytes_max || name.find_first_of("./\n\t") != std::string::npos ||
        printable(name) != name) {
      sets.refuse(name,
                  fmt::format("needs a name of at most {} bytes, with no dot or slash.", name_bytes_max));
    }
    const settings_reader table{sets.raw(name), sets.key(name)};
    auto& set = into.data_sets.emplace_back(
        data_set{name, shared_files, read_text_table({table.raw("columns"), table.key("columns")})});
    for (const auto& [file, path] : read_text_table(table, {"columns"})) {
      set.files[file] = fmt::format("sets.{}.{}", name, file);
      into.data[set.files[file]] = path;
    }
  }
}

/// The table `[data]`.
json data_values(const experiment& from) {
  auto values = json::object();
  for (const auto& set : from.data_sets) {
    values["sets"][set.name]["columns"] = set.columns;
  }
  for (const auto& [key, path] : from.data) {
    auto* place = &values;
    for (const auto part : key.starts_with("sets.") ? split(key, '.') : std::vector<std::string_view>{key}) {
      place = &(*place)[std::string{part}];
    }
    *place = path;
  }
  values["columns"] = from.columns;
  return values;
}

/// Moves a study's settings from the top level into its table. Tables go first, and are merged; a plain value
/// gives way to the one in the study's table. The order is part of some runs' fingerprints.
void move_top_level_settings(const settings_reader& top, const study_outline& study, json& study_settings) {
  for (const auto& row : study.settings) {
    if (row.top_level && !row.members.empty() && top.has(row.name)) {
      refuse_misplaced({top.raw(row.name), row.name});
      study_settings[row.name].update(top.raw(row.name));
    }
  }
  for (const auto& row : study.settings) {
    if (row.top_level && top.has(row.name) && !study_settings.contains(row.name)) {
      study_settings[row.name] = top.raw(row.name);
    }
  }
}

/// A role's `model` is moved to the study's setting for that role. The daemon refuses unknown roles.
void read_roles(const settings_reader& roles, const study_outline& study, experiment& into) {
  for (const auto& name : roles.names()) {
    const settings_reader role{roles.raw(name), roles.key(name), names_of(role_settings())};
    into.roles[name] = sampling_options::parse(role);
    const auto model = role.text("model");
    const auto row = std::ranges::find(study.settings, name, &setting_declaration::role);
    if (!model || name.empty() || row == study.settings.end()) {
      continue;
    }
    if (into.study_settings.contains(row->name)) {
      role.refuse("model", fmt::format("is also given as {}.{}. Remove one.", into.study, row->name));
    }
    into.study_settings[row->name] = *model;
  }
}

model_name read_model(const settings_reader& top, const json& sweep) {
  const auto& swept = first_of(member(sweep, "model"));
  const auto text =
      top.raw("model").is_null() && swept.is_string() ? swept.get<std::string>() : top.text("model");
  if (const auto name = model_name::parse(text.value_or(""))) {
    return *name;
  }
  top.refuse("model", fmt::format("{}. Give provider/model, as in model = \"openai/gpt-6-luna\".",
                                  text ? "names no provider" : "is missing"));
}

}  // namespace

std::optional<model_name> model_name::parse(std::string_view text) {
  const auto slash = text.find('/');
  if (slash == std::string_view::npos || slash == 0 || slash + 1 == text.size()) {
    return std::nullopt;
  }
  return model_name{std::string{text.substr(0, slash)}, std::string{text.substr(slash + 1)}};
}

run_limits run_limits::parse(const json& values) {
  run_limits limits;
  limits_table().read({values, ""}, limits);
  return limits;
}

json sampling_options::to_values() const {
  return sampling_table().write(*this);
}

sampling_options sampling_options::parse(const settings_reader& table) {
  sampling_options options;
  sampling_table().read(table, options);
  return options;
}

setting_declarations role_settings() {
  auto declarations = sampling_table().sweeps(false).declarations();
  declarations.insert(declarations.begin(), {"model", setting::type("string"),
                                             "The model that plays the role.", setting_kind::model});
  return declarations;
}

setting_declarations experiment::declarations() {
  return experiment_table().declarations();
}

experiment experiment::parse(const json& values, const std::vector<study_outline>& studies) {
  std::vector<std::string> study_names(studies.size());
  std::ranges::transform(studies, study_names.begin(), &study_outline::name);
  const auto name = settings_reader{values, ""}.choice("study", study_names);
  const auto& study = *std::ranges::find(studies, name.value_or(study_names.front()), &study_outline::name);

  auto known = experiment_table().names();
  // A study that embeds nothing ignores `embedding_model`, so one choice of models suits every experiment.
  known.insert(known.end(), {"data", "roles", "prompts", "sweep", "embedding_model", study.name});
  for (const auto& row : study.settings) {
    if (row.top_level && std::ranges::count(known, row.name) == 0) {
      known.push_back(row.name);
    }
  }
  const settings_reader top{values, "", known};
  if (!name) {
    top.refuse("study", fmt::format("is missing. Add study = \"{}\" as the first line.", study.name));
  }
  refuse_misplaced({top.raw(study.name), study.name});
  const settings_reader data{top.raw("data"), "data"};

  experiment parsed;
  parsed.data = read_text_table(data, {"columns", "sets"});
  read_data_sets(data, parsed);
  parsed.columns = read_text_table({data.raw("columns"), "data.columns"});
  parsed.prompts = read_text_table({top.raw("prompts"), "prompts"});
  read_sweep({top.raw("sweep"), "sweep"}, "", parsed.sweep);
  // A sweep needs a model, so `read_model` says if that is missing.
  const bool wants_model = study.asks_model_beside_answers && (top.has("model") || !parsed.sweep.empty());
  if (wants_model || !parsed.data.contains(study.answer_data)) {
    parsed.model = read_model(top, parsed.sweep);
  } else if (!parsed.sweep.empty()) {
    top.refuse("sweep", fmt::format("needs a model, and data.{} stands in for one. Remove either.",
                                    study.answer_data));
  }
  experiment_table().read(top, parsed);
  parsed.study_settings = top.raw(study.name);
  move_top_level_settings(top, study, parsed.study_settings);
  read_roles({top.raw("roles"), "roles"}, study, parsed);
  return parsed;
}

experiment experiment::on(const data_set& set) const {
  auto alone = *this;
  alone.data_sets.clear();
  alone.data.clear();
  for (const auto& [name, key] : set.files) {
    alone.data[name] = data.at(key);
  }
  for (const auto& [field, column] : set.columns) {
    alone.columns[field] = column;
  }
  return alone;
}

json experiment::to_values() const {
  auto values = experiment_table().write(*this);
  values.erase("max_calls");
  // Left out by default, so that an unfinished run of an earlier release keeps its fingerprint.
  if (significance == default_significance) {
    values.erase("significance");
  }
  for (const auto& [name, options] : roles) {
    values["roles"][name] = options.to_values();
  }
  values["data"] = data_values(*this);
  values[study] = study_settings;
  values["sweep"] = sweep;
  values["prompts"] = prompts;
  return values;
}

}  // namespace understudy::config
