#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulation/survey/question.hpp"
#include "simulation/survey/respondents.hpp"

// Reads a survey's concepts, and shows their pictures.
namespace understudy::survey {

class column_filter;

/// Stands for all the concepts in a unit's id.
inline constexpr std::string_view all_concepts = "*";

/// The rows of the file "concepts" in order, without the columns that `filter` hides, or none if there is no
/// such file. It stores their pictures. Throws `input_error`, which is `pictures_needed` if `files` lacks
/// some.
std::vector<stimulus> read_concepts(const simulation::data_files& files, const datasets::column_map& columns,
                                    column_filter& filter, const simulation::input_sink& store);

/// The question's options, or the concepts' ids if it is across them; and then its `none`.
std::vector<std::string> options_of(const question& question, const std::vector<stimulus>& concepts);

/// Adds the concept's picture, if it has one, to the request's last message, which must be the user's.
/// `option` is the concept's number or letter in a list of options, or "". An option's picture is not
/// repeated if the conversation has last used that number for the same picture.
void show_picture(chat_request& request, const stimulus& about, std::string_view option = "");

}  // namespace understudy::survey
