#pragma once

#include <re2/re2.h>

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "core/json.hpp"

namespace understudy::panel::qsf {

/// What was not carried over of one question, as sentences.
using losses = std::set<std::string>;

/// The text with each match of `pattern` replaced. `replace` gets the match's one group, which is all of it.
std::string replace_each(std::string_view text, const RE2& pattern,
                         const std::function<std::string(const std::string&)>& replace);

/// Replaces `code` in every text within `value`.
void substitute(json& value, std::string_view code, std::string_view replacement);

/// What a respondent reads of the HTML. A table has a line for each row, with "|" between its cells. The text
/// has no "{{", and keeps its piped text codes.
std::string read_html(std::string_view html, losses& lost);

/// The same on one line, for an option or a row, where nothing can be piped in.
std::string read_label(std::string_view html, losses& lost);

/// Replaces each piped text code by what `tag_of` makes of its inside, or by "[…]" if that is "".
std::string pipe_text(std::string_view text, const std::function<std::string(const std::string&)>& tag_of,
                      losses& lost);

}  // namespace understudy::panel::qsf
