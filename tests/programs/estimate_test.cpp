#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

TEST(estimate, has_the_exact_calls_and_a_range_that_holds_the_cost_and_needs_no_key) {
  lab env;
  env.write_experiment(10, all_methods, "");
  const auto key = std::exchange(env.environment["LAB_KEY"], std::nullopt);
  const auto estimate = env.query({"estimate", "experiment.toml"});
  const auto in_batches = env.query({"estimate", "experiment.toml", "--set", "batch=true"});
  EXPECT_THAT(env.command({"estimate", "experiment.toml"}).out, HasSubstr("Set budget_usd"));
  EXPECT_EQ(env.provider.connections(), 0);
  EXPECT_THAT(env.query({"ls"}), IsEmpty());

  env.environment["LAB_KEY"] = key;
  ASSERT_THAT(env.run({"--set", "budget_usd=1"}), exits(0));
  const auto& cost = estimate.at("cost_usd");
  EXPECT_EQ(estimate.at("calls"), env.provider.calls());
  EXPECT_LT(cost.at("low"), env.provider.bill_usd());
  EXPECT_GT(cost.at("high"), env.provider.bill_usd());
  EXPECT_GT(cost.at("worst"), cost.at("high"));
  EXPECT_NEAR(in_batches.at("cost_usd").at("worst"), cost.at("worst").get<double>() / 2, 1e-9);
}

TEST(estimate, counts_only_what_has_not_been_bought) {
  const lab env;
  env.write_experiment(10, "methods = 'ccp-g'", "budget_usd = 1\nmax_calls = 23");
  ASSERT_THAT(env.run(), exits(3));
  const auto estimate = env.query({"estimate", "experiment.toml"});
  EXPECT_EQ(estimate.at("reused_calls"), 23);
  EXPECT_EQ(estimate.at("calls"), 50 - 23);
}

TEST(projection, nears_the_final_cost_early_and_warns_if_the_budget_is_too_small) {
  lab env;
  env.configure({{"max_in_flight", "4"}});
  env.write_experiment(40, all_methods, "budget_usd = 0.08\nmax_calls = 36");
  const auto early = env.run().document();
  EXPECT_THAT(text_at(early, "warning"), HasSubstr("will not reach the end"));

  env.query({"resume", early.at("id"), "--budget", "1", "--max-calls", "1000"});
  ASSERT_THAT(env.command({"watch", early.at("id")}), exits(0));
  EXPECT_NEAR(early.at("projected_usd"), env.provider.bill_usd(), 0.1 * env.provider.bill_usd());

  const auto call_gate = hold_after(env, 0);
  const auto underfunded =
      env.command({"run", "experiment.toml", "--detach", "--set", "seed=2", "--set", "budget_usd=0.01"});
  EXPECT_THAT(underfunded.err, HasSubstr("will cost at least"));
  call_gate->open();
}

TEST(doctor, passes_a_good_setup_and_names_each_kind_of_problem) {
  lab env;
  const auto doctor_output = [&] {
    const auto result = env.command({"doctor"});
    EXPECT_THAT(result, exits(1));
    return result.out;
  };
  env.configure({}, "[prices.'a/b']\ninptu = 1");
  EXPECT_THAT(doctor_output(), HasSubstr("inptu"));
  EXPECT_THAT(env.command({"ls"}), exits(0));
  env.configure({{"api_key_env", "'UNSET_KEY'"}});
  EXPECT_THAT(doctor_output(), HasSubstr("UNSET_KEY"));
  env.configure({{"base_url", to_text(scripted_provider{env.certificate}.base_url())}});
  EXPECT_THAT(doctor_output(), HasSubstr("refused"));
  env.configure();
  env.environment["LAB_KEY"] = "sk-wrong-0123456789";
  EXPECT_THAT(doctor_output(), AllOf(HasSubstr("401"), Not(HasSubstr("sk-wrong"))));

  env.environment["LAB_KEY"] = scripted_provider::key;
  EXPECT_THAT(to_text(env.query({"doctor"})), HasSubstr("takes the key"));
  EXPECT_EQ(env.provider.bill_usd(), 0);
}

