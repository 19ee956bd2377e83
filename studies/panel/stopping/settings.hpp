#pragma once

#include <optional>
#include <string>

#include "simulation/survey/settings.hpp"

namespace understudy::panel {

/// The table `[panel.stopping]`, which docs/panel-stopping.md describes.
struct stop_settings {
  static constexpr const char* name = "stopping";

  std::string question;
  /// "" for the question's usual one.
  std::string measure;
  std::optional<double> margin;
  bool seeks_leader = false;
  /// "highest", "lowest", or "" for what suits the measure.
  std::string best;
  std::size_t min_size = 50;
  double growth = 1.2;

  static setting_declaration declaration();
  /// Nothing if the panel has no such table. Throws `setting_error`, also for a setup that cannot stop.
  static std::optional<stop_settings> parse(const simulation::study_setup& setup,
                                            const std::vector<survey::question>& questions);
  /// With its defaults.
  json resolved() const;

  /// Throws a `setting_error` that starts with the setting's path.
  [[noreturn]] static void refuse(std::string_view setting, std::string_view problem);
};

}  // namespace understudy::panel
