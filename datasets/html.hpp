#pragma once

#include <string>
#include <string_view>

namespace understudy::datasets {

/// What a reader would see of text that may hold HTML or Amazon's `[[...]]` marks: tags are removed, `<br />`
/// and blocks become line breaks, entities are decoded, and control characters are removed. Prose such as
/// "<3", "a < b" or "<insert name>" stays.
std::string plain_text(std::string_view marked_up);

}  // namespace understudy::datasets