TEST(prices, an_import_keeps_an_announced_rise_and_leaves_out_models_with_a_fee_for_each_search) {
  const lab env;
  env.folder.write("litellm.json", R"({
    "gemini/gemini-3.8-flash": {"litellm_provider": "gemini", "mode": "chat", "input_cost_per_token": 7.5e-7, "output_cost_per_token": 3.75e-6,
                                "supports_function_calling": true, "search_context_cost_per_query": {"search_context_size_low": 0.01}},
    "lab/answers": {"litellm_provider": "lab", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6,
                    "search_context_cost_per_query": {"search_context_size_low": 0.005}},
    "lab/sonar": {"litellm_provider": "lab", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6},
    "old": {"litellm_provider": "lab", "mode": "chat", "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6,
            "deprecation_date": "2026-01-01", "successor_model": "model",
            "scheduled_pricing": [{"effective_at": "2025-06-01T00:00:00Z", "output_cost_per_token": 3e-6}]}})");
  EXPECT_EQ(env.query({"prices", "import", "litellm.json"}).at("skipped"), 2);

  const auto flash = env.query({"prices", "list", "gemini/gemini-3.8-flash"}).at("prices").at(0);
  EXPECT_EQ(flash.value("later", flash).at("output"), 7.5);
  EXPECT_EQ(env.query({"prices", "list", "lab/old"}).at("prices").at(0).at("output"), 3);
  env.write_experiment(1);
  EXPECT_THAT(env.command({"estimate", "--set", "model=lab/old"}).err,
              HasSubstr("lab/old was retired on 2026-01-01. Its successor is lab/model."));
}

TEST(prices, imported_prices_override_the_shipped_ones_but_not_the_users) {
  const lab env;
  env.folder.write("litellm.json", R"({
    "sample_spec": {"litellm_provider": "one of many", "mode": "chat or not", "input_cost_per_token": "a number"},
    "model": {"litellm_provider": "lab", "mode": "chat", "input_cost_per_token": 9e-6, "output_cost_per_token": 9e-6},
    "lab/other": {"litellm_provider": "lab", "mode": "chat", "input_cost_per_token": 5.46875e-07, "output_cost_per_token": 2e-6,
                  "output_cost_per_reasoning_token": 3e-6, "cache_read_input_token_cost": 1e-7, "input_cost_per_token_batches": 2.734375e-07,
                  "input_cost_per_token_above_200k_tokens": 1e-6, "output_cost_per_token_above_200k_tokens": 4e-6},
    "lab/tiered": {"litellm_provider": "lab", "mode": "chat", "tiered_pricing": [
        {"range": [0, 1000], "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6},
        {"range": [1000, 9000.0], "input_cost_per_token": 3e-6, "output_cost_per_token": 4e-6}]},
    "lab/unpriced": {"litellm_provider": "lab", "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0},
    "lab/painter": {"litellm_provider": "lab", "mode": "image_generation", "input_cost_per_token": 1e-6},
    "stray": 7})");
  EXPECT_EQ(env.query({"prices", "import", "litellm.json"}).at("skipped"), 4);

  const auto prices = env.query({"prices", "list", "lab/"}).at("prices");
  ASSERT_EQ(prices.size(), 3);
  EXPECT_EQ(prices.at(0).at("input"), 0.4);
  EXPECT_EQ(
      nlohmann::json::parse(to_text(prices.at(1))),
      nlohmann::json::parse(
          R"({"input": 0.546875, "cached_input": 0.1, "cache_write": 0.546875, "output": 3.0, "model": "lab/other",
      "batch_factor": 0.5, "flex_factor": 0.5, "priority_factor": 2,
      "long_context": {"input": 1.0, "cached_input": 0.1, "cache_write": 1.0, "output": 4.0, "above_tokens": 200000}})"));
  EXPECT_EQ(prices.at(2).at("input"), 1);
  EXPECT_EQ(prices.at(2).at("long_context").at("output"), 4);

  for (const auto* damaged : {"<html>", "[]", "{\"a\": {"}) {
    env.folder.write("litellm.json", damaged);
    EXPECT_THAT(env.command({"prices", "import", "litellm.json"}), exits(2));
  }
  EXPECT_EQ(env.query({"prices", "list", "lab/"}).at("prices"), prices);
}

TEST(estimate, is_given_with_a_note_where_no_local_server_can_be_installed) {
  lab env;
  env.environment["PATH"] = env.folder / "no programs";
  env.environment["UNDERSTUDY_LLAMA_SERVER"] = std::nullopt;
  env.environment["UNDERSTUDY_CACHE"] = env.folder / "cache";
  env.query({"init", "panel", "."});
  const auto estimate = env.query({"estimate"});
  EXPECT_GT(estimate.at("calls"), 0);
  EXPECT_THAT(to_text(estimate.at("notes")), HasSubstr("can install llama-server only"));
}

}  // namespace
}  // namespace understudy::testing
