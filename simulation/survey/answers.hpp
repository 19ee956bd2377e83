#pragma once

#include <span>

#include "core/chat.hpp"
#include "core/expected.hpp"
#include "simulation/survey/question.hpp"

// Reading a respondent's reply.
namespace understudy::survey {

/// What a reply says, as far as the question asks for it.
struct answer {
  /// Stars, a point of a scale, or a number.
  std::optional<double> number;
  /// Places among the options as they were shown.
  std::vector<std::size_t> chosen;
  std::string words;
};

/// What a reply calls each of the options as shown, or each point of a scale. Options get letters if any
/// starts with a figure, which a number could be mistaken for.
std::vector<std::string> labels_for(const question& asked, std::span<const std::string> options);

/// "letter" or "number".
std::string_view label_kind(const std::vector<std::string>& labels);

/// The JSON Schema that a reply is asked to follow, and its outline for the prompt.
struct reply_form {
  std::string schema;
  std::string outline;
};

/// Both are empty for an answer in words.
const reply_form& form_for(const question& asked, const std::vector<std::string>& labels);

/// The reply may follow that schema, be only the value, or be a review that opens with its stars. If it is no
/// valid answer, gives its mistake as a sentence for the model.
expected<answer, std::string> read_answer(const question& asked, std::span<const std::string> options,
                                          const chat_reply& reply);

/// A real person's answer as a survey tool writes it: a scale's label, or a number that words may follow.
std::optional<double> number_in_cell(const question& asked, std::string_view cell);

/// What is wrong with it, as a sentence; or "". Unless `is_whole`, it may lie between two points.
std::optional<std::string> mistake_in_number(const question& asked, std::optional<double> number,
                                             bool is_whole);

}  // namespace understudy::survey
