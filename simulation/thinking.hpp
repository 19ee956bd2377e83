#pragma once

#include <string>
#include <string_view>

// Many open models write their reasoning into the reply, between tags. It is no part of the answer.
namespace understudy::simulation {

/// What `<thinking>` encloses. The persona study asks for that tag as content, and reads it itself.
enum class thinking_tag { reasoning, content };

/// The trimmed reply without any block of reasoning that starts a line, closed or not. A closing tag that
/// nothing opened ends reasoning too, since a chat template may have written the opening one.
std::string without_reasoning(std::string_view reply, thinking_tag tag = thinking_tag::reasoning);

/// The same for a reply that is still arriving: what may be the start of a tag is left off its end.
std::string without_reasoning_so_far(std::string_view reply);

/// Whether the reply starts with reasoning that has only a closing tag.
bool has_unopened_reasoning(std::string_view reply);

}  // namespace understudy::simulation
