#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"

// Finding the answer among the words, marks and fences that a model puts around it.
namespace understudy::simulation {

/// The paragraph after the last "Answer:", or else what follows "####" on the last line.
std::optional<std::string_view> marked_answer(std::string_view reply);

/// What a reply offers as its one answer: the member `field` of its JSON object, its marked answer, or else
/// all of it. A list has a line for each element. Nothing if it has an object without that member.
std::optional<std::string> offered_answer(std::string_view reply, std::string_view field = "answer");

/// Without the quotes, emphasis, brackets, LaTeX or full stop around a short answer.
std::string undressed(std::string_view answer);

/// Equal for short answers that differ only in case, spacing, or what is around them.
std::string exact_form(std::string_view answer);

/// With full-width digits and other minus signs made plain.
std::string plain_digits(std::string_view text);

/// Trimmed, without blank lines and code fences.
std::vector<std::string> filled_lines(std::string_view text);

/// The lines as one JSON document, or null. A model may wrap a list in an object, so an object of one member
/// gives that member.
json unwrapped_json(std::span<const std::string> lines);

/// From the first "{" to the last "}", if that is JSON.
std::optional<json> object_within(std::string_view reply);

/// The number that opens the marked answer or is its only one; with no mark, the last of the text. It may be
/// a fraction, with a whole part too, and commas may group its thousands. Only for evolve's `number`, whose
/// rule this is.
std::optional<double> stated_number(std::string_view text);

/// The place of the label that is the reply's whole answer, bare, marked or as a JSON object's `label`. Case
/// and punctuation do not matter.
std::optional<std::size_t> label_meant(std::string_view reply, std::span<const std::string> labels);

}  // namespace understudy::simulation
