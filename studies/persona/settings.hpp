#pragma once

#include "core/names.hpp"
#include "simulation/study.hpp"

namespace understudy::persona {

/// A way to imitate a speaker: no adaptation, tuning without or with thoughts, or examples in the prompt.
enum class arm { base, plain, thinking, prompted };
inline constexpr enum_names<arm, 4> arm_names{{"base", "plain", "thinking", "prompted"}};

enum class step { annotate, export_files, tune, replies, questionnaire, rating_sheets };
inline constexpr enum_names<step, 6> step_names{
    {"annotate", "export", "tune", "replies", "questionnaire", "rating-sheets"}};

/// What becomes of a thought that the judge finds fault with.
enum class poor_thought_action { rewrite, drop, keep };
inline constexpr enum_names<poor_thought_action, 3> poor_thought_action_names{{"rewrite", "drop", "keep"}};

constexpr bool is_tuned(arm method) {
  return method == arm::plain || method == arm::thinking;
}

/// The `[persona]` table. docs/persona.md describes each setting.
struct study_settings {
  /// If no ids are listed, `speaker_count` speakers are drawn.
  std::vector<std::string> speaker_ids;
  std::size_t speaker_count = 20;
  std::size_t dialogues_min = 190;
  std::optional<std::size_t> dialogues_max;
  std::optional<std::size_t> replies_max;
  std::pair<double, double> trait_scale{1, 7};
  std::set<arm> arms;
  std::set<step> steps;
  /// Models that were tuned elsewhere.
  std::map<arm, std::string> models;
  std::string annotator;
  /// The judges of the blind test and of the thoughts. Empty for none.
  std::string judge;
  std::string thought_judge;
  poor_thought_action poor_thoughts = poor_thought_action::rewrite;
  /// The shipped questionnaire that is used unless `[data]` has one.
  std::string questionnaire = "ipip-50";
  std::size_t examples = 2;
  simulation::scoring_settings scoring{.metrics = {"bertscore", "rouge-1", "rouge-2", "rouge-l"}};
  std::int64_t epochs = 3;
  /// The settings that are passed on to the trainer.
  json trainer{{"learning_rates", {5e-5, 1e-4, 2e-4}},
               {"lora_rank", 64},
               {"lora_alpha", 64},
               {"validation_replies", 100}};

  static setting_declarations declarations();
  /// Throws `setting_error`.
  static study_settings parse(const simulation::study_setup& setup);

  simulation::model_needs needs() const;
  bool has(step part) const { return steps.contains(part); }
  bool evaluates() const {
    return has(step::replies) || has(step::questionnaire) || has(step::rating_sheets);
  }
  /// Whether this run has to tune that arm's models.
  bool tunes(arm method) const {
    return has(step::tune) && is_tuned(method) && arms.contains(method) && !models.contains(method);
  }
  /// The arms that get training files: the tuned ones among `arms`, or else both.
  std::vector<arm> exported() const;
  bool annotates_all() const;
  bool annotates_examples() const { return evaluates() && arms.contains(arm::prompted) && examples > 0; }
  bool annotates() const { return annotates_all() || annotates_examples(); }
  /// The model that `models` names for a speaker's arm, given the experiment's model.
  std::optional<runtime_model> named_model(arm method, const std::string& speaker_id,
                                           std::string_view base) const;
};

void to_json(json& out, const study_settings& settings);

}  // namespace understudy::persona
