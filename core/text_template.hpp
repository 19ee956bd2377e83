#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/json_fwd.hpp"

namespace understudy {

/// A Mustache template. Values are inserted as text, and never parsed as a template. Safe to share among
/// threads.
class text_template {
public:
  enum class escaping { none, html };

  /// Throws `input_error` if `source` is not well formed.
  explicit text_template(std::string_view source, escaping escape = escaping::none);

  /// Null, false, "" and an empty list all skip a section. Without HTML escaping the text is a prompt, and
  /// one of more than 16 MB or a million sections is an `input_error`.
  std::string render(const json& values) const;

  /// Throws `input_error` if a tag would show nothing with values of this shape: an object whose lists each
  /// have one element.
  void check_against(const json& shape) const;

private:
  struct parsed;
  std::shared_ptr<const parsed> parsed_;
};

}  // namespace understudy
