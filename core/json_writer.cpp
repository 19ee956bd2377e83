#include "core/json_writer.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <utility>

namespace understudy {
namespace {

/// Text is written where there is room already, and then copied once at its true size.
thread_local std::string spare_buffer;
constexpr std::size_t spare_buffer_bytes_max = 64 << 10;

std::string dumped(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

template <bool is_valid_utf8>
bool needs_care(unsigned char byte) {
  return byte < ' ' || (byte >= 0x80 && !is_valid_utf8) || byte == '"' || byte == '\\';
}

/// How many of the first bytes need no care. Whole blocks are tested with vector instructions.
template <bool is_valid_utf8>
std::size_t plain_length(std::string_view text) {
  constexpr std::size_t block = 32;
  std::size_t length = 0;
  for (; length + block <= text.size(); length += block) {
    std::uint8_t found = 0;
    for (std::size_t i = 0; i < block; ++i) {
      found |= needs_care<is_valid_utf8>(text[length + i]) ? 1 : 0;
    }
    if (found != 0) {
      break;
    }
  }
  while (length < text.size() && !needs_care<is_valid_utf8>(text[length])) {
    ++length;
  }
  return length;
}

/// The library decodes every byte, which was a tenth of a call's work. This copies plain runs whole.
void append_string(std::string& out, std::string_view text) {
  constexpr std::string_view escaped = "\"\\\n\r\t";
  constexpr std::string_view escape_letters = R"("\nrt)";
  out += '"';
  for (bool is_valid_utf8 = false; !text.empty();) {
    const auto plain = is_valid_utf8 ? plain_length<true>(text) : plain_length<false>(text);
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) {
      break;
    }
    if (const auto which = escaped.find(text.front()); which != std::string_view::npos) {
      out += {'\\', escape_letters[which]};
      text.remove_prefix(1);
    } else if (!is_valid_utf8 && simdjson::validate_utf8(text)) {
      is_valid_utf8 = true;
    } else {
      out += std::string_view{dumped(text)}.substr(1);
      return;
    }
  }
  out += '"';
}

void drop_last_comma(std::string& text) {
  if (text.ends_with(',')) {
    text.pop_back();
  }
}

}  // namespace

json_writer::json_writer() : text_{std::exchange(spare_buffer, {})} {
  text_.clear();
}

json_writer& json_writer::name(std::string_view text) {
  append_string(text_, text);
  text_ += ':';
  return *this;
}

json_writer& json_writer::open(char opening, char closing) {
  text_ += opening;
  closers_ += closing;
  return *this;
}

json_writer& json_writer::close() {
  drop_last_comma(text_);
  text_ += closers_.back();
  text_ += ',';
  closers_.pop_back();
  return *this;
}

json_writer& json_writer::written(std::string_view line) {
  text_ += line;
  text_ += ',';
  return *this;
}

json_writer& json_writer::members_of(std::string_view object) {
  const auto members = object.substr(1, object.size() - 2);
  return members.empty() ? *this : written(members);
}

json_writer& json_writer::string(std::string_view text) {
  append_string(text_, text);
  text_ += ',';
  return *this;
}

json_writer& json_writer::document(const json& given) {
  if (given.is_string()) {
    return string(given.get_ref<const std::string&>());
  }
  if (given.is_object()) {
    open_object();
    for (const auto& [called, each] : given.get_ref<const json::object_t&>()) {
      member(called, each);
    }
    return close();
  }
  if (given.is_array()) {
    open_array();
    for (const auto& each : given.get_ref<const json::array_t&>()) {
      document(each);
    }
    return close();
  }
  if (given.is_number_integer()) {
    const auto digits = given.is_number_unsigned() ? fmt::format_int{given.get<std::uint64_t>()}
                                                   : fmt::format_int{given.get<std::int64_t>()};
    return written({digits.data(), digits.size()});
  }
  if (given.is_boolean()) {
    return written(given.get<bool>() ? "true" : "false");
  }
  return given.is_null() ? written("null") : written(dumped(given));
}

std::string json_writer::finish() {
  while (!closers_.empty()) {
    close();
  }
  drop_last_comma(text_);
  if (text_.size() > spare_buffer_bytes_max) {
    return std::move(text_);
  }
  return spare_buffer = std::move(text_);
}

}  // namespace understudy
