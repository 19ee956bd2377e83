// Keys reach only their own provider, and a provider's messages cannot forge log lines.

#include "tests/programs/evolve_setup.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(keys, a_running_run_keeps_its_key_at_its_own_address_when_the_provider_is_edited) {
  lab env;
  std::atomic<int> requests_with_old_key = 0;
  const net::http_server other{
      net::tcp_port{}, [&](net::exchange& exchange) {
        requests_with_old_key +=
            contains(header_value(exchange.head().headers, "authorization"), scripted_provider::key) ? 1 : 0;
        exchange.respond({401});
      }};
  env.configure({{"max_in_flight", "2"}});
  env.write_experiment(10);
  const auto call_gate = hold_after(env, 0);
  const auto first = env.run_detached();
  wait_until([&] { return env.provider.calls() == 2; });

  env.environment["OTHER_KEY"] = "sk-another-0123456789";
  env.configure(
      {{"base_url", fmt::format("'http://127.0.0.1:{}/v1'", other.port())}, {"api_key_env", "'OTHER_KEY'"}});
  EXPECT_EQ(env.run({"--set", "seed=2"}).document().at("reason"), "credentials");
  call_gate->open();
  EXPECT_THAT(env.command({"watch", first}), exits(0));
  EXPECT_EQ(requests_with_old_key, 0);
}

TEST(keys, a_key_in_a_variable_of_any_name_does_not_reach_a_scoring_command) {
  lab env;
  env.environment["LAB_ACCESS"] = std::string{scripted_provider::key};
  env.configure({{"api_key_env", "'LAB_ACCESS'"}});
  write_evolve_experiment(
      env, "generations = 1\nmetric = 'command'\ncommand = ['sh', '-c', 'env >> seen.txt; echo 0.5']");
  env.provider.set_script(evolve_models);
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("seen.txt"), AllOf(HasSubstr("PATH="), Not(HasSubstr("LAB_ACCESS"))));
}

TEST(log, a_providers_message_cannot_forge_a_line) {
  lab env;
  env.environment["UNDERSTUDY_LOG"] = "debug";
  env.write_experiment(1);
  env.provider.set_script([](const received_call& call) {
    call.refuse(call.number == 0 ? 503 : 401, "error",
                "No.\n2027-01-01 00:00:00 info: forged\r\x1b[2Kforged");
  });
  ASSERT_THAT(env.run(), exits(3));
  EXPECT_THAT(env.read("home/daemon.log"),
              AllOf(HasSubstr("forged"), Not(HasSubstr("\n2027-01-01 00:00:00 info: forged")),
                    Not(HasSubstr("\r")), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace understudy::testing
