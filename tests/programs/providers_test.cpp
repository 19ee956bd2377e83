#include "metrics/cosine.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {
namespace {

constexpr std::string_view with_embeddings = "metrics = ['cosine']\nembedding_model = 'lab/model'";

TEST(providers, every_api_gives_the_same_results_and_its_own_bill_and_no_file_holds_the_key) {
  for (const auto& settings :
       std::vector<std::map<std::string, std::string>>{{{"api", "'anthropic'"}},
                                                       {{"api", "'azure'"}},
                                                       {{"api", "'azure'"}, {"api_version", "'2024-10-21'"}},
                                                       {{"stream", "true"}},
                                                       {{"api", "'responses'"}},
                                                       {{"api", "'responses'"}, {"stream", "true"}}}) {
    lab env;
    env.environment["UNDERSTUDY_LOG"] = "debug";
    env.configure(settings);
    env.write_experiment(2, all_methods);
    env.provider.set_script([](const received_call& call) {
      auto reply = default_reply(call.request);
      reply.usage.cached_input = std::exchange(reply.usage.input, 7) - 7;
      call.number == 0 ? call.refuse(503, "overloaded_error", scripted_provider::key) : call.answer(reply);
    });
    const auto result = env.run({"--calls"});
    ASSERT_THAT(result, exits(0));
    EXPECT_EQ(env.read("out/results.jsonl"), fault_free_results(env));
    EXPECT_NEAR(result.document().at("spent_usd"), env.provider.bill_usd(), rounding);
    EXPECT_THAT(env.files_with(scripted_provider::key), IsEmpty());
    EXPECT_THAT(result.err, Not(HasSubstr(std::string{scripted_provider::key})));
  }
}

TEST(providers, extra_headers_and_fields_and_the_experiments_sampling_reach_the_server) {
  const lab env;
  env.configure({{"extra_headers", "{X-Team = 'research'}"},
                 {"extra_body", "{top_k = 4, chat_template_kwargs = {enable_thinking = false}}"}});
  env.write_experiment(1, "", "budget_usd = 1\ntop_p = 0.9\nstop = ' the'");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_EQ(header_value(env.provider.requests().at(0).headers, "x-team"), "research");
  const auto body = env.provider.chat_requests().at(0).body;
  EXPECT_EQ(body.at("chat_template_kwargs").at("enable_thinking"), false);
  EXPECT_EQ(body.at("top_p"), 0.9);
  EXPECT_EQ(body.at("stop"), json::array({" the"}));
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    EXPECT_THAT(text_at(row, "text"), Not(HasSubstr(" the")));
  }
}

TEST(providers, a_reply_from_another_model_than_was_asked_for_is_reported_and_a_snapshot_is_not) {
  for (const auto& [served_model, is_reported] :
       {std::pair{"model-2026-09-22", false}, {"model-mini", true}}) {
    lab env;
    env.write_experiment(2);
    env.provider.set_script([served_model](const received_call& call) {
      auto reply = default_reply(call.request);
      reply.more_fields["model"] = served_model;
      call.answer(reply);
    });
    EXPECT_EQ(contains(text_at(env.run({"--calls"}).document(), "warning"), served_model), is_reported);
    EXPECT_EQ(contains(env.read("out/report.html"), served_model), is_reported);
    EXPECT_EQ(summary_of(env).at("served_by").at("lab/model"), json::array({served_model}));
    EXPECT_EQ(env.read_lines("out/calls.jsonl").at(0).at("served_by"), served_model);
  }
}

TEST(providers, the_responses_api_takes_batches) {
  const lab env;
  env.configure({{"api", "'responses'"}});
  env.write_experiment(2);
  ASSERT_THAT(env.run({"--set", "batch=true"}), exits(0));
  EXPECT_EQ(env.read("out/results.jsonl"), fault_free_results(env));
  EXPECT_EQ(env.provider.calls(), 0);
}

