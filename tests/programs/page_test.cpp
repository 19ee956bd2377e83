#include "tests/programs/browser.hpp"

namespace understudy::testing {
namespace {

/// Opens the report in frames of two widths.
constexpr std::string_view inspector = R"(
const found = [];
for (const width of [360, 1280]) {
  const frame = Object.assign(document.createElement('iframe'), {width, src: 'out/report.html'});
  frame.onload = () => {
    const page = frame.contentDocument;
    found.push({overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
                injected: page.querySelectorAll('script, img, marquee').length,
                charts: [...page.querySelectorAll('svg')].filter(chart => chart.querySelector('circle, rect')).length,
                first: page.querySelector('h1').textContent,
                sample: page.querySelectorAll('.words')[1].textContent});
    report(found);
  };
  document.body.append(frame);
}
)";

TEST(page, opens_in_a_browser_wide_and_narrow_and_keeps_text_as_text) {
  if (!find_program("chromium")) {
    GTEST_SKIP() << "Chromium is not installed: see scripts/install --checks.";
  }
  lab env;
  env.configure({}, fmt::format("[prices.'lab/<marquee>']\n{}", scripted_provider::prices));
  env.write_experiment(
      3, install_tiny_encoder(env) + "tasks = 'sentiment'\n[sweep]\nmodel = ['lab/model', 'lab/<marquee>']");
  const auto hostile = "</p><script>alert(1)</script><img src=x> {{finding}} 猫 " + std::string(300, 'w');
  env.provider.set_script(
      [&](const received_call& call) { call.answer({hostile, ending::complete, {10, 0, 0, 10}}); });
  ASSERT_THAT(env.run(), exits(0));

  const auto views = run_in_browser(env, std::string{inspector});
  ASSERT_EQ(views.size(), 2);
  for (const auto& view : views) {
    EXPECT_EQ(view.at("overflow"), 0);
    EXPECT_EQ(view.at("injected"), 0);
    EXPECT_EQ(view.at("charts"), 4);
    EXPECT_EQ(view.at("first"), summary_of(env).at("finding"));
    EXPECT_EQ(view.at("sample"), hostile);
  }
}

TEST(page, does_not_grow_with_the_run_and_holds_an_experiment_that_repeats_it) {
  const lab env;
  env.write_experiment(60, "[sweep]\n'reviews.history' = [2, 3]");
  ASSERT_THAT(env.run({"--set", "reviews.users=5"}), exits(0));
  const auto small = env.read("out/report.html");
  ASSERT_THAT(env.run(), exits(0));
  const auto results = env.read("out/results.jsonl");
  const auto large = env.read("out/report.html");
  EXPECT_LT(large.size(), small.size() + 2000);

  const auto start = large.find("<pre>") + 5;
  auto toml = large.substr(start, large.find("</pre>") - start);
  for (auto quote = toml.find("&quot;"); quote != std::string::npos; quote = toml.find("&quot;")) {
    toml.replace(quote, 6, "\"");
  }
  env.folder.write("experiment.toml", toml);
  for (const auto summary = summary_of(env);
       const auto& [name, text] : summary.at("experiment").at("prompts").items()) {
    env.folder.write(name + ".mustache", text.get<std::string>());
  }
  EXPECT_EQ(env.run().document().at("calls").at("sent"), 0);
  EXPECT_EQ(env.read("out/results.jsonl"), results);
}

}  // namespace
}  // namespace understudy::testing
