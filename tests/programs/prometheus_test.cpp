#include <re2/re2.h>

#include "net/client.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// Parses the samples by name and labels, without their common prefix.
std::map<std::string, double> samples_in(const std::string& page) {
  std::map<std::string, double> samples;
  for (const auto& line : split_trimmed(page, '\n')) {
    std::string name;
    double value = 0;
    if (RE2::FullMatch(std::string{line}, R"(understudy_(\w+(?:\{\w+="[^"]*"(?:,\w+="[^"]*")*\})?) (\S+))",
                       &name, &value)) {
      EXPECT_TRUE(samples.emplace(name, value).second) << line;
    } else {
      EXPECT_TRUE(line.starts_with("# HELP ") || line.starts_with("# TYPE ")) << line;
    }
  }
  return samples;
}

TEST(prometheus, its_figures_agree_with_the_providers) {
  lab env;
  env.configure({{"max_in_flight", "2"}}, "[metrics]\nlisten = '127.0.0.1:0'\n");
  env.write_experiment(6, "methods = 'scp'");
  const auto daemon = env.start_daemon();
  std::string port;
  ASSERT_TRUE(RE2::PartialMatch(daemon->stderr_so_far(), R"(metrics are on port (\d+))", &port));
  const auto get = [&](const char* target) {
    return net::http_client{}.fetch({"http://127.0.0.1:" + port}, {"GET", target}).value();
  };

  const auto call_gate = hold_after(env, 0);
  auto run = env.run_detached();
  wait_until([&] { return env.provider.calls() == 2; });
  auto samples = samples_in(get("/metrics").body);
  EXPECT_EQ(samples.at(R"(calls_in_flight{model="lab/model"})"), 2);
  EXPECT_GT(samples.at(R"(calls_waiting{model="lab/model"})"), 0);
  EXPECT_GT(samples.at("reserved_usd"), 0);
  EXPECT_EQ(samples.at(R"(runs{state="running"})"), 1);

  env.provider.set_script([](const received_call& call) {
    call.number == 2 ? call.refuse(429, "rate_limit_exceeded", "Slow down.", {{"retry-after-ms", "1"}})
                     : call.answer();
  });
  call_gate->open();
  final_results(env, run);
  samples = samples_in(text_at(env.query({"daemon", "metrics"}), "text"));
  EXPECT_EQ(samples.at(R"(calls_answered_total{model="lab/model"})"), 6);
  EXPECT_EQ(samples.at(R"(call_duration_seconds_bucket{model="lab/model",le="+Inf"})"), 6);
  EXPECT_GT(samples.at(R"(call_duration_seconds_sum{model="lab/model"})"), 0);
  EXPECT_EQ(samples.at(R"(call_errors_total{model="lab/model",kind="rate_limited"})"), 1);
  EXPECT_EQ(samples.at(R"(calls_in_flight{model="lab/model"})") + samples.at("reserved_usd"), 0);
  EXPECT_NEAR(samples.at("spent_usd_total"), env.provider.bill_usd(), rounding);
  EXPECT_EQ(get("/v1/runs").status, 404);
}

}  // namespace
}  // namespace understudy::testing
