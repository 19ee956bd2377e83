#pragma once

#include <map>

#include "core/local_name.hpp"
#include "core/settings.hpp"
#include "simulation/context.hpp"

// How any study scores one text against another.
namespace understudy::simulation {

/// The models that a study uses besides the experiment's own.
struct model_needs {
  /// The roles that it talks to, and the "provider/model" of each, or "" for the experiment's.
  std::map<std::string, std::string> roles;
  bool bertscore = false;
  /// If empty, the usual ones for the experiment's language.
  std::string bertscore_model;
  std::optional<std::size_t> bertscore_layer;
  bool sentiment = false;
  std::string sentiment_model;
  /// "provider/model", if it embeds.
  std::string embedding_model;
  /// Stands for the user's program, if one gives its marks. A run cannot go on with another.
  std::string command_digest;
  /// It calls `context::tune`.
  bool tunes = false;
  /// By their settings, models that will come as guests. Only the providers are known beforehand.
  std::map<std::string, std::string> runtime_models;
};

/// A local one, for that language.
std::string usual_embedding_model(std::string_view language);

/// The settings that every study's table has for its metrics.
struct scoring_settings {
  std::vector<std::string> metrics{"rouge-l"};
  /// Its flags say what the metrics need. A study may need more.
  model_needs models;

  static std::vector<std::string> setting_names();
  static std::vector<std::string> metric_names();
  /// Throws `setting_error`.
  static scoring_settings parse(const settings_reader& table, std::string_view language);

  /// Whether the metric costs no money.
  bool is_free(std::string_view metric) const {
    return metric != "cosine" || is_local_model(models.embedding_model);
  }

  /// Adds them to the study's resolved settings.
  void write(json& table) const;
};

/// The score of each text against the reference, by any of `metric_names`.
task<std::vector<double>> score_by(context& ctx, const scoring_settings& chosen, std::string metric,
                                   std::vector<std::string> texts, std::string reference);

}  // namespace understudy::simulation
