#pragma once

#include <string>
#include <string_view>

// The `language` setting, which is a code such as "ja-JP" or an English name such as "Japanese".
namespace understudy {

/// "Japanese" for "ja". Text that is not a code is returned unchanged.
std::string language_name(std::string_view language);

/// "ja" for "ja-JP" or "Japanese", and "en" for "". A language that has no two-letter code stays as it is, in
/// lower case.
std::string language_code(std::string_view language);

/// Whether the text holds Japanese kana.
bool has_kana(std::string_view text);

}  // namespace understudy
