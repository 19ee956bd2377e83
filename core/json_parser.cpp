#include <algorithm>
#include <iterator>
#include <map>
#include <vector>

#include "core/json.hpp"

namespace understudy {
namespace {

/// Collects an object's members. A repeated name keeps its first position and takes its last value.
class object_builder {
public:
  /// The reference is valid until the next call.
  json& operator[](std::string name) {
    const auto index = index_of(name);
    return index < members_.size() ? members_[index].second
                                   : members_.emplace_back(std::move(name), nullptr).second;
  }

  json finish() && {
    return json::object_t(std::move_iterator{members_.begin()}, std::move_iterator{members_.end()});
  }

private:
  /// Larger objects are indexed, since a linear search for each new member would take quadratic time.
  static constexpr std::size_t searched_members_max = 32;

  std::size_t index_of(const std::string& name) {
    if (members_.size() <= searched_members_max) {
      return std::ranges::find(members_, name, &entry::first) - members_.begin();
    }
    while (indices_.size() < members_.size()) {
      indices_.emplace(members_[indices_.size()].first, indices_.size());
    }
    const auto indexed = indices_.find(name);
    return indexed == indices_.end() ? members_.size() : indexed->second;
  }

  using entry = std::pair<std::string, json>;
  std::vector<entry> members_;
  std::map<std::string, std::size_t> indices_;
};

/// A SAX handler that builds the document, and stops the parser beyond `json_depth_max`.
class document_builder {
public:
  document_builder() {
    open_.reserve(8);
    open();
  }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string&) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  bool binary(const json::binary_t&) { return false; }
  bool parse_error(std::size_t, const std::string&, const json::exception&) { return false; }

  bool start_array(std::size_t) { return open(); }
  bool end_array() { return add(std::move(close().elements)); }
  bool start_object(std::size_t) { return open(); }
  bool end_object() { return add(close().members.finish()); }

  bool key(const std::string& name) {
    open_.back().member = &open_.back().members[name];
    return true;
  }

  json finish() && { return std::move(open_.front().elements.front()); }

private:
  struct container {
    json::array_t elements;
    object_builder members;
    /// Where an object's next value goes.
    json* member = nullptr;
  };

  bool open() {
    open_.emplace_back();
    return open_.size() <= json_depth_max + 1;
  }

  container close() {
    auto closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  bool add(json value) {
    auto& parent = open_.back();
    (parent.member ? *parent.member : parent.elements.emplace_back()) = std::move(value);
    return true;
  }

  /// The arrays and objects being read, outermost first. An extra first entry receives the document itself.
  std::vector<container> open_;
};

}  // namespace

std::optional<json> parse_json(std::string_view text) {
  document_builder builder;
  return json::sax_parse(text, &builder) ? std::make_optional(std::move(builder).finish()) : std::nullopt;
}

}  // namespace understudy
