#include "core/own_json.hpp"

#include <fmt/format.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <utility>

#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses the names of its handler's methods.

/// A SAX handler that writes over a document. It stops the parser at what it cannot hold. Understudy's own
/// JSON is valid UTF-8 and repeats no name within an object, so neither is checked.
class document_overwriter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, document_overwriter> {
public:
  explicit document_overwriter(json& document) : member_{&document} {}

  bool Null() { return set(nullptr); }
  bool Bool(bool value) { return set(value); }

  bool RawNumber(const char* characters, rapidjson::SizeType size, bool) {
    const std::string_view text{characters, size};
    if (std::ranges::any_of(text, [](char c) { return c == '.' || c == 'e' || c == 'E'; })) {
      return set_number<double>(text);
    }
    return text.starts_with('-') ? set_number<std::int64_t>(text) : set_number<std::uint64_t>(text);
  }

  bool String(const char* characters, rapidjson::SizeType size, bool) {
    next_of_type(json::value_t::string).get_ref<std::string&>().assign(characters, size);
    return true;
  }

  bool Key(const char* characters, rapidjson::SizeType size, bool) {
    const std::string_view name{characters, size};
    auto& [object, count] = open_[depth_ - 1];
    auto& members = object->get_ref<json::object_t&>();
    const auto place = static_cast<std::ptrdiff_t>(count);
    if (count == members.size() || members.begin()[place].first != name) {
      truncate(members, count);
      // `emplace` knows how to grow the list, but first searches it.
      if (members.size() == members.capacity()) {
        members.emplace(name, nullptr);
      } else {
        members.emplace_back(name, nullptr);
      }
    }
    member_ = &members.begin()[place].second;
    ++count;
    return true;
  }

  bool StartArray() { return open(json::value_t::array); }
  bool EndArray(rapidjson::SizeType count) { return close<json::array_t>(count); }
  bool StartObject() { return open(json::value_t::object); }
  bool EndObject(rapidjson::SizeType count) { return close<json::object_t>(count); }

private:
  struct container {
    json* value;
    /// How many of its members or elements have been written.
    std::size_t count;
  };

  static void truncate(auto& list, std::size_t size) {
    while (list.size() > size) {
      list.pop_back();
    }
  }

  /// Where the next value goes.
  json& next() {
    if (member_ != nullptr) {
      return *std::exchange(member_, nullptr);
    }
    auto& [array, count] = open_[depth_ - 1];
    auto& elements = array->get_ref<json::array_t&>();
    return count++ < elements.size() ? elements[count - 1] : elements.emplace_back();
  }

  json& next_of_type(json::value_t type) {
    auto& value = next();
    if (value.type() != type) {
      value = json(type);
    }
    return value;
  }

  bool set(json value) {
    next().swap(value);
    return true;
  }

  template <class Number>
  bool set_number(std::string_view text) {
    Number number{};
    return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{} && set(number);
  }

  bool open(json::value_t type) {
    if (depth_ == open_.size()) {
      return false;
    }
    auto& value = next_of_type(type);
    open_[depth_++] = {&value, 0};
    return true;
  }

  template <class List>
  bool close(std::size_t count) {
    truncate(open_[--depth_].value->get_ref<List&>(), count);
    return true;
  }

  /// The arrays and objects being read, outermost first.
  std::array<container, json_depth_max> open_;
  std::size_t depth_ = 0;
  /// The document or the member whose value comes next. Null within an array.
  json* member_;
};

// NOLINTEND(readability-identifier-naming)

void append_json_string(std::string& out, const std::string& text) {
  if (has_byte(text, [](unsigned char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; })) {
    out += to_text(text);
  } else {
    out.append(1, '"').append(text) += '"';
  }
}

}  // namespace

void parse_own_json_into(std::string_view text, json& document) {
  // RapidJSON does not always round a number to the nearest double, so it leaves them as text.
  constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
  // Padded, because RapidJSON reads whole blocks of 16 bytes.
  std::string buffer(text.size() + 16, '\0');
  text.copy(buffer.data(), text.size());
  rapidjson::InsituStringStream source{buffer.data()};
  document_overwriter overwriter{document};
  if (rapidjson::Reader{}.Parse<flags>(source, overwriter).IsError()) {
    document = json::parse(text);
  }
}

json parse_own_json(std::string_view text) {
  json document;
  parse_own_json_into(text, document);
  return document;
}

// The library's writer is slow to set up, so the commonest values do without it.
void append_json(std::string& out, const json& value) {
  if (value.is_null()) {
    out += "null";
  } else if (value.is_boolean()) {
    out += value.get<bool>() ? "true" : "false";
  } else if (value.is_number_unsigned()) {
    const fmt::format_int digits{value.get<std::uint64_t>()};
    out.append(digits.data(), digits.size());
  } else if (value.is_number_integer()) {
    const fmt::format_int digits{value.get<std::int64_t>()};
    out.append(digits.data(), digits.size());
  } else if (value.is_string()) {
    append_json_string(out, value.get_ref<const std::string&>());
  } else if (value.is_object() && !value.empty()) {
    for (char before = '{'; const auto& [name, member] : value.get_ref<const json::object_t&>()) {
      out += std::exchange(before, ',');
      append_json_string(out, name);
      out += ':';
      append_json(out, member);
    }
    out += '}';
  } else if (value.is_array() && !value.empty()) {
    for (char before = '['; const auto& element : value.get_ref<const json::array_t&>()) {
      out += std::exchange(before, ',');
      append_json(out, element);
    }
    out += ']';
  } else {
    out += to_text(value);
  }
}

}  // namespace understudy