TEST(providers, a_certificate_from_the_wrong_authority_or_for_the_wrong_host_is_refused) {
  const lab env;
  env.write_experiment(2);
  const auto misnamed = make_certificate(env.folder / "other", "DNS:other.invalid");
  const scripted_provider impostor{misnamed};
  for (const auto& url : {env.provider.base_url(), impostor.base_url()}) {
    env.configure({{"base_url", to_text(url)}, {"ca_file", to_text(misnamed.ca_file)}});
    const auto result = env.run();
    EXPECT_THAT(result, exits(3));
    EXPECT_THAT(text_at(result.document(), "message"), HasSubstr("certificate"));
  }
  EXPECT_THAT(env.provider.requests(), IsEmpty());
  EXPECT_THAT(impostor.requests(), IsEmpty());
}

TEST(providers, ssl_cert_file_sets_the_certificate_authorities) {
  lab env;
  env.write_experiment(1);
  env.folder.write("home/config.toml",
                   fmt::format("[providers.lab]\nbase_url = '{}'\napi_key_env = 'LAB_KEY'\nfree = true",
                               env.provider.base_url()));
  env.environment["SSL_CERT_FILE"] = env.certificate.ca_file;
  EXPECT_THAT(env.run(), exits(0));
}

TEST(providers, a_redirect_is_not_followed) {
  lab env;
  env.write_experiment(2);
  const scripted_provider elsewhere{env.certificate};
  env.provider.set_script([target = elsewhere.base_url() + "/chat/completions"](const received_call& call) {
    call.exchange.respond({307, {{"Location", target}}});
  });
  EXPECT_THAT(text_at(env.run().document(), "message"), HasSubstr("redirect"));
  EXPECT_EQ(elsewhere.connections(), 0);
}

TEST(providers, a_pool_does_without_a_dead_server_and_uses_it_again_when_it_is_back) {
  lab env;
  std::optional<scripted_provider> second{env.certificate};
  const auto port = second->port();
  env.configure(
      {{"base_url", to_text({env.provider.base_url(), second->base_url()})}, {"max_in_flight", "4"}});
  second.reset();
  env.write_experiment(200);
  const auto delay = std::make_shared<std::atomic<int>>(200);
  env.provider.set_script([delay](const received_call& call) { answer_after(1ms * delay->load())(call); });

  const auto id = env.run_detached();
  wait_until([&] { return env.provider.calls() >= 8; });
  second.emplace(env.certificate, port);
  wait_until([&] { return second->calls() >= 8; });
  *delay = 0;
  EXPECT_EQ(final_results(env, id), fault_free_results(env));
  EXPECT_EQ(env.provider.calls() + second->calls(), 400);
}

TEST(embeddings, are_grouped_into_requests_and_each_text_is_bought_once) {
  const lab env;
  env.write_experiment(30, with_embeddings);
  const auto result = env.run();
  ASSERT_THAT(result, exits(0));
  for (const auto& row : env.read_lines("out/results.jsonl")) {
    EXPECT_EQ(row.at("scores").at("cosine"), metrics::cosine(scripted_embedding(text_at(row, "text")),
                                                             scripted_embedding(text_at(row, "reference"))));
  }
  std::size_t requests = 0;
  std::size_t texts = 0;
  for (const auto& request : env.provider.requests()) {
    requests += request.target.ends_with("/embeddings") ? 1 : 0;
    texts += member(json::parse(request.body), "input").size();
  }
  EXPECT_EQ(texts, 60 + 30);
  EXPECT_LT(requests, 60);
  EXPECT_NEAR(result.document().at("spent_usd"), env.provider.bill_usd(), rounding);
  EXPECT_EQ(env.run().document().at("calls").at("sent"), 0);
}

TEST(embeddings, a_text_that_is_rejected_fails_only_its_own_unit) {
  lab env;
  env.write_experiment(6, fmt::format("methods = 'scp'\n{}", with_embeddings));
  env.provider.intercept([](const http_request& request, net::exchange& exchange, const auto& handle) {
    exchange.respond(
        contains(request.body, "heldout3.")
            ? json_response(400, error_body(vendor::openai, "context_length_exceeded", "Too long."))
            : handle());
  });
  EXPECT_EQ(env.run().document().at("units"), json::parse(R"({"total": 6, "done": 5, "failed": 1})"));
}

}  // namespace
}  // namespace understudy::testing
