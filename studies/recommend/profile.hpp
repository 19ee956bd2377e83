#pragma once

#include "simulation/prompts.hpp"
#include "studies/recommend/inputs.hpp"
#include "studies/recommend/settings.hpp"

namespace understudy::recommend {

inline constexpr std::string_view profiles_file = "profiles.jsonl";

/// A user's tastes as the three lists of the PURE method, or what one review adds to them.
struct profile {
  std::vector<std::string> likes;
  std::vector<std::string> dislikes;
  std::vector<std::string> features;

  /// The text for prompts and embeddings. Empty if the lists are.
  std::string text() const;
  bool operator==(const profile&) const = default;
};

/// A user's profile after each of their events.
struct profile_history {
  std::vector<profile> versions;
  /// One for each version, if a method searches profiles. An empty version has an empty vector.
  std::vector<embedding> vectors;
  /// How many reviews the model gave nothing usable for.
  std::size_t gaps = 0;
};

UNDERSTUDY_JSON_MEMBERS(profile, likes, dislikes, features)
UNDERSTUDY_JSON_MEMBERS(profile_history, versions, vectors, gaps)

inline std::string profile_unit(const std::string& user) {
  return user + "/profile";
}

/// The body of `profile_unit`. Each version is checkpointed and gets a row, and the result is the
/// `profile_history`. An unusable reply leaves the profile as it was. If all replies are unusable, the unit
/// fails.
task<> build_profile(simulation::context& ctx, const study_settings& settings,
                     const simulation::prompt_set& prompts, std::string user);

/// Nothing unless the user's profile unit has built them.
std::optional<profile_history> load_profiles(simulation::context& ctx, const std::string& user);

}  // namespace understudy::recommend
