#pragma once

#include <span>
#include <string>
#include <vector>

#include "simulation/prompts.hpp"
#include "simulation/survey/shown_question.hpp"

namespace understudy::survey {

/// The questions of one call, as one respondent sees them. It writes the prompt and reads the reply.
class shown_page {
public:
  /// `concepts` are the options of a question that is across them. The questions must outlive the page.
  shown_page(std::vector<posed_question> questions, const std::vector<stimulus>& concepts,
             const display_order& order);

  struct page_prompt {
    std::string text;
    /// Later calls repeat this much of it. The rest only says what form the reply is to have.
    std::size_t remembered_bytes = 0;
    /// It outlines the JSON to reply with. A user's template may not.
    bool has_json_form = false;
  };

  /// Opens with `concept_text`, if any. A question in words lists the concepts only if `lists_concepts`.
  page_prompt prompt(const simulation::prompt_set& prompts, std::string_view concept_text,
                     bool lists_concepts) const;
  /// Price questions are forgotten, so that no price anchors a later answer.
  bool is_forgotten() const;
  /// Adds to the request's last message the pictures of the concepts that `prompt` lists as options.
  void show_pictures(chat_request& request, const std::vector<stimulus>& concepts, bool lists_concepts) const;
  /// The first question's options as a template lists them, each with its `number` and `option`.
  json listed_options() const { return items_.front().template_values(false).at("options"); }
  /// Whether a reply could be misread if the schema is not sent.
  bool needs_schema() const;
  /// Empty if the reply is to be in words.
  std::string schema() const;

  /// Keeps each valid answer in the reply. Returns what is wrong with the others, as sentences for the
  /// model; or "".
  std::string read(const chat_reply& reply);
  /// Answers every question, for a dry run.
  void fill_in(const chat_reply& placeholder_reply);
  /// A row for each question, in the order in which they were given. One with no valid answer has a null one.
  std::vector<response> rows() const;
  /// The rows' answers as the respondent's turn in the conversation, or "" if there are none. It is plain
  /// text, because a model that sees its own JSON keeps writing JSON. Price questions are left out.
  std::string transcript(std::span<const response> answers) const;

private:
  page_prompt lone_prompt(const simulation::prompt_set& prompts, std::string_view concept_text,
                          bool lists_concepts) const;
  json page_schema() const;

  /// In the order shown.
  std::vector<shown_question> items_;
  placeholder placeholder_kind_ = placeholder::no;
};

}  // namespace understudy::survey
