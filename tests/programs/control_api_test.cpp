#include <future>
#include <list>
#include <random>

#include "daemon/runs/cpu_allowance.hpp"
#include "net/client.hpp"
#include "net/url.hpp"
#include "tests/programs/panel_setup.hpp"

namespace understudy::testing {
namespace {

/// The lines of one stream, read on the client's thread. Destroying it closes the connection.
class line_reader {
public:
  line_reader(const net::endpoint& daemon, const std::string& target) {
    reading_ = std::async(std::launch::async, [this, daemon, target] {
      std::ignore = http_.fetch(daemon, {"GET", target}, {.on_body = [this](const auto&, auto piece) {
                                  const std::scoped_lock lock{mutex_};
                                  text_ += piece;
                                  return true;
                                }});
    });
    wait_until([this] { return !lines().empty(); });
  }
  ~line_reader() { http_.stop(); }

  std::vector<json> lines() const {
    const std::scoped_lock lock{mutex_};
    std::vector<json> parsed;
    for (const auto& line : split_trimmed(text_.substr(0, text_.rfind('\n') + 1), '\n')) {
      parsed.push_back(json::parse(line));
    }
    return parsed;
  }

  /// Waits for the stream to end.
  json last_line() const {
    reading_.wait();
    return lines().back();
  }

private:
  net::http_client http_;
  mutable std::mutex mutex_;
  std::string text_;
  std::future<void> reading_;
};

class api_routes : public ::testing::Test {
protected:
  api_routes() {
    env.environment["UNDERSTUDY_LOG"] = "debug";
    daemon = env.start_daemon();
    env.write_experiment(6);
  }

  http_response fetch(const std::string& method, const std::string& target, std::string body = "") {
    return http.fetch(socket, {method, target, {}, std::move(body)}).value();
  }
  std::string target(std::string_view part) const { return fmt::format("/v1/runs/{}/{}", run, part); }
  json get(std::string_view part) { return json::parse(fetch("GET", target(part)).body); }

  /// `part` ends where the cursor goes.
  json all_pages(const std::string& part, const std::string& list) {
    auto all = json::array();
    for (json cursor = ""; !cursor.is_null();) {
      const auto page = get(part + cursor.get<std::string>());
      all.insert(all.end(), page.at(list).begin(), page.at(list).end());
      cursor = page.at("next_cursor");
    }
    return all;
  }

  /// Returns once that many units are done and the other calls are held.
  std::shared_ptr<gate> start_held_after(int units) {
    auto call_gate = hold_after(env, units);
    env.write_experiment(6, "methods = ['scp']");
    run = env.run_detached();
    wait_until([&] {
      const auto status = env.query({"status", run});
      return status.at("units").at("done") == units && status.at("calls").at("in_flight") == 6 - units;
    });
    return call_gate;
  }

  void restart() {
    daemon->kill();
    daemon = env.start_daemon();
  }

  std::ptrdiff_t computations() const {
    return std::ranges::count_if(split_trimmed(daemon->stderr_so_far(), '\n'),
                                 [](const auto& line) { return contains(line, "computed its figures"); });
  }

