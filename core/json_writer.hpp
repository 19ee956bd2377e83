#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "core/json.hpp"

namespace understudy {

/// Collects the members of one `json` object, and returns its `to_text`.
class json_writer {
public:
  json_writer& open_object() { return *this; }
  json_writer& member(std::string_view key, json value) {
    object_[std::string{key}] = std::move(value);
    return *this;
  }
  /// Names the member that `written` adds next.
  json_writer& name(std::string_view key) {
    key_ = key;
    return *this;
  }
  json_writer& written(std::string_view text) { return member(key_, parse_own_json(text)); }
  std::string finish() const { return to_text(object_); }

private:
  json object_ = json::object();
  std::string key_;
};

}  // namespace understudy
