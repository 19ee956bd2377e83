#include <re2/re2.h>

#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

/// A coordinator on loopback, with certificates of its own.
struct coordinator {
  explicit coordinator(lab& environment) : env{environment} {
    env.query({"cluster", "init"});
    listen_on(0);
    RE2::PartialMatch(daemon->stderr_so_far(), R"(may join on port (\d+))", &port);
  }

  void listen_on(int number) {
    env.configure({}, fmt::format("[cluster]\nlisten = '127.0.0.1:{}'", number));
    daemon = env.start_daemon();
  }

  std::unique_ptr<running_command> start_worker(
      const std::string& certificates = "home/cluster/worker") const {
    return std::make_unique<running_command>(env.options_for(
        "understudyd",
        {"--join", fmt::format("127.0.0.1:{}", port), "--certificates", certificates, "--evaluators", "1"}));
  }

  json workers() const { return env.query({"daemon", "status"}).at("workers"); }

  lab& env;
  std::unique_ptr<running_command> daemon;
  int port = 0;
};

TEST(cluster, the_work_of_a_killed_and_a_frozen_worker_is_done_again_with_the_same_results) {
  const std::string study = "metrics = ['bertscore', 'cosine']\ntasks = 'sentiment'\n";
  lab single_machine;
  single_machine.write_experiment(12, install_tiny_encoder(single_machine) + study);
  ASSERT_THAT(single_machine.run(), exits(0));

  lab env;
  env.write_experiment(12, install_tiny_encoder(env) + study);
  const coordinator server{env};
  const std::array workers{server.start_worker(), server.start_worker(), server.start_worker()};
  wait_until([&] { return server.workers().size() == 3; });
  // Both take a job that they will never finish.
  workers[0]->signal(SIGSTOP);
  workers[1]->signal(SIGSTOP);
  const auto run = env.run_detached();
  wait_until([&] { return env.query({"status", run}).at("units").at("done") > 0; });
  workers[0]->signal(SIGKILL);
  EXPECT_EQ(final_results(env, run), single_machine.read("out/results.jsonl"));
  ASSERT_EQ(server.workers().size(), 1);
  EXPECT_GT(server.workers().at(0).at("texts"), 0);

  workers[1]->signal(SIGCONT);
  wait_until([&] { return server.workers().size() == 2; });
}

TEST(cluster, a_killed_worker_disconnects_no_other) {
  lab env;
  env.write_experiment(2, install_tiny_encoder(env) + "metrics = 'cosine'\n");
  const coordinator server{env};
  const std::array workers{server.start_worker(), server.start_worker()};
  wait_until([&] { return server.workers().size() == 2; });
  workers[0]->signal(SIGKILL);
  wait_until([&] { return contains(server.daemon->stderr_so_far(), "has gone"); });
  ASSERT_THAT(env.run(), exits(0));
  ASSERT_EQ(server.workers().size(), 1);
  EXPECT_GT(server.workers().at(0).at("texts"), 0);
  EXPECT_THAT(server.daemon->stderr_so_far(), Not(::testing::ContainsRegex("has gone.*has gone")));
}

TEST(cluster, a_worker_outlasts_its_coordinator) {
  lab env;
  coordinator server{env};
  const auto worker = server.start_worker();
  wait_until([&] { return server.workers().size() == 1; });
  env.query({"daemon", "stop"});
  EXPECT_THAT(server.daemon->finish(), exits(0));
  server.listen_on(server.port);
  wait_until([&] { return server.workers().size() == 1; });
}

TEST(cluster, nobody_joins_or_listens_without_the_right_certificate) {
  lab env;
  const coordinator server{env};
  env.query({"cluster", "init", "foreign"});
  // It trusts the coordinator, so only the coordinator's own check can keep it out.
  env.folder.write("foreign/worker/ca.pem",
                   env.read("foreign/worker/ca.pem") + env.read("home/cluster/worker/ca.pem"));
  const auto refused = server.start_worker("foreign/worker")->finish();
  EXPECT_THAT(refused, exits(1));
  EXPECT_THAT(refused.err, HasSubstr("has refused this worker"));
  EXPECT_THAT(server.start_worker("nowhere")->finish(), exits(2));
  EXPECT_THAT(server.start_worker("home/cluster/coordinator")->finish(), exits(2));
  EXPECT_THAT(server.daemon->stderr_so_far(), Not(HasSubstr("has joined")));
  EXPECT_THAT(env.command({"cluster", "init"}), exits(2));

  const lab no_certificates;
  no_certificates.configure({}, "[cluster]\nlisten = '127.0.0.1:0'");
  EXPECT_THAT(running_command{no_certificates.options_for("understudyd", {})}.finish(), exits(2));
}

}  // namespace
}  // namespace understudy::testing
