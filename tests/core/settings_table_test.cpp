#include "core/settings_table.hpp"

#include <gmock/gmock.h>

namespace understudy {
namespace {

struct game {
  int rounds = 3;
  std::optional<std::string> referee;
};

struct tournament {
  bool is_open = false;
  game each_game;
};

const settings_table<game> game_table{
    setting::integer("rounds", &game::rounds, 1, 100, "How many rounds are played.").sweeps(),
    setting::text("referee", &game::referee, "The model that keeps the score.").role("umpire", 64)};

TEST(settings_table, writes_in_the_order_of_its_rows_and_leaves_out_what_is_absent) {
  const settings_table<tournament> table{
      game_table.within(&tournament::each_game),
      setting::flag("open", &tournament::is_open, "Whether anybody may enter.")};
  EXPECT_EQ(to_text(table.write(table.parse({{"open", true}}, "t"))), R"({"rounds":3,"open":true})");
  EXPECT_EQ(table.parse({{"rounds", 7}}, "t").each_game.rounds, 7);
  EXPECT_EQ(table.declarations({.each_game = {.rounds = 5}}).front().default_value, 5);
}

TEST(settings_table, refuses_unknown_names_and_values_outside_an_adapted_range) {
  auto table = game_table.only({"rounds"});
  table.at("rounds").schema["minimum"] = 2;
  const auto refusal = [](const char* text) {
    return ::testing::ThrowsMessage<setting_error>(::testing::HasSubstr(text));
  };
  EXPECT_THAT([&] { table.parse({{"rounds", 1}}, "t"); },
              refusal("t.rounds must be a whole number from 2 to 100"));
  EXPECT_THAT([&] { table.parse({{"referee", "x"}}, "t"); }, refusal("t.referee is not a setting"));
}

}  // namespace
}  // namespace understudy
