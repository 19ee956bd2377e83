#pragma once

#include "studies/persona/settings.hpp"
#include "studies/persona/speaker.hpp"

namespace understudy::persona {

/// One speaker in one arm. It owns all that it refers to.
struct stand_in {
  std::shared_ptr<const study_settings> chosen;
  std::shared_ptr<const simulation::prompt_set> prompts;
  std::shared_ptr<const speaker> who;
  arm method = arm::base;
  /// A tuned arm without one has failed to be tuned.
  std::optional<runtime_model> model;

  /// Its id starts with the speaker and the arm, and it is of the arm's condition.
  simulation::unit unit(std::string_view rest, std::function<task<>(simulation::context&)> body) const;
  /// A row's `speaker` and `method`.
  json fields() const { return {{"speaker", who->id}, {"method", arm_names[method]}}; }

  /// A request with the arm's model and system message, at temperature 0. Fails the unit if it lacks what
  /// those need. A template of the user's own gets the speaker's traits only where they are not what is
  /// scored.
  chat_request begin(simulation::context& ctx, bool may_know_traits = false) const;

  /// A part of the split as chat fine-tuning rows. A dialogue ends with the speaker's last line.
  std::vector<json> training_rows(simulation::context& ctx, split_part part) const;
};

/// A reply that says something besides its thought. It is repaired, or fails the unit, as with `ask`.
task<chat_reply> ask_aloud(simulation::context& ctx, chat_request request, draw label);

}  // namespace understudy::persona