  lab env;
  std::unique_ptr<running_command> daemon;
  net::endpoint socket{.base_url = "http://understudy", .socket_path = env.home / "daemon.sock"};
  net::http_client http;
  std::string run;
};

TEST_F(api_routes, streams_follow_a_run_through_a_pause_to_its_removal) {
  const line_reader all{socket, "/v1/events"};
  const auto wait_for_state = [&](const json& state) {
    wait_until([&] {
      const auto runs = all.lines().back().at("runs");
      return state == (runs.empty() ? json() : runs.front().at("state"));
    });
  };
  EXPECT_THAT(all.lines().front().at("runs"), IsEmpty());
  const auto call_gate = start_held_after(2);
  const line_reader one{socket, target("events")};
  EXPECT_EQ(one.lines().front().at("run"), env.query({"status", run}));
  wait_for_state("running");

  fetch("POST", target("pause"));
  wait_until([&] { return one.lines().back().at("run").at("state") == "paused"; });
  wait_for_state("paused");
  call_gate->open();
  const auto last = one.last_line().at("result");
  EXPECT_EQ(last.at("calls").at("in_flight"), 0);
  EXPECT_NEAR(last.at("spent_usd").get<double>(), env.provider.bill_usd(), rounding);

  env.query({"resume", run});
  wait_for_state("done");
  env.query({"rm", run});
  wait_for_state(nullptr);
}

TEST_F(api_routes, a_stream_leaves_no_thread_and_does_not_delay_a_stop) {
  const auto call_gate = start_held_after(2);
  const auto tasks =
      fmt::format("/proc/{}/task", json::parse(fetch("GET", "/v1/daemon").body).at("pid").dump());
  const auto threads = [&] { return std::distance(std::filesystem::directory_iterator{tasks}, {}); };
  std::list<line_reader> readers;
  for (int count = 0; count < 10; ++count) {
    readers.emplace_back(socket, target("events"));
    readers.emplace_back(socket, "/v1/events");
  }
  const auto with_streams = threads();
  readers.clear();
  wait_until([&] { return threads() <= with_streams - 20; });

  const line_reader open{socket, "/v1/events"};
  call_gate->open();
  daemon->signal(SIGTERM);
  EXPECT_THAT(daemon->finish().err, Not(HasSubstr("work under way")));
  EXPECT_TRUE(open.last_line().contains("runs"));
}

TEST_F(api_routes, pages_of_any_size_give_each_row_and_unit_once) {
  env.write_experiment(12);
  run = env.run().document().at("id");
  const auto rows = all_pages("rows?cursor=", "rows");
  const auto exported = env.read_lines("out/results.jsonl");
  ASSERT_EQ(rows.size(), exported.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    EXPECT_EQ(rows[index].at("row"), exported[index]);
  }
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  for (const std::string prefix : {"", "u1", "u1/", "u1/scp", "u11/", "v"}) {
    const auto query = fmt::format("?prefix={}&limit={}&cursor=", prefix, 1 + random() % 5);
    auto expected = json::array();
    std::ranges::copy_if(rows, std::back_inserter(expected),
                         [&](const json& row) { return text_at(row, "unit").starts_with(prefix); });
    EXPECT_EQ(all_pages("rows" + query, "rows"), expected) << query;
    EXPECT_EQ(all_pages("units" + query, "units"), get("units?prefix=" + prefix)) << query;
    EXPECT_EQ(get("units?prefix=" + prefix).size(), expected.size()) << query;
  }
  EXPECT_THAT(all_pages("units?state=failed&cursor=", "units"), IsEmpty());
}

TEST_F(api_routes, a_unit_that_has_only_had_an_answer_is_listed_as_pending) {
  env.write_experiment(3, "methods = ['ccp-g']", "budget_usd = 1\nmax_calls = 1");
  run = env.run().document().at("id");
  const auto pending = all_pages("units?state=pending&limit=1&cursor=", "units");
  ASSERT_EQ(pending.size(), 1);
  EXPECT_EQ(get("units/" + net::percent_encode(text_at(pending[0], "id"))).at("calls").size(), 1);
}

TEST_F(api_routes, a_search_reads_values_in_any_case_and_a_bounded_part_at_a_time) {
  const auto filler = std::string(200'000, 'x');
  env.provider.set_script([&](const received_call& call) {
    const bool is_old = contains(call.request.turns().front(), "age: old");
    send_text(call, (is_old ? R"(Très "BON" (1.5). )" : "Fine. ") + filler);
  });
  write_panel_experiment(env, 4, "[[panel.questions]]\nid = 'why'\ntext = 'Why?'\ntype = 'text'");
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  run = result.document().at("id");
  const auto matches = [&](std::string_view text) {
    return all_pages("rows?search=" + net::percent_encode(text) + "&cursor=", "rows").size();
  };
  EXPECT_EQ(matches(R"(TRÈS "bon" (1)"), 2);
  EXPECT_EQ(matches("f.ne"), 0);
  EXPECT_EQ(matches("question"), 0);
  const auto first_page = get("rows?search=nowhere");
  EXPECT_THAT(first_page.at("rows"), IsEmpty());
  EXPECT_TRUE(first_page.at("next_cursor").is_string());
}

TEST_F(api_routes, rows_can_be_selected_by_their_peoples_columns) {
  use_panel_model(env);
  write_panel_experiment(env, 12, intent_question);
  run = env.run().document().at("id");
  const auto users = [&](std::string_view conditions) {
    return names_in(get("rows?people=" + net::percent_encode(conditions)).at("people"));
  };
  EXPECT_EQ(users("").size(), 12);
  EXPECT_THAT(users("AGE = Old"), ::testing::UnorderedElementsAre("u0", "u4", "u8"));
  EXPECT_THAT(users("town=York, weight < 2"), ::testing::UnorderedElementsAre("u3", "u6", "u9"));
  EXPECT_THAT(users("town != bath, weight >= 9"), ::testing::ElementsAre("u0"));
  EXPECT_THAT(fetch("GET", target("rows?people=twon%3DYork")).body, HasSubstr("no column"));
  EXPECT_EQ(get("rows?people=age%3Dold").at("rows").size(), 3 * 2);
  EXPECT_EQ(fetch("GET", target("rows?people=age%3Cold")).status, 400);
}

TEST_F(api_routes, figures_are_computed_once_and_again_after_any_change) {
  const auto call_gate = start_held_after(2);
  std::vector<std::future<json>> requests(6);
  std::ranges::generate(requests,
                        [&] { return std::async(std::launch::async, [&] { return get("summary"); }); });
  for (auto& request : requests) {
    EXPECT_EQ(request.get().at("run").at("units").at("done"), 2);
  }
  EXPECT_EQ(get("report").at("run").at("state"), "running");
  EXPECT_EQ(get("live").at("is_current"), true);
  EXPECT_EQ(computations(), 1);

  env.query({"resume", run, "--budget", "7"});
  EXPECT_EQ(get("summary").at("run").at("budget_usd"), 7);
  call_gate->open();
  line_reader{socket, target("events")}.last_line();
  EXPECT_EQ(get("summary").at("conditions").at(0).at("rows"), 6);
  env.query({"rm", run});
  EXPECT_EQ(fetch("GET", target("summary")).status, 404);
}

TEST_F(api_routes, live_figures_say_how_many_units_they_cover) {
  const auto call_gate = start_held_after(2);
  const auto wait_for_current = [&](int units) {
    json live;
    wait_until([&] {
      live = get("live");
      const auto& summary = live.at("summary");
      EXPECT_EQ(live.at("units_done"),
                summary.is_null() ? json(0) : summary.at("conditions").at(0).at("rows"));
      return live.at("is_current") == true;
    });
    EXPECT_EQ(live.at("units_done"), units);
    EXPECT_EQ(live.at("report"), get("report"));
  };
  wait_for_current(2);
  call_gate->open();
  line_reader{socket, target("events")}.last_line();
  wait_for_current(6);
}

TEST_F(api_routes, the_figures_are_those_of_the_export_which_is_not_summarised_twice) {
  const auto status = env.run().document();
  run = status.at("id");
  EXPECT_EQ(status.at("finding"), summary_of(env).at("finding"));
  EXPECT_EQ(status.at("out"), canonical(env.folder / "out").string());
  EXPECT_EQ(computations(), 0);
  restart();
  EXPECT_EQ(get("summary"), summary_of(env));
  EXPECT_EQ(fetch("GET", target("page")).body, env.read("out/report.html"));
  EXPECT_EQ(computations(), 1);
}

TEST_F(api_routes, a_bad_request_is_refused_with_the_reason) {
  run = env.run().document().at("id");
  for (const std::string part :
       {"rows?cursor=zz", "rows?cursor=0", "rows?limit=0", "rows?limit=-1", "rows?limit=", "units?limit=5x",
        "units?state=lost", "rows?file=absent", "export?calls=yes"}) {
    const auto reply = fetch("GET", target(part));
    EXPECT_EQ(reply.status, 400) << part;
    EXPECT_THAT(reply.body, HasSubstr(split(split(part, '?').back(), '=').front()));
  }
  EXPECT_EQ(fetch("GET", target("rows?search=" + std::string(201, 'x'))).status, 400);
  EXPECT_EQ(fetch("GET", target("rows?search=%FF%00&prefix=%FF&limit=99999999999999999999")).status, 200);

  const auto bad_key = fetch("POST", target("cancel"), R"({"keys": {"LAB_KEY": ["secret"]}})");
  EXPECT_THAT(bad_key.body, AllOf(HasSubstr("keys.LAB_KEY must be a text"), Not(HasSubstr("secret"))));
  EXPECT_THAT(fetch("POST", "/v1/characters/check", R"({"user_name": [1]})").body,
              HasSubstr("user_name must"));
  const auto wrong_method = fetch("PUT", "/v1/runs");
  EXPECT_EQ(wrong_method.status, 405);
  EXPECT_EQ(header_value(wrong_method.headers, "allow"), "GET, POST");
}

TEST(cpu_allowance, grows_by_the_larger_share_up_to_its_capacity) {
  daemon::cpu_allowance allowance{{0s, 0s}};
  allowance.spend(3s);
  EXPECT_NEAR(allowance.balance({100s, 1s}).count(), -1, rounding);
  EXPECT_NEAR(allowance.balance({110s, 21s}).count(), -0.5, rounding);
  EXPECT_EQ(allowance.balance({1000s, 21s}), daemon::cpu_allowance::capacity);
}

}  // namespace
}  // namespace understudy::testing
