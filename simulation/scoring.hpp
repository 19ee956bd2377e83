#pragma once

#include <map>

#include "core/local_name.hpp"
#include "core/settings_table.hpp"
#include "simulation/context.hpp"

// How any study scores one text against another.
namespace understudy::simulation {

/// The models that a study uses besides the experiment's own.
struct model_needs {
  /// The roles that the study uses, and the "provider/model" of each, or "" for the experiment's.
  std::map<std::string, std::string> roles;
  bool bertscore = false;
  /// Empty for the default of the experiment's language.
  std::string bertscore_model;
  std::optional<std::size_t> bertscore_layer;
  bool sentiment = false;
  std::string sentiment_model;
  /// "provider/model", if it embeds.
  std::string embedding_model;
  /// Identifies the user's scoring command, if there is one. A run cannot resume with a different digest.
  std::string command_digest;
  /// Whether the study calls `context::tune`.
  bool tunes = false;
  /// Patterns of the models that are named during the run, by setting. Only their providers are known at
  /// first.
  std::map<std::string, std::string> runtime_models;
};

/// The default local embedding model for a language.
std::string default_embedding_model(std::string_view language);

/// The row `embedding_model` of a study's table. The study fills in `default_embedding_model` if it needs
/// one.
template <class Settings>
settings_table<Settings> embedding_model_setting(std::string Settings::* field, const char* help) {
  return setting::text("embedding_model", field, help)
      .kind(setting_kind::model)
      .top_level()
      .default_text("by language");
}

/// The text metrics that a study reports, and the models that compute them.
struct scoring_settings {
  std::vector<std::string> metrics{"rouge-l"};
  /// Its flags say what the metrics need. A study may need more.
  model_needs models;

  static const settings_table<scoring_settings>& table();
  static std::vector<std::string> metric_names();
  /// Derives `models` from `metrics`. Call it after the table has been read.
  void complete(std::string_view language);

  /// Whether the metric costs no money.
  bool is_free(std::string_view metric) const {
    return metric != "cosine" || is_local_model(models.embedding_model);
  }
};

/// The score of each text against the reference, by any of `metric_names`.
task<std::vector<double>> score_by(context& ctx, const scoring_settings& settings, std::string metric,
                                   std::vector<std::string> texts, std::string reference);

}  // namespace understudy::simulation
