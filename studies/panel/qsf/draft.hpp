#pragma once

#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "studies/panel/qsf/audience.hpp"
#include "studies/panel/qsf/questions.hpp"

// The questionnaire as far as the survey flow has been followed.

namespace understudy::panel::qsf {

/// Which Qualtrics question something comes from.
struct origin {
  /// Such as "QID7".
  std::string question;
  std::string tag;
  /// Such as "2_" in the second turn of a loop, or "".
  std::string loop;

  bool operator==(const origin&) const = default;
};

struct drafted_question : converted_question {
  origin source;
  std::string id;
  std::string text;
  audience asked;
  json screen_out;
  int page = 0;
  /// Logic or piped text refers to it, so it must stay where it is.
  bool is_referred_to = false;

  /// The id of a grid's row.
  std::string id_of(const choice& grid_row) const;
  /// A generous estimate for its answer.
  std::size_t reply_tokens() const;
};

struct import_note {
  /// A question's tag, or a part of the survey.
  std::string place;
  std::string text;

  bool operator==(const import_note&) const = default;
};

class draft {
public:
  std::list<drafted_question> questions;
  std::vector<std::shared_ptr<const variable>> arms;
  std::vector<import_note> notes;

  void note(const std::string& place, const std::string& text);
  /// `wanted`, with a number after it if it or one of its rows is taken.
  std::string new_id(const std::string& wanted, const std::vector<choice>& rows = {});
  void break_page();

  /// Gives it an id and a page. If the same question was put to other respondents earlier, as in another arm,
  /// the two become one here, so that their answers are counted together.
  void add(drafted_question question);
  /// Names the questions that `add` has thus moved behind others.
  void note_changes_of_order();

private:
  std::set<std::string> ids_{"concept"};
  /// Each id and its respondents, in the order of the survey flow.
  std::vector<std::pair<std::string, audience>> flow_order_;
  int page_ = 0;
  std::size_t count_ = 0;
};

}  // namespace understudy::panel::qsf
