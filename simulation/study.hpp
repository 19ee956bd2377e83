#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/setting_declaration.hpp"
#include "datasets/table.hpp"
#include "report/result_schema.hpp"
#include "report/study_report.hpp"
#include "simulation/context.hpp"
#include "simulation/prompts.hpp"
#include "simulation/scoring.hpp"

namespace understudy::simulation {

/// The user's files, by their names under `[data]`.
using data_files = std::map<std::string, datasets::data_file>;
using input_source = std::function<json(std::string_view name)>;
using input_sink = std::function<void(std::string_view name, const json& value)>;

struct imported_experiment {
  /// The experiment file, as TOML.
  std::string text;
  /// Each names something that was not carried over, and where it was.
  std::vector<std::string> notes;
};

/// A study with its settings read and checked. Shared among threads, and never changed.
class study : public std::enable_shared_from_this<study> {
public:
  virtual ~study() = default;

  /// Its table of settings, with every default filled in.
  virtual json resolved_settings() const = 0;
  virtual model_needs needs() const { return {}; }
  /// Reads the user's files and stores all that the run will need of them. Throws `input_error`.
  virtual report::result_schema import(const data_files& files, const input_sink& store) const = 0;
  /// Its number of units, given the schema that another point of a sweep imported.
  virtual std::int64_t units_on(const report::result_schema& imported) const { return imported.units; }
  /// The run's main unit.
  virtual task<> run(context& ctx) const = 0;

protected:
  /// The study itself or one of its members, as a pointer that keeps the study alive. Units hold these.
  template <class Part>
  std::shared_ptr<const Part> shared(const Part* part) const {
    return {shared_from_this(), part};
  }
};

/// The parts of an experiment that a study is constructed from.
struct study_setup {
  /// The table named after the study.
  json settings;
  std::uint64_t seed = 0;
  datasets::column_map columns;
  prompt_set prompts;
  std::string language;
  /// Its settings that a sweep varies, and all their values, so that one import can serve every point.
  json swept;
  /// The experiment's "provider/model".
  std::string model;
  /// The `max_tokens` of each role, and under "" the experiment's.
  std::map<std::string, std::int64_t> caps;
  /// The names that `[data]` has.
  std::set<std::string> files;
  /// The level of the run's tests.
  double significance = 0.05;
};

/// For `study_definition::make`.
template <class Study>
std::shared_ptr<const study> make(study_setup setup) {
  return std::make_shared<Study>(std::move(setup));
}

/// Read access to a stored run, finished or not.
struct stored_run {
  /// Resolved, and at the first point of its sweep.
  json experiment;
  input_source input;
  /// One unit's rows in one of the run's files. The file "" is the results.
  std::function<std::vector<json>(std::string_view unit, std::string_view file)> rows;
  /// Computes summary.json.
  std::function<json()> summary;
};

/// What the rest of the program needs to know of a study.
struct study_definition {
  std::string name;
  /// Raise it when a change alters the calls that an unfinished run would make.
  int revision = 0;
  std::int64_t default_max_tokens = 0;
  std::vector<std::string> required_data;
  std::vector<std::string> optional_data;
  /// The data names that may be folders: see `datasets::for_each_file`.
  std::vector<std::string> folder_data;
  /// The data name, if any, whose file holds answers that can be analysed without a model.
  std::string answer_data;
  /// Whether a model that is named beside `answer_data` is still asked. If not, it is ignored.
  bool asks_model_beside_answers = false;
  /// The layouts of its data files, whose fields `[data.columns]` may name.
  std::vector<const datasets::table_layout*> layouts;
  /// From its `settings_table`. They also give its roles, and the settings that a sweep can vary.
  setting_declarations settings;
  /// If false, not even the model can be swept.
  bool can_sweep = true;
  /// Whether it takes `[data.sets]`. Its report must then read rows alone, and no input or unit by name.
  bool takes_data_sets = false;
  prompt_variables prompts;
  /// The files in its folder prompts/.
  resource_map own_templates;
  /// Throws `setting_error`.
  std::shared_ptr<const study> (*make)(study_setup) = nullptr;
  /// Detects the language from its settings, for an experiment that names none. Returns "" if it cannot tell.
  std::string (*language_in)(const json& settings) = nullptr;
  /// The character file of the run's character, or of the named person. Throws `input_error`.
  json (*character_file_of)(const stored_run& run, const std::string& person) = nullptr;
  /// Makes an experiment of this study from another tool's file. Throws `input_error`.
  imported_experiment (*import_file)(const datasets::data_file& file) = nullptr;
  /// Whether its export has the character file.
  bool exports_character = false;
  report::study_report report;
  /// Forms of the study that have other settings, data or templates.
  std::vector<study_definition> variants;
  /// For a variant: the settings that select it, and their values.
  json selected_by = json::object();
};

}  // namespace understudy::simulation
