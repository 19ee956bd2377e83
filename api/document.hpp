#pragma once

#include <optional>
#include <type_traits>

#include "core/json.hpp"
#include "core/run_state.hpp"

// Converts the control API's documents to and from JSON.
namespace understudy::api {

/// A member that is left out of the JSON while it is unset. An unset `std::optional` is written as null.
template <class T>
struct omissible : std::optional<T> {};

namespace detail {

constexpr const auto& names_of(run_state) {
  return run_state_names;
}
constexpr const auto& names_of(pause_reason) {
  return pause_reason_names;
}

template <class T>
void write(json& out, const char* name, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    out[name] = names_of(value)[value];
  } else {
    out[name] = value;
  }
}

template <class T>
void write(json& out, const char* name, const std::optional<T>& value) {
  value ? write(out, name, *value) : write(out, name, nullptr);
}

template <class T>
void write(json& out, const char* name, const omissible<T>& value) {
  if (value) {
    write(out, name, *value);
  }
}

template <class T>
void read(const json& in, const char* name, T& value) {
  if constexpr (std::is_enum_v<T>) {
    value = names_of(value).find(text_at(in, name)).value_or(value);
  } else if (!member(in, name).is_null()) {
    value = in.at(name).get<T>();
  }
}

template <class T>
void read(const json& in, const char* name, std::optional<T>& value) {
  if (!member(in, name).is_null()) {
    read(in, name, value.emplace());
  }
}

template <class T>
void read(const json& in, const char* name, omissible<T>& value) {
  if (in.contains(name)) {
    read(in, name, value.emplace());
  }
}

}  // namespace detail
}  // namespace understudy::api

#define UNDERSTUDY_API_WRITE(name) detail::write(out, #name, document.name);
#define UNDERSTUDY_API_READ(name) detail::read(in, #name, document.name);

/// Like `UNDERSTUDY_JSON_MEMBERS`, but it also takes optional members. A member that the JSON lacks keeps its
/// default, because the daemon may be of another release.
#define UNDERSTUDY_API_DOCUMENT(type, ...)                                       \
  inline void to_json(json& out, const type& document) {                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(UNDERSTUDY_API_WRITE, __VA_ARGS__)) \
  }                                                                              \
  inline void from_json(const json& in, std::type_identity_t<type>& document) {  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(UNDERSTUDY_API_READ, __VA_ARGS__))  \
  }
