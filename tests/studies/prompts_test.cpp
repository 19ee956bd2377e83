#include "simulation/prompts.hpp"

#include "core/text.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy::simulation {
namespace {

TEST(prompt_set, refuses_a_template_past_a_limit) {
  const auto rendered = [](const std::string& source) {
    return prompt_set{{}, {{"own", shape_of({"a"})}}, {{"own", source}}, ""}.render("own", {{"a", "x"}});
  };
  const auto nested = [](std::size_t depth, const std::string& opening, const std::string& closing) {
    return join(std::vector(depth, opening), "") + "deep" + join(std::vector(depth, closing), "");
  };
  EXPECT_EQ(rendered(nested(100, "{{#a}}", "{{/a}}")), "deep");
  for (const auto& source :
       {nested(101, "{{ #a}}", "{{/a}}"), "{{=< >=}}" + nested(100'000, "<^a>", "</a>")}) {
    EXPECT_THAT([&] { rendered(source); }, testing::refuses_with("more than 100 sections"));
  }
  EXPECT_THAT([&] { rendered(std::string(2 << 20, ' ')); }, testing::refuses_with("longer than 1 MiB"));
}

}  // namespace
}  // namespace understudy::simulation
