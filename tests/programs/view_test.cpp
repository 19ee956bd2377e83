#include <set>

#include "tests/programs/browser_tab.hpp"
#include "tests/programs/examples.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view markup_reply =
    "<script>top.attacked = 1</script><img src=x onerror='top.attacked = 1'>";
constexpr auto framed_report = "document.querySelector('iframe').contentDocument";

/// Chromium, and a panel of twelve whose model answers with markup, and only as many calls as the test
/// allows.
class web_view_in_browser : public ::testing::Test {
protected:
  void SetUp() override {
    if (!find_program("chromium")) {
      GTEST_SKIP() << "Chromium is not installed: see scripts/install --checks.";
    }
    std::string people = "id,age\n";
    for (int number = 10; number < 22; ++number) {
      people += fmt::format("<b>p{0},{0}\n", number);
    }
    env.folder.write("people.csv", people);
    env.folder.write("experiment.toml",
                     "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 1\ndata.people = 'people.csv'\n"
                     "[panel]\nshow = ['age']\n[[panel.questions]]\nid = 'why'\ntext = 'Why "
                     "<i>tea</i>?'\ntype = 'text'\n");
    env.configure({{"max_in_flight", "1"}});
    env.provider.set_script([allowed = calls_allowed](const received_call& call) {
      wait_until([&] { return call.number < *allowed; });
      if (call.request.body.contains("response_format")) {
        answer_in_requested_format(call);
      } else {
        call.answer({fmt::format("{} {}", markup_reply, call.number), ending::complete, {10, 0, 0, 10}});
      }
    });
    tab.emplace(env);
  }

  void TearDown() override {
    *calls_allowed = SIZE_MAX;
    if (tab) {
      EXPECT_THAT(tab->errors, IsEmpty());
    }
  }

  void expect_only_text_and_no_overflow() {
    tab->set_width(380);
    tab->wait_for("document.documentElement.scrollWidth <= 380");
    EXPECT_EQ(tab->evaluate("document.querySelectorAll('main :is(script, img, i)').length"), 0);
    EXPECT_EQ(tab->evaluate("'attacked' in window"), false);
  }

  std::shared_ptr<std::atomic<std::size_t>> calls_allowed = std::make_shared<std::atomic<std::size_t>>(0);
  lab env;
  std::optional<browser_tab> tab;
};

TEST_F(web_view_in_browser, watches_a_run_move_and_pauses_and_resumes_it_from_the_keyboard) {
  tab->open(env.query({"view"}).at("url"));
  tab->wait_for_text("There are no runs yet");
  const auto run = env.run_detached();
  tab->wait_for_text("0 of 12 units");
  *calls_allowed = 3;
  tab->wait_for_text("3 of 12 units");

  tab->choose("Panel " + run);
  tab->wait_for_text("Live results, from 3 units");
  tab->evaluate(fmt::format("window.fold = {}.querySelector('details'); fold.open = true", framed_report));
  tab->choose("Pause");
  tab->wait_for_text("Paused");
  *calls_allowed = 4;
  EXPECT_EQ(env.query({"status", run}).at("reason"), "user");
  tab->wait_for("document.activeElement.textContent === 'Resume'");
  tab->choose("Resume");
  tab->wait_for_text("Running");

  tab->choose("Raise budget");
  tab->enter("2.5");
  tab->wait_for_text("of $2.50");
  tab->hide();
  tab->wait_for("document.hidden");
  EXPECT_EQ(env.query({"status", run}).at("budget_usd"), 2.5);

  // Also collects the news of any request that was sent before the tab was hidden.
  EXPECT_EQ(tab->evaluate("document.hidden"), true);
  const auto requests_before = tab->requests;
  *calls_allowed = SIZE_MAX;
  EXPECT_THAT(env.command({"watch", run}), exits(0));
  EXPECT_THAT(to_display_string(tab->evaluate("document.body.innerText")), Not(HasSubstr("12 of 12")));
  EXPECT_EQ(tab->requests, requests_before);
  tab->show();
  tab->wait_for_text("12 of 12 units");
  tab->wait_for(fmt::format("!{}.body.innerText.includes('not complete')", framed_report));
  EXPECT_EQ(tab->evaluate("fold.isConnected && fold.open"), true);

  env.query({"view", "--stop"});
  tab->wait_for_text("Not connected");
}

TEST_F(web_view_in_browser, shows_markup_as_text_on_every_screen_and_interviews_a_person) {
  *calls_allowed = SIZE_MAX;
  const std::string run = env.run().document().at("id");
  const std::string other = env.run({"--set", "seed=2"}).document().at("id");
  const std::string all_runs = env.query({"view"}).at("url");
  tab->open(env.query({"view", run}).at("url"));
  tab->wait_for(fmt::format("{}.body.innerText.includes('Why <i>tea</i>?')", framed_report));
  expect_only_text_and_no_overflow();

  tab->choose("Tables");
  tab->wait_for_text(std::string{markup_reply});
  expect_only_text_and_no_overflow();
  tab->choose("Read");
  tab->wait_for_text("Why <i>tea</i>?");
  tab->wait_for_text(std::string{markup_reply});
  expect_only_text_and_no_overflow();

  tab->choose("People");
  tab->wait_for("document.querySelectorAll('.person').length === 12");
  tab->evaluate("document.querySelector('[name=people]').focus()");
  tab->enter("age > 200");
  tab->wait_for_text("Nothing matches.");
  tab->evaluate(
      "document.querySelector('[name=people]').value = ''; document.querySelector('[name=search]').focus()");
  tab->enter("P17");
  tab->wait_for("document.querySelectorAll('.person').length === 1");
  tab->choose("<b>p17");
  tab->choose("Start the interview");
  tab->wait_for("document.activeElement.matches('textarea')");
  tab->enter("Why <u>that</u>?");
  tab->wait_for("document.querySelector('.log[aria-busy=false]').innerText.includes('<script>')");
  EXPECT_THAT(all_prompts(env), HasSubstr("Why <u>that</u>?"));
  expect_only_text_and_no_overflow();

  tab->open(fmt::format("{}#/compare/{}/{}", all_runs, run, other));
  tab->wait_for(R"(/seed\s+1\s+2/.test(document.body.innerText))");
  expect_only_text_and_no_overflow();
}

TEST_F(web_view_in_browser, turns_pages_by_cursor_and_comes_back_to_the_same_page) {
  env.provider.set_script(answer_in_requested_format);
  env.write_experiment(30);
  const std::string run = env.run().document().at("id");
  const auto units = env.query({"show", run});
  ASSERT_EQ(units.size(), 60);
  tab->open(text_at(env.query({"view", run}), "url") + "/units");
  const std::string listed = "[...document.querySelectorAll('td a')].map(link => link.textContent)";
  tab->wait_for(listed + ".length === 50");
  auto seen = tab->evaluate(listed).get<std::set<std::string>>();
  tab->choose("Next");
  tab->wait_for(listed + ".length === 10");
  const strings second_page = tab->evaluate(listed);
  seen.insert(second_page.begin(), second_page.end());
  EXPECT_EQ(seen.size(), units.size());

  tab->choose(second_page.front());
  tab->wait_for_text("Exact conversation");
  tab->evaluate("history.back()");
  tab->wait_for_text("Page 2");
  EXPECT_EQ(tab->evaluate(listed), json(second_page));
}

}  // namespace
}  // namespace understudy::testing
