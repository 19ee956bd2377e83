#pragma once

#include "studies/persona/stand_in.hpp"

namespace understudy::persona {

inline constexpr std::string_view models_file = "models.jsonl";

/// All of a run's steps for all of its speakers. The import counts the very units that the run performs.
class production {
public:
  production(std::shared_ptr<const study_settings> chosen,
             std::shared_ptr<const simulation::study_setup> given, const std::vector<speaker>& speakers);

  std::int64_t count_units() const;
  /// What it exports besides the results.
  std::vector<std::string> files() const;
  task<> run(simulation::context& ctx) const;

private:
  std::vector<stand_in> players(const std::vector<arm>& methods) const;
  std::vector<stand_in> players() const { return players({chosen_->arms.begin(), chosen_->arms.end()}); }
  std::vector<simulation::unit> annotations() const;
  /// The exports, and the taking in of ratings.
  std::vector<simulation::unit> paperwork() const;
  std::vector<simulation::unit> evaluations(const stand_in& prompt_builder) const;
  task<ack> perform(simulation::context& ctx, stand_in prompt_builder) const;

  std::shared_ptr<const study_settings> chosen_;
  std::shared_ptr<const simulation::study_setup> given_;
  std::shared_ptr<const simulation::prompt_set> prompts_;
  std::vector<std::shared_ptr<const speaker>> speakers_;
};

}  // namespace understudy::persona
