#pragma once

#include <filesystem>

#include "core/expected.hpp"
#include "core/settings.hpp"

namespace understudy::evolve {

/// The user's own program as a metric. It reads one JSON object, and prints a score from 0 to 1, or an object
/// with `score` and `feedback`.
class scoring_command {
public:
  /// Nothing if the table has no `command`. Throws `setting_error`.
  static std::optional<scoring_command> parse(const settings_reader& table);
  void write(json& table) const;

  /// Stands for its words, the files that they name, and the source files nearby that those scripts name.
  const std::string& digest() const { return digest_; }

  /// Gives `score` and `feedback`, or what went wrong. It blocks.
  expected<json, std::string> score(const json& attempt) const;

private:
  std::vector<std::string> words_;
  std::filesystem::path folder_;
  double timeout_s_ = 30;
  std::string digest_;
};

}  // namespace understudy::evolve
