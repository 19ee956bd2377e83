#include "net/client.hpp"
#include "tests/programs/persona_setup.hpp"

// Talking to a speaker of the persona study, and serving one.
namespace understudy::testing {
namespace {

TEST(persona_talk, each_arm_gets_the_prompt_that_it_was_tested_with) {
  lab env;
  write_persona_experiment(env, fmt::format("steps = ['export', 'replies']\n{}", tuned_models));
  env.provider.set_script(persona_models);
  const auto run = text_at(env.run({"--calls"}).document(), "id");
  const auto calls = env.read_lines("out/calls.jsonl");
  for (const auto& [who, arm, model] : {std::tuple{"bob", "bob/thinking/", "ft:model:thinking:bob"},
                                        {"ann/plain", "ann/plain/", "ft:model:plain:ann"},
                                        {"ann/prompted", "ann/prompted/", "model"},
                                        {"ann/base", "ann/base/", "model"}}) {
    ASSERT_THAT(chat_with(env, {run, "--as", who}, "Hello\nAgain\n"), exits(0));
    const auto tested =
        std::ranges::find_if(calls, [&](const json& call) { return text_at(call, "unit").starts_with(arm); });
    const auto request = env.provider.chat_requests().back();
    EXPECT_EQ(request.body.at("model"), model);
    EXPECT_EQ(request.turns(), (strings{tested->at("request").at("messages").at(0).at("content"), "Hello",
                                        "a line", "Again"}));
  }
  EXPECT_THAT(chat_with(env, {run}, "").err, HasSubstr("several speakers: ann, bob"));
  EXPECT_THAT(chat_with(env, {run, "--as", "anne"}, "").err, HasSubstr("no speaker \"anne\""));
  EXPECT_THAT(chat_with(env, {run, "--as", "ann/plane"}, "").err, HasSubstr("no arm \"plane\""));
}

TEST(persona_talk, no_thought_reaches_a_listener_wherever_it_stands) {
  lab env;
  write_persona_experiment(
      env, "speakers = ['ann']\nmax_dialogues = 3\nsteps = ['annotate']\n[sweep]\nseed = [1, 2]");
  env.provider.set_script(persona_models);
  const auto run = text_at(env.run().document(), "id");
  EXPECT_THAT(chat_with(env, {run, "--as", "ann/thinking"}, "").err, HasSubstr("--as ann/prompted"));
  const auto service = env.query({"serve", run, "--port", "0", "--budget", "1"});
  for (const std::string reply :
       {"<thinking>secret</thinking>Hi", "Hi <thinking>secret</thinking>there",
        "<thinking>secret</thinking>Hi<thinking>secret\nsecret", "secret</thinking>Hi"}) {
    env.provider.set_script([reply](const received_call& call) { send_text(call, reply); });
    EXPECT_THAT(chat_with(env, {run}, "Hello\n").out, AllOf(HasSubstr("ann: Hi"), Not(HasSubstr("secret"))));
    EXPECT_THAT(env.provider.chat_requests().back().turns().front(), HasSubstr("You: <thinking>Hm"));
    for (const bool stream : {false, true}) {
      const json body{{"stream", stream}, {"messages", {{{"role", "user"}, {"content", "Hello"}}}}};
      const auto response = net::http_client{}.fetch(
          {service.at("url")}, {"POST",
                                "/chat/completions",
                                {{"Authorization", "Bearer " + text_at(service, "token")}},
                                to_text(body)});
      EXPECT_THAT(response.value().body, AllOf(HasSubstr("Hi"), Not(HasSubstr("secret")))) << reply;
    }
  }
}

TEST(persona_talk, a_model_that_the_run_tuned_is_the_one_that_is_served) {
  lab env;
  write_persona_experiment(env, "speakers = ['ann']\nsteps = ['tune']\nannotator = 'lab/model'");
  install_scripted_trainer(env);
  env.provider.set_script(persona_models);
  const net::http_server llama{
      net::unix_socket{env.folder / "llama.sock"}, [](net::exchange& call) {
        call.respond(
            {200,
             {{"Content-Type", "text/event-stream"}},
             R"(data: {"choices":[{"delta":{"content":"<thinking>Oh.</thinking>Hi"},"finish_reason":"stop"}]})"
             "\n\ndata: [DONE]\n\n"});
      }};
  const auto result = env.run({"--set", "model=local/tiny"});
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(chat_with(env, {result.document().at("id")}, "Hello\n").out, HasSubstr("ann: Hi\n"));
  const auto tuned = entry_with(env.read_lines("out/models.jsonl"), {{"method", "thinking"}});
  EXPECT_THAT(env.read("served"),
              HasSubstr(text_at(tuned, "model").substr(std::string_view{"local/"}.size())));
}

}  // namespace
}  // namespace understudy::testing
