#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"

// Extracts the answer from the prose, punctuation and code fences that a model puts around it.
namespace understudy::simulation {

/// The paragraph after the last "Answer:", or else what follows "####" on the last line.
std::optional<std::string_view> marked_answer(std::string_view reply);

/// What a reply offers as its one answer: the member `field` of its JSON object, its marked answer, or else
/// all of it. A list has a line for each element. Nothing if it has an object without that member.
std::optional<std::string> offered_answer(std::string_view reply, std::string_view field = "answer");

/// Strips the quotes, emphasis, brackets, LaTeX and full stop around a short answer.
std::string strip_decoration(std::string_view answer);

/// Normalises a short answer for comparison: case, spacing and surrounding punctuation are ignored.
std::string exact_form(std::string_view answer);

/// Converts full-width digits and Unicode minus signs to ASCII.
std::string plain_digits(std::string_view text);

/// The text's lines, trimmed, without blank lines and code fences.
std::vector<std::string> nonblank_lines(std::string_view text);

/// The lines as one JSON document, or null. A model may wrap a list in an object, so an object of one member
/// gives that member.
json unwrapped_json(std::span<const std::string> lines);

/// From the first "{" to the last "}", if that is JSON.
std::optional<json> object_within(std::string_view reply);

/// The number that starts the marked answer or is its only number. With no marked answer, the last number in
/// the text. It may be a fraction or a mixed number, and commas may group its thousands. This is the rule of
/// evolve's metric `number`, and is too lenient for other uses.
std::optional<double> stated_number(std::string_view text);

/// The index of the label that is the reply's whole answer: bare, marked, or a JSON object's `label`. Case
/// and punctuation are ignored.
std::optional<std::size_t> parse_label(std::string_view reply, std::span<const std::string> labels);

}  // namespace understudy::simulation
