#pragma once

#include "studies/persona/settings.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

/// Builds the units, requests and training rows for one speaker in one arm. Copies share ownership.
struct speaker_arm {
  std::shared_ptr<const study_settings> settings;
  std::shared_ptr<const simulation::prompt_set> prompts;
  std::shared_ptr<const speaker> person;
  arm method = arm::base;
  /// Absent for an untuned arm, or if tuning failed.
  std::optional<runtime_model> model;

  /// A unit of the arm's condition, with the id "SPEAKER/ARM/rest".
  simulation::unit unit(std::string_view rest, std::function<task<>(simulation::context&)> body) const;
  std::string arm_name() const { return std::string{arm_names[method]}; }

  /// `annotated` gives a dialogue with its thoughts. Pass `may_know_traits` only if the traits are not being
  /// scored.
  std::string system_prompt(const std::function<dialogue(const std::string& id)>& annotated,
                            bool may_know_traits) const;

  /// A request with the arm's model and system message, at temperature 0. Fails the unit if the tuning that
  /// it needs has failed.
  chat_request opening_request(simulation::context& ctx, bool may_know_traits = false) const;

  /// The lines as messages, for both training and testing. Each of the speaker's lines follows a user
  /// message, as chat templates need: if the partner said nothing, the opener or an ellipsis.
  std::vector<message> as_messages(std::span<const line> lines) const;

  /// A part of the split as chat fine-tuning rows. A dialogue ends with the speaker's last line. The arm
  /// `thinking` skips one that has no thoughts, and fails the unit if that leaves nothing to train on.
  std::vector<json> training_rows(simulation::context& ctx, split_part part) const;
};

/// Like `simulation::ask`, but a reply that holds only a thought counts as a mistake.
task<chat_reply> ask_for_speech(simulation::context& ctx, chat_request request, draw label);

}  // namespace understudy::persona
