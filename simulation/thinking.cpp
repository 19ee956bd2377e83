#include "simulation/thinking.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/text.hpp"

namespace understudy::simulation {
namespace {

class reasoning_tags {
public:
  explicit reasoning_tags(std::string_view names)
      : any_tag_{fmt::format(R"((?i)[<\[](/?)(?:{})[>\]])", names)},
        block_{fmt::format(
            R"((?ims)^[ \t]*(?:(?:<(?:{0})>|\[(?-i:THINK)\]).*?(?:[<\[]/(?:{0})[>\]]\s*|\z))+)", names)} {}

  /// Where the answer starts if the first tag is a closing one, or else 0.
  std::size_t end_of_unopened(std::string_view reply) const {
    re2::StringPiece rest{reply.data(), reply.size()};
    std::string slash;
    return RE2::FindAndConsume(&rest, any_tag_, &slash) && !slash.empty() ? reply.size() - rest.size() : 0;
  }

  std::string strip(std::string_view reply) const {
    std::string answer{trim(reply.substr(end_of_unopened(reply)))};
    RE2::GlobalReplace(&answer, block_, "");
    return trimmed(std::move(answer));
  }

private:
  RE2 any_tag_;
  RE2 block_;
};

const reasoning_tags& tags_for(thinking_tag tag) {
  static const reasoning_tags all{"think|thinking|thought|reasoning"};
  static const reasoning_tags others{"think|thought|reasoning"};
  return tag == thinking_tag::reasoning ? all : others;
}

}  // namespace

std::string without_reasoning(std::string_view reply, thinking_tag tag) {
  return contains(reply, "<") || contains(reply, "THINK]") ? tags_for(tag).strip(reply)
                                                           : std::string{trim(reply)};
}

std::string without_reasoning_so_far(std::string_view reply) {
  static const RE2 unfinished_tag{R"((?:</?[A-Za-z]{0,9}|\[/?[A-Z]{0,5})\z)"};
  std::string whole_tags{reply};
  RE2::Replace(&whole_tags, unfinished_tag, "");
  return without_reasoning(whole_tags);
}

bool has_unopened_reasoning(std::string_view reply) {
  return tags_for(thinking_tag::reasoning).end_of_unopened(reply) > 0;
}

}  // namespace understudy::simulation
