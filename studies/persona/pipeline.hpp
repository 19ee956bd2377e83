#pragma once

#include "studies/persona/speaker_arm.hpp"

namespace understudy::persona {

/// Lists and runs the units of every step, for all speakers. The import uses the same lists to count units.
class pipeline {
public:
  pipeline(std::shared_ptr<const study_settings> settings,
           std::shared_ptr<const simulation::study_setup> setup, const std::vector<speaker>& speakers);

  std::int64_t count_units() const;
  /// The files that the run exports besides the results.
  std::vector<std::string> files() const;
  task<> run(simulation::context& ctx) const;

private:
  std::vector<speaker_arm> speaker_arms(const std::vector<arm>& methods) const;
  std::vector<speaker_arm> speaker_arms() const {
    return speaker_arms({settings_->arms.begin(), settings_->arms.end()});
  }
  std::vector<simulation::unit> annotations() const;
  /// The units that write the training files and copy the ratings.
  std::vector<simulation::unit> file_units() const;
  std::vector<simulation::unit> evaluations(const speaker_arm& subject) const;
  task<ack> tune_and_evaluate(simulation::context& ctx, speaker_arm subject) const;

  std::shared_ptr<const study_settings> settings_;
  std::shared_ptr<const simulation::study_setup> setup_;
  std::shared_ptr<const simulation::prompt_set> prompts_;
  std::vector<std::shared_ptr<const speaker>> speakers_;
};

}  // namespace understudy::persona
