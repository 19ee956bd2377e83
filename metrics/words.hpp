#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace understudy::metrics {

/// Counts the words between white space. Scripts written without spaces, such as Japanese, Chinese and Thai,
/// are split with ICU's dictionaries. Thread-safe.
std::size_t count_words(std::string_view text);

/// The words and numbers of a text in any script, by Unicode's rules, without punctuation. Thread-safe.
std::vector<std::string> unicode_words(std::string_view text);

}  // namespace understudy::metrics
