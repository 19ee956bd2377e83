// tests/slogans is known to the rest of the project only by its one line in tests/CMakeLists.txt.

#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(added_study, has_its_setting_data_template_sweep_and_report_with_no_other_edit) {
  lab env;
  const auto daemon = env.start_daemon("forgetful_daemon");
  env.folder.write("products.csv", "name\nsoap\ntea\n");
  env.folder.write("experiment.toml", R"(
      study = "slogans"
      model = "lab/model"
      budget_usd = 1
      data.products = "products.csv"
      sweep."slogans.words" = [2, 9])");
  env.provider.set_script([](const received_call& call) {
    const bool is_tea = call.request.turns().back().ends_with(" words for tea.");
    call.answer(
        {is_tea ? "Sip slowly" : "Wash the whole day away", ending::complete, {.input = 9, .output = 5}});
  });

  EXPECT_THAT(env.command({"settings", "slogans"}).out, HasSubstr("The most words in a slogan."));
  EXPECT_EQ(env.query({"estimate"}).at("calls"), 4);
  const auto run = env.command({"run", "--out", "out"});
  EXPECT_THAT(run, exits(0));
  EXPECT_THAT(run.out, AllOf(HasSubstr("shortest slogan"), HasSubstr("Sip slowly")));
  const auto summary = json::parse(env.read("out/summary.json"));
  EXPECT_EQ(summary.at("shortest"), "Sip slowly");
  EXPECT_EQ(summary.at("conditions").at(0).at("scores").at("fits").at("mean"), 0.5);
  EXPECT_EQ(summary.at("conditions").at(1).at("scores").at("fits").at("mean"), 1);
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("keep to the limit on words"));
  EXPECT_THAT(env.command({"run", "--set", "slogans.words=0"}).err, HasSubstr("slogans.words"));
}

}  // namespace
}  // namespace understudy::testing
