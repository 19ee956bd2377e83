#include "core/own_json.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "core/json.hpp"

namespace understudy {
namespace {

/// Names come from a few, so that documents often share a part of their shape.
json random_document(int depth) {
  switch (*rc::gen::resize(100, rc::gen::inRange(0, depth == 0 ? 7 : 11))) {
    case 0:
      return nullptr;
    case 1:
      return *rc::gen::arbitrary<bool>();
    case 2:
      return *rc::gen::arbitrary<std::int64_t>();
    case 3:
      return *rc::gen::arbitrary<std::uint64_t>();
    case 4:
      return std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
    case 5:
      return *rc::gen::arbitrary<std::string>();
    case 6:
      return *rc::gen::element<std::string>("", "plain", "a \"b\" \\ \x7F", "日本語😀", std::string(1, '\0'));
    case 7: {
      auto array = json::array();
      for (auto count = *rc::gen::inRange(0, 6); count > 0; --count) {
        array.push_back(random_document(depth - 1));
      }
      return array;
    }
    default:
      auto object = json::object();
      for (const auto* name : {"a", "b", "", "d\n", "a name too long for a short string", "f"}) {
        if (*rc::gen::weightedElement<bool>({{3, true}, {1, false}})) {
          object[name] = random_document(depth - 1);
        }
      }
      return object;
  }
}

RC_GTEST_PROP(own_json, is_read_over_any_earlier_document_and_written_as_by_the_library, ()) {
  json reused;
  for (int count = 0; count < 5; ++count) {
    const auto original = random_document(2);
    const auto text = to_text(original);
    parse_own_json_into(text, reused);
    RC_ASSERT(to_text(reused) == text);
    RC_ASSERT(reused.type() == json::parse(text).type());

    std::string appended = "before";
    append_json(appended, original);
    RC_ASSERT(appended == "before" + text);
  }
}

TEST(own_json, has_no_limit_on_depth_or_numbers_and_throws_if_malformed) {
  const auto deep = std::string(2UL * json_depth_max, '[') + std::string(2UL * json_depth_max, ']');
  for (const auto& text : std::vector<std::string>{deep, "5e-324", "1.7976931348623157e+308", "-0.0",
                                                   "-9223372036854775808", "18446744073709551616"}) {
    EXPECT_EQ(to_text(parse_own_json(text)), to_text(json::parse(text)));
  }
  for (const auto* text : {"", "{\"a\":", "[1,]", "1 2"}) {
    EXPECT_THROW(parse_own_json(text), json::parse_error) << text;
  }
}

}  // namespace
}  // namespace understudy
