#pragma once

#include "simulation/prompts.hpp"
#include "studies/recommend/inputs.hpp"
#include "studies/recommend/settings.hpp"

namespace understudy::recommend {

inline constexpr std::string_view profiles_file = "profiles.jsonl";

/// PURE's three lists. It is also what is extracted from one review.
struct profile {
  std::vector<std::string> likes;
  std::vector<std::string> dislikes;
  std::vector<std::string> features;

  /// As it is shown and embedded. Empty if the lists are.
  std::string text() const;
  bool operator==(const profile&) const = default;
};

/// A shopper's profile after each of their events.
struct profile_history {
  std::vector<profile> versions;
  /// As many, if they are searched. An empty version has an empty one.
  std::vector<embedding> vectors;
  /// How many reviews the model gave nothing usable for.
  std::size_t gaps = 0;
};

UNDERSTUDY_JSON_MEMBERS(profile, likes, dislikes, features)
UNDERSTUDY_JSON_MEMBERS(profile_history, versions, vectors, gaps)

inline std::string profile_unit(const std::string& user) {
  return user + "/profile";
}

/// The body of `profile_unit`. Each version is checkpointed and gets a row, and it concludes with them all.
/// Where a reply is unusable the profile keeps what it had; if all are, the unit fails.
task<> build_profile(simulation::context& ctx, const study_settings& chosen,
                     const simulation::prompt_set& prompts, std::string user);

/// Nothing unless it has been built.
std::optional<profile_history> load_profiles(simulation::context& ctx, const std::string& user);

}  // namespace understudy::recommend
