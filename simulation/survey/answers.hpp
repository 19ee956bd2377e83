#pragma once

#include <span>

#include "core/chat.hpp"
#include "core/expected.hpp"
#include "simulation/survey/question.hpp"

// Reading a respondent's reply.
namespace understudy::survey {

/// A parsed reply. The question's type decides which members are set.
struct answer {
  /// Stars, a point of a scale, or a number.
  std::optional<double> number;
  /// Indices of the options, in the order shown. For a scale, the index of one of its `missing` options.
  std::vector<std::size_t> selected;
  std::string words;
  /// For a sum, each option's amount. Or each label's probability. Both are in the order shown.
  std::vector<double> amounts;
};

/// The label by which a reply names each option or scale point. Options get letters if any starts with a
/// digit, which a numeric label could be mistaken for.
std::vector<std::string> labels_for(const question& question, std::span<const std::string> options);

/// The labels of a scale's `missing` options. They are letters, so that they are not taken for points.
std::vector<std::string> outside_labels(const question& question);
/// "letter" or "number".
std::string_view label_kind(const std::vector<std::string>& labels);

/// The JSON Schema that a reply is asked to follow, and its outline for the prompt.
struct reply_form {
  std::string schema;
  std::string outline;
};

/// The JSON Schema of the question's member in the reply to a page.
json page_member_schema(const question& question, const std::vector<std::string>& labels);
/// Both are empty for an answer in words.
const reply_form& form_for(const question& question, const std::vector<std::string>& labels);

/// Where a scale's labels are numbers too, only the schema says that a point is meant and not a label.
bool needs_schema(const question& question);

/// Whether words after the reply's JSON seem to change its answer.
bool takes_json_back(std::string_view reply);

/// Parses a reply that follows the schema, is a bare value, or is a review that opens with its stars. The
/// error is a sentence that tells the model what to correct.
expected<answer, std::string> read_answer(const question& question, std::span<const std::string> options,
                                          const chat_reply& reply);

/// Parses a reply that has a probability, or a percentage, under each label or its text. They are scaled to
/// add up to 1, and must nearly do so already.
expected<answer, std::string> read_probabilities(std::span<const std::string> labels,
                                                 std::span<const std::string> texts, const chat_reply& reply);

/// Parses a real answer as survey tools export it: a scale's label, or a number that words may follow.
std::optional<double> number_in_cell(const question& question, std::string_view cell);

/// Why the number does not answer the question, if it does not. Unless `is_whole`, it may lie between two
/// points.
std::optional<std::string> number_error(const question& question, std::optional<double> number,
                                        bool is_whole);

}  // namespace understudy::survey
