#pragma once

#include <map>
#include <string>
#include <vector>

#include "studies/panel/qsf/document.hpp"
#include "studies/panel/qsf/logic.hpp"

namespace understudy::panel::qsf {

/// Drafts the questions of blocks, with their loops, descriptive text, display logic and skip logic.
class block_reader {
public:
  block_reader(const document& survey, draft& drafted, logic_reader& logic)
      : survey_{survey}, draft_{drafted}, logic_{logic} {}

  /// `inherited` is noted for each of its questions.
  void read(const json& block, const audience& reaching, const losses& inherited);
  /// With `screen_out` where the last page decides it, and otherwise with `when` on all that follows.
  void end_survey(const audience& leaving);
  /// Names the descriptive text that no question follows.
  void finish();

  /// Counts towards the limit on a flow's length. Throws `input_error`.
  void count_step();
  std::string tag_of(const std::string& question) const;

private:
  /// Descriptive text that waits for the next question.
  struct passage {
    std::string tag;
    std::string text;
    audience due;
    audience yet_to_read;
  };
  struct loop_turn {
    std::string prefix;
    audience taking;
    /// By their piped text codes.
    std::map<std::string, std::string> fields;
  };
  /// Those who have skipped, by their destination.
  using skips = std::map<std::string, audience>;

  std::vector<loop_turn> turns_of(const json& block);
  void read_turn(const json& block, const loop_turn& turn, const losses& inherited);
  void read_question(const json& element, const loop_turn& turn, skips& skipping, losses& lost);
  void read_skips(const json& element, audience shown, skips& skipping, losses& lost);
  void carry_choices_forward(json& question, losses& lost) const;
  std::vector<std::pair<audience, json>> with_fields_piped(const json& question, const audience& shown);
  void add_question(const origin& source, const json& question, const audience& shown, losses& lost);
  std::vector<std::pair<audience, std::string>> take_passages(const audience& shown);
  bool screen_out(const alternative& leaving);

  const document& survey_;
  draft& draft_;
  logic_reader& logic_;
  std::vector<passage> passages_;
  /// Those whose survey has not ended, or has only by a `screen_out`.
  audience remaining_ = everybody();
  /// By a question's id.
  std::map<std::string, audience> screened_out_;
  std::size_t steps_ = 0;
};

}  // namespace understudy::panel::qsf
