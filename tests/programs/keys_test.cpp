// Where keys and a provider's words may and may not go.

#include "tests/programs/fixture.hpp"
#include "tests/programs/sorting_office.hpp"

namespace understudy::testing {
namespace {

TEST(keys, a_running_run_keeps_its_key_at_its_own_address_when_the_provider_is_edited) {
  lab here;
  std::atomic<int> requests_with_old_key = 0;
  const net::http_server other{
      net::tcp_port{}, [&](net::exchange& wire) {
        requests_with_old_key +=
            contains(header_value(wire.head().headers, "authorization"), scripted_provider::key) ? 1 : 0;
        wire.respond({401});
      }};
  here.configure({{"max_in_flight", "2"}});
  here.write_experiment(10);
  const auto held = hold_after(here, 0);
  const auto first = here.run_detached();
  wait_until([&] { return here.provider.calls() == 2; });

  here.environment["OTHER_KEY"] = "sk-another-0123456789";
  here.configure(
      {{"base_url", fmt::format("'http://127.0.0.1:{}/v1'", other.port())}, {"api_key_env", "'OTHER_KEY'"}});
  EXPECT_EQ(here.run({"--set", "seed=2"}).document().at("reason"), "credentials");
  held->open();
  EXPECT_THAT(here.command({"watch", first}), exits(0));
  EXPECT_EQ(requests_with_old_key, 0);
}

TEST(keys, one_whose_variable_has_a_plain_name_does_not_reach_a_scoring_command) {
  lab here;
  here.environment["LAB_ACCESS"] = std::string{scripted_provider::key};
  here.configure({{"api_key_env", "'LAB_ACCESS'"}});
  write_sorting_experiment(
      here, "generations = 1\nmetric = 'command'\ncommand = ['sh', '-c', 'env >> seen.txt; echo 0.5']");
  here.provider.follow(work_in_sorting_office);
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_THAT(here.read("seen.txt"), AllOf(HasSubstr("PATH="), Not(HasSubstr("LAB_ACCESS"))));
}

TEST(log, a_providers_words_cannot_start_a_line_of_their_own) {
  lab here;
  here.environment["UNDERSTUDY_LOG"] = "debug";
  here.write_experiment(1);
  here.provider.follow([](const received_call& call) {
    call.refuse(call.number == 0 ? 503 : 401, "error",
                "No.\n2027-01-01 00:00:00 info: forged\r\x1b[2Kforged");
  });
  ASSERT_THAT(here.run(), exits(3));
  EXPECT_THAT(here.read("home/daemon.log"),
              AllOf(HasSubstr("forged"), Not(HasSubstr("\n2027-01-01 00:00:00 info: forged")),
                    Not(HasSubstr("\r")), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace understudy::testing
