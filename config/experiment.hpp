#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/money.hpp"
#include "core/setting_declaration.hpp"
#include "core/settings.hpp"

namespace understudy::config {

/// "provider/model". The model's own name may hold further slashes.
struct model_name {
  std::string provider;
  std::string model;

  /// Returns nullopt unless both parts are there.
  static std::optional<model_name> parse(std::string_view text);
  /// "" if the experiment has no model.
  std::string text() const { return provider.empty() ? "" : provider + '/' + model; }
  bool is_local() const { return provider == "local"; }
  /// Ollama passes such a model's calls on to its own paid service.
  bool is_ollama_cloud() const { return model.ends_with(":cloud") || model.ends_with("-cloud"); }
};

/// The limits on a run's spending. They are the only settings that can change after it has started.
struct run_limits {
  std::optional<money> budget;
  std::optional<std::int64_t> calls_max;

  /// Reads `budget_usd` and `max_calls` from a table that may hold more.
  static run_limits parse(const json& values);
};

/// The request parameters for the experiment's model, or for a role's.
struct sampling_options {
  std::optional<std::int64_t> max_tokens;
  std::optional<double> temperature;
  std::string reasoning_effort;
  std::optional<double> top_p;
  /// A reply ends before the first of these texts.
  std::vector<std::string> stop;

  /// Ignores the table's other settings.
  static sampling_options parse(const settings_reader& table);
  /// Those that are set, as `parse` reads them.
  json to_values() const;
};

inline constexpr double default_significance = 0.05;

using text_by_name = std::map<std::string, std::string>;

/// One of several data sets, which a table `[data.sets.NAME]` names.
struct data_set {
  std::string name;
  /// By their names under `[data]`: its files' keys in `experiment::data`, which may be shared with others.
  text_by_name files;
  /// Its own, which add to the experiment's.
  text_by_name columns;
};

inline constexpr std::size_t data_sets_max = 32;

/// What parsing an experiment needs to know of a study.
struct study_outline {
  std::string name;
  setting_declarations settings;
  /// See `study_definition::answer_data`.
  std::string answer_data;
  bool asks_model_beside_answers = false;
};

/// The settings of a table `[roles.NAME]`.
setting_declarations role_settings();

/// The part of an experiment that all studies share.
struct experiment {
  std::string study;
  model_name model;
  run_limits limits;
  std::uint64_t seed = 1;
  /// The level of every test.
  double significance = default_significance;
  /// The pairs of conditions to test. Each side is a name or a table of fields.
  std::optional<std::vector<json>> compare;
  sampling_options sampling;
  std::map<std::string, sampling_options> roles;
  std::string language;
  bool cache = true;
  bool batch = false;
  /// The path of each data file, as the user wrote it. The daemon never opens these paths. A data set's
  /// file has a key such as "sets.Books.reviews".
  text_by_name data;
  text_by_name columns;
  std::vector<data_set> data_sets;
  /// The text of each template that replaces a built-in one.
  text_by_name prompts;
  /// The table named after the study, for the study to read.
  json study_settings;

  /// From the dotted name of a setting to the values that it takes in turn.
  json sweep = json::object();

  /// The top-level settings, without the tables.
  static setting_declarations declarations();

  /// A study's setting that stands at the top level or under `[roles.NAME]` is moved to `study_settings`.
  /// Throws `setting_error`.
  static experiment parse(const json& values, const std::vector<study_outline>& studies);

  /// The experiment as if it had that data set alone.
  experiment on(const data_set& set) const;

  /// Values that `parse` reads back, without the limits.
  json to_values() const;
};

}  // namespace understudy::config
