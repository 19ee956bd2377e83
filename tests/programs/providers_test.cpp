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
    lab here;
    here.environment["UNDERSTUDY_LOG"] = "debug";
    here.configure(settings);
    here.write_experiment(2, all_methods);
    here.provider.follow([](const received_call& call) {
      auto reply = usual_reply(call.asked);
      reply.usage.cached_input = std::exchange(reply.usage.input, 7) - 7;
      call.number == 0 ? call.refuse(503, "overloaded_error", scripted_provider::key) : call.answer(reply);
    });
    const auto ended = here.run({"--calls"});
    ASSERT_THAT(ended, exits(0));
    EXPECT_EQ(here.read("out/results.jsonl"), calm_results(here));
    EXPECT_NEAR(ended.document().at("spent_usd"), here.provider.bill_usd(), rounding);
    EXPECT_THAT(here.files_with(scripted_provider::key), IsEmpty());
    EXPECT_THAT(ended.err, Not(HasSubstr(std::string{scripted_provider::key})));
  }
}

TEST(providers, extra_headers_and_fields_and_the_experiments_sampling_reach_the_server) {
  const lab here;
  here.configure({{"extra_headers", "{X-Team = 'research'}"},
                  {"extra_body", "{top_k = 4, chat_template_kwargs = {enable_thinking = false}}"}});
  here.write_experiment(1, "", "budget_usd = 1\ntop_p = 0.9\nstop = ' the'");
  ASSERT_THAT(here.run(), exits(0));
  EXPECT_EQ(header_value(here.provider.requests().at(0).headers, "x-team"), "research");
  const auto body = here.provider.questions().at(0).body;
  EXPECT_EQ(body.at("chat_template_kwargs").at("enable_thinking"), false);
  EXPECT_EQ(body.at("top_p"), 0.9);
  EXPECT_EQ(body.at("stop"), json::array({" the"}));
  for (const auto& row : here.read_lines("out/results.jsonl")) {
    EXPECT_THAT(text_at(row, "text"), Not(HasSubstr(" the")));
  }
}

TEST(providers, a_reply_from_another_model_than_was_asked_for_is_reported_and_a_snapshot_is_not) {
  for (const auto& [named, is_reported] : {std::pair{"model-2026-09-22", false}, {"model-mini", true}}) {
    lab here;
    here.write_experiment(2);
    here.provider.follow([named](const received_call& call) {
      auto reply = usual_reply(call.asked);
      reply.more_fields["model"] = named;
      call.answer(reply);
    });
    EXPECT_EQ(contains(text_at(here.run({"--calls"}).document(), "warning"), named), is_reported);
    EXPECT_EQ(contains(here.read("out/report.html"), named), is_reported);
    EXPECT_EQ(summary_of(here).at("served_by").at("lab/model"), json::array({named}));
    EXPECT_EQ(here.read_lines("out/calls.jsonl").at(0).at("served_by"), named);
  }
}

TEST(providers, the_responses_api_takes_batches) {
  const lab here;
  here.configure({{"api", "'responses'"}});
  here.write_experiment(2);
  ASSERT_THAT(here.run({"--set", "batch=true"}), exits(0));
  EXPECT_EQ(here.read("out/results.jsonl"), calm_results(here));
  EXPECT_EQ(here.provider.calls(), 0);
}

TEST(providers, a_certificate_from_the_wrong_authority_or_for_the_wrong_host_is_refused) {
  const lab here;
  here.write_experiment(2);
  const auto misnamed = make_certificate(here.folder / "other", "DNS:other.invalid");
  const scripted_provider impostor{misnamed};
  for (const auto& url : {here.provider.base_url(), impostor.base_url()}) {
    here.configure({{"base_url", to_text(url)}, {"ca_file", to_text(misnamed.ca_file)}});
    const auto ended = here.run();
    EXPECT_THAT(ended, exits(3));
    EXPECT_THAT(text_at(ended.document(), "message"), HasSubstr("certificate"));
  }
  EXPECT_THAT(here.provider.requests(), IsEmpty());
  EXPECT_THAT(impostor.requests(), IsEmpty());
}

TEST(providers, the_usual_variable_names_the_authorities) {
  lab here;
  here.write_experiment(1);
  here.folder.write("home/config.toml",
                    fmt::format("[providers.lab]\nbase_url = '{}'\napi_key_env = 'LAB_KEY'\nfree = true",
                                here.provider.base_url()));
  here.environment["SSL_CERT_FILE"] = here.certificate.ca_file;
  EXPECT_THAT(here.run(), exits(0));
}

TEST(providers, a_redirect_is_not_followed) {
  lab here;
  here.write_experiment(2);
  const scripted_provider elsewhere{here.certificate};
  here.provider.follow([target = elsewhere.base_url() + "/chat/completions"](const received_call& call) {
    call.wire.respond({307, {{"Location", target}}});
  });
  EXPECT_THAT(text_at(here.run().document(), "message"), HasSubstr("redirect"));
  EXPECT_EQ(elsewhere.connections(), 0);
}

TEST(providers, a_pool_does_without_a_dead_server_and_uses_it_again_when_it_is_back) {
  lab here;
  std::optional<scripted_provider> second{here.certificate};
  const auto port = second->port();
  here.configure(
      {{"base_url", to_text({here.provider.base_url(), second->base_url()})}, {"max_in_flight", "4"}});
  second.reset();
  here.write_experiment(200);
  const auto delay = std::make_shared<std::atomic<int>>(200);
  here.provider.follow([delay](const received_call& call) { answer_after(1ms * delay->load())(call); });

  const auto id = here.run_detached();
  wait_until([&] { return here.provider.calls() >= 8; });
  second.emplace(here.certificate, port);
  wait_until([&] { return second->calls() >= 8; });
  *delay = 0;
  EXPECT_EQ(final_results(here, id), calm_results(here));
  EXPECT_EQ(here.provider.calls() + second->calls(), 400);
}

TEST(embeddings, go_together_and_each_text_is_bought_once) {
  const lab here;
  here.write_experiment(30, with_embeddings);
  const auto ended = here.run();
  ASSERT_THAT(ended, exits(0));
  for (const auto& row : here.read_lines("out/results.jsonl")) {
    EXPECT_EQ(row.at("scores").at("cosine"), metrics::cosine(scripted_embedding(text_at(row, "text")),
                                                             scripted_embedding(text_at(row, "reference"))));
  }
  std::size_t requests = 0;
  std::size_t texts = 0;
  for (const auto& request : here.provider.requests()) {
    requests += request.target.ends_with("/embeddings") ? 1 : 0;
    texts += member(json::parse(request.body), "input").size();
  }
  EXPECT_EQ(texts, 60 + 30);
  EXPECT_LT(requests, 60);
  EXPECT_NEAR(ended.document().at("spent_usd"), here.provider.bill_usd(), rounding);
  EXPECT_EQ(here.run().document().at("calls").at("sent"), 0);
}

TEST(embeddings, a_text_that_is_rejected_fails_only_its_own_unit) {
  lab here;
  here.write_experiment(6, fmt::format("methods = 'scp'\n{}", with_embeddings));
  here.provider.intercept([](const http_request& request, net::exchange& wire, const auto& handle) {
    wire.respond(contains(request.body, "heldout3.")
                     ? json_response(400, error_body(vendor::openai, "context_length_exceeded", "Too long."))
                     : handle());
  });
  EXPECT_EQ(here.run().document().at("units"), json::parse(R"({"total": 6, "done": 5, "failed": 1})"));
}

}  // namespace
}  // namespace understudy::testing
