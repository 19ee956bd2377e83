#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/expected.hpp"
#include "core/settings_table.hpp"

namespace understudy::evolve {

/// The user's own program as a metric. It reads one JSON object, and prints a score from 0 to 1, or an object
/// with `score` and `feedback`.
class scoring_command {
public:
  static const settings_table<scoring_command>& table();
  /// Returns nullopt if `values` has no `command`. Throws `setting_error`.
  static std::optional<scoring_command> parse(const settings_reader& values);

  /// A hash of the command line, the files that it names, and the nearby source files that those name.
  const std::string& digest() const { return digest_; }

  /// Returns `score` and `feedback`, or what went wrong. It blocks.
  expected<json, std::string> score(const json& attempt) const;

private:
  std::vector<std::string> words_;
  std::string folder_ = "/";
  double timeout_s_ = 30;
  std::string digest_;
};

}  // namespace understudy::evolve
