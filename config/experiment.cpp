#include "config/experiment.hpp"

#include <algorithm>

#include "config/model_rules.hpp"
#include "config/sweep.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

constexpr std::int64_t exact_integer_max = std::int64_t{1} << 53;

const std::vector<std::string> shared_settings{"study",       "model",    "budget_usd", "max_calls",
                                               "seed",        "language", "max_tokens", "reasoning_effort",
                                               "temperature", "cache",    "batch",      "significance",
                                               "top_p",       "stop"};

/// These belong in the study's table, and may also stand beside `model`.
const std::vector<std::string> scoring_models{"bertscore_model", "bertscore_layer", "embedding_model",
                                              "sentiment_model"};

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
  for (const auto& name : table.names()) {
    if (std::ranges::find(shared_settings, name) != shared_settings.end()) {
      table.refuse(name, fmt::format("is not a setting. Move {} above the file's first [table].", name));
    }
  }
}

text_by_name read_texts(const settings_reader& table, std::string_view except = {}) {
  refuse_misplaced(table);
  text_by_name texts;
  for (const auto& name : table.names()) {
    if (const auto text = name == except ? std::nullopt : table.text(name)) {
      texts[name] = *text;
    }
  }
  return texts;
}

/// A role's model belongs in the study's table, under the role's name, and may also stand with its settings.
void read_roles(const settings_reader& roles, experiment& into) {
  for (const auto& name : roles.names()) {
    const settings_reader own{roles.raw(name),
                              roles.key(name),
                              {"model", "max_tokens", "temperature", "reasoning_effort", "top_p", "stop"}};
    into.roles[name] = sampling_options::parse(own);
    if (const auto model = own.text("model")) {
      if (into.study_settings.contains(name)) {
        own.refuse("model", fmt::format("is also given as {}.{}. Remove one.", into.study, name));
      }
      into.study_settings[name] = *model;
    }
  }
}

/// Unlike other texts, these may be white space alone.
std::vector<std::string> read_stop(const settings_reader& table) {
  // OpenAI's limit.
  constexpr std::size_t texts_max = 4;
  const auto& stop = table.raw("stop");
  if (stop.is_object() || stop.size() > texts_max ||
      !std::ranges::all_of(stop, [](const json& text) { return text.is_string() && text != json(""); })) {
    table.refuse("stop", fmt::format(R"(must be up to {} texts, such as ["\n", "END"].)", texts_max));
  }
  return {stop.begin(), stop.end()};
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
  const settings_reader table{values, ""};
  const auto usd = table.number("budget_usd", 0, money::usd_max);
  return {usd ? std::optional{money::from_usd(*usd)} : std::nullopt,
          table.integer("max_calls", 0, exact_integer_max)};
}

sampling_options sampling_options::parse(const settings_reader& table) {
  return {table.integer("max_tokens", 1, 1'000'000), table.number("temperature", 0, 2),
          table.choice("reasoning_effort", reasoning_efforts()).value_or(""), table.number("top_p", 0, 1),
          read_stop(table)};
}

void sampling_options::write(json& table) const {
  if (max_tokens) {
    table["max_tokens"] = *max_tokens;
  }
  if (temperature) {
    table["temperature"] = *temperature;
  }
  if (!reasoning_effort.empty()) {
    table["reasoning_effort"] = reasoning_effort;
  }
  if (top_p) {
    table["top_p"] = *top_p;
  }
  if (!stop.empty()) {
    table["stop"] = stop;
  }
}

experiment experiment::parse(const json& values, const std::vector<std::string>& studies) {
  const auto study = settings_reader{values, ""}.choice("study", studies);
  auto known = shared_settings;
  known.insert(known.end(), {"data", "roles", "prompts", "sweep", study.value_or(studies.front())});
  known.insert(known.end(), scoring_models.begin(), scoring_models.end());
  // An evolution may ask a panel, whose table then moves into its own.
  const auto* const guest_table = study == "evolve" && values.contains("panel") ? "panel" : nullptr;
  if (guest_table != nullptr) {
    known.emplace_back(guest_table);
  }
  const settings_reader top{values, "", known};
  if (!study) {
    top.refuse("study", fmt::format("is missing. Add study = \"{}\" as the first line.", studies.front()));
  }
  refuse_misplaced({top.raw(*study), *study});
  const settings_reader data{top.raw("data"), "data"};

  experiment parsed;
  parsed.study = *study;
  parsed.data = read_texts(data, "columns");
  parsed.columns = read_texts({data.raw("columns"), "data.columns"});
  parsed.prompts = read_texts({top.raw("prompts"), "prompts"});
  read_sweep({top.raw("sweep"), "sweep"}, "", parsed.sweep);
  parsed.model = read_model(top, parsed.sweep);
  parsed.limits = run_limits::parse(values);
  parsed.seed = top.integer("seed", 0, exact_integer_max).value_or(parsed.seed);
  parsed.significance = top.number("significance", 0.0001, 0.5).value_or(parsed.significance);
  parsed.sampling = sampling_options::parse(top);
  parsed.language = top.text("language").value_or("");
  parsed.cache = top.flag("cache").value_or(true);
  parsed.batch = top.flag("batch").value_or(false);
  parsed.study_settings = top.raw(*study);
  if (guest_table != nullptr) {
    refuse_misplaced({top.raw(guest_table), guest_table});
    parsed.study_settings[guest_table].update(top.raw(guest_table));
  }
  for (const auto& name : scoring_models) {
    if (!top.raw(name).is_null() && !parsed.study_settings.contains(name)) {
      parsed.study_settings[name] = top.raw(name);
    }
  }
  read_roles({top.raw("roles"), "roles"}, parsed);
  return parsed;
}

json experiment::to_values() const {
  json values{{"study", study}, {"model", model.text()}, {"seed", seed}};
  sampling.write(values);
  if (!language.empty()) {
    values["language"] = language;
  }
  // Left out by default, so that an unfinished run of an earlier release is still known for the same one.
  if (significance != usual_significance) {
    values["significance"] = significance;
  }
  values["cache"] = cache;
  values["batch"] = batch;
  for (const auto& [name, own] : roles) {
    own.write(values["roles"][name] = json::object());
  }
  values["data"] = data;
  values["data"]["columns"] = columns;
  values[study] = study_settings;
  values["sweep"] = sweep;
  values["prompts"] = prompts;
  return values;
}

}  // namespace understudy::config
