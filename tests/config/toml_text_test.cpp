#include "config/toml_text.hpp"

#include <gtest/gtest.h>

#include "core/json.hpp"

namespace understudy::config {
namespace {

TEST(toml_text, quotes_keys_and_texts_and_puts_tables_last) {
  const auto object = json::parse(
      R"({"z": {"a.b": {"18-29": 0.1}, "none": {}}, "年齢": "a \"b\"\n\u007f猫", "list": [{"k": 1.0}]})");
  EXPECT_EQ(as_toml(object), R"("年齢" = "a \"b\"\n\u007F猫"
list = [{"k" = 1.0}]

[z]

[z."a.b"]
18-29 = 0.1
)");
}

}  // namespace
}  // namespace understudy::config
