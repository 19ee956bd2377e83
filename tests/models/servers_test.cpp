#include "models/servers.hpp"

#include <atomic>
#include <csignal>
#include <thread>

#include "core/files.hpp"
#include "core/text.hpp"
#include "net/server.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::models {
namespace {

/// The fake llama-server logs how it was started, and links its socket to a server in the test.
class supervising : public ::testing::Test {
protected:
  void write_server(std::string_view beginning) const {
    write_script(scratch, "bin/llama-server",
                 fmt::format(R"(echo $$ >> ../pids; echo "$@" > ../arguments; env > ../variables
      {}
      ln -s ../health.sock "$4" && exec sleep 600)",
                             beginning));
  }

  void SetUp() override { write_server(""); }

  std::vector<pid_t> pids() const {
    std::vector<pid_t> started;
    const auto lines = read_file(scratch / "pids");
    for (const auto line : split(trim(lines), '\n')) {
      started.push_back(std::stoi(std::string{line}));
    }
    return started;
  }

  static void await_end(pid_t pid) {
    while (kill(pid, 0) == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  }

  testing::scratch_folder scratch;
  model_file model{scratch.write("model.gguf", bare_gguf("chat")), "digest"};
  server_options options{.runtime_folder = scratch / std::string(120, 'r'), .slots = 3};
  std::atomic<int> loading_replies_left;
  net::http_server health{net::unix_socket{scratch / "health.sock"}, [this](net::exchange& call) {
                            call.respond({loading_replies_left-- > 0 ? 503 : 200});
                          }};
  testing::scoped_variable program{"UNDERSTUDY_LLAMA_SERVER", scratch / "bin/llama-server"};
};

TEST_F(supervising, shares_one_healthy_server_and_stops_it_at_the_end) {
  const testing::scoped_variable key{"LAB_PASSWORD", "secret"};
  const testing::scoped_variable tuning{"LLAMA_ARG_THREADS", "7"};
  loading_replies_left = 2;
  std::optional<model_servers> servers{options};
  const auto lease = await_lease(*servers, model).value();
  EXPECT_LT(loading_replies_left, 0);
  EXPECT_EQ(await_lease(*servers, model).value()->api_key, lease->api_key);
  EXPECT_THAT(read_file(scratch / "arguments"), ::testing::HasSubstr("--parallel 3 --ctx-size 3072"));
  const auto variables = read_file(scratch / "variables");
  EXPECT_TRUE(contains(variables, "LLAMA_API_KEY=" + lease->api_key));
  EXPECT_TRUE(contains(variables, "LLAMA_ARG_THREADS=7"));
  EXPECT_FALSE(contains(variables, "LAB_PASSWORD"));

  servers.reset();
  ASSERT_EQ(pids().size(), 1);
  EXPECT_NE(kill(pids().front(), 0), 0);
  EXPECT_FALSE(std::filesystem::exists(lease->endpoint.socket_path));
}

TEST_F(supervising, restarts_a_dead_server_until_it_keeps_dying) {
  model_servers servers{options};
  for (std::size_t starts = 1; starts <= 3; ++starts) {
    ASSERT_TRUE(await_lease(servers, model));
    ASSERT_EQ(pids().size(), starts);
    kill(pids().back(), SIGKILL);
    await_end(pids().back());
  }
  EXPECT_THAT(await_lease(servers, model).error(), ::testing::HasSubstr("status 137"));
}

TEST_F(supervising, quotes_the_log_of_a_server_that_cannot_start_and_later_tries_afresh) {
  write_server("seq 5000; echo unknown architecture >&2; exit 1");
  model_servers servers{options};
  EXPECT_THAT(await_lease(servers, model).error(),
              ::testing::ContainsRegex("died 3 times.*\\.log.*5000\nunknown architecture$"));
  EXPECT_EQ(pids().size(), 3);
  write_server("");
  EXPECT_TRUE(await_lease(servers, model));
}

TEST_F(supervising, stops_a_server_only_once_nobody_holds_a_lease) {
  options.idle_max = {};
  model_servers servers{options};
  auto lease = await_lease(servers, model).value();
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  EXPECT_EQ(kill(pids().back(), 0), 0);
  lease.reset();
  await_end(pids().back());
  EXPECT_TRUE(await_lease(servers, model));
  EXPECT_EQ(pids().size(), 2);
}

TEST_F(supervising, answers_those_who_still_wait_when_it_stops) {
  write_server("exec sleep 600");
  std::vector<std::string> errors;
  {
    model_servers servers{options};
    servers.lease(model, [&](const lease_result& first) {
      errors.push_back(first.error());
      servers.lease(model, [&](const lease_result& second) { errors.push_back(second.error()); });
    });
  }
  EXPECT_THAT(errors, ::testing::ElementsAre("The daemon is stopping.", "The daemon is stopping."));
}

TEST_F(supervising, reports_a_model_that_has_gone) {
  remove(model.gguf);
  model_servers servers{options};
  EXPECT_THAT(await_lease(servers, model).error(), ::testing::HasSubstr(model.gguf));
}

}  // namespace
}  // namespace understudy::models
