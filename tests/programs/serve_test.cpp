#include "tests/programs/browser.hpp"
#include "tests/programs/talk_setup.hpp"

// What front ends and browsers send to a served character.
namespace understudy::testing {
namespace {

/// Serves the character of a case in cases/, and returns its case.json too.
std::pair<served_client, json> serve_case(const lab& env, const std::string& name) {
  std::filesystem::copy(source_file("tests/programs/cases") / name, env.folder.path());
  return {serve_file(env, {"character.json", "--model", "lab/model"}), json::parse(env.read("case.json"))};
}

/// The text of a reply, streamed or not.
std::string served_text(const std::string& body) {
  std::string text;
  for (const auto& line : split_trimmed(body, '\n')) {
    const auto document = parse_json(line.starts_with("data: ") ? line.substr(6) : line).value_or(nullptr);
    const auto& choice = first_of(member(document, "choices"));
    text += text_at(member(choice, "delta"), "content") + text_at(member(choice, "message"), "content");
  }
  return text;
}

json schema_format(const std::string& schema, bool is_strict = false) {
  return {{"response_format",
           {{"type", "json_schema"},
            {"json_schema", {{"name", "fare"}, {"strict", is_strict}, {"schema", json::parse(schema)}}}}}};
}

TEST(serve, ends_a_reply_at_a_clients_stop_text_even_if_the_model_runs_on) {
  lab env;
  const auto [client, test_case] = serve_case(env, "serve-ignores-stop/a");
  env.provider.set_script(
      [text = text_at(test_case, "model_writes")](const received_call& call) { send_text(call, text); });
  auto request = test_case.at("request");
  for (const bool streams : {false, true}) {
    request["stream"] = streams;
    EXPECT_EQ(served_text(client.ask(request).body), text_at(test_case, "right"));
    EXPECT_EQ(env.provider.chat_requests().back().body.at("stop"), request.at("stop"));
  }
  EXPECT_EQ(served_text(client.ask({{"stop", " by"}}).body), "We land");
  EXPECT_EQ(served_text(client.ask({{"stop", {"1", "", "2", "3", "4", "noon.\nS"}}, {"stream", true}}).body),
            "We land by");
  EXPECT_EQ(env.provider.chat_requests().back().body.at("stop").size(), 4);
}

TEST(serve, passes_on_sampling_and_repeats_a_reply_only_for_an_equal_seeded_request) {
  lab env;
  write_marit(env, {{"top_p", 0.5}, {"stop", {"END"}}});
  const auto client = serve_file(env);
  const auto sent_for = [&](const json& fields) {
    EXPECT_EQ(client.ask(fields).status, 200);
    return env.provider.chat_requests().back().body;
  };
  const json sampling{{"top_p", 0.9}, {"frequency_penalty", 0.7}, {"presence_penalty", -0.2}};
  EXPECT_NO_THROW(entry_with(json::array({sent_for(sampling)}), sampling));
  EXPECT_EQ(sent_for({{"stop", "Sam:"}}).at("stop"), json::array({"Sam:", "END"}));
  EXPECT_EQ(sent_for(json::object()).at("top_p"), 0.5);
  EXPECT_THAT(to_text(sent_for({{"top_p", 1}, {"presence_penalty", 0}})),
              AllOf(Not(HasSubstr("top_p")), Not(HasSubstr("penalty"))));

  const auto before = env.provider.calls();
  for (const auto& fields : std::vector<json>{{{"seed", 7}},
                                              {{"seed", 7}},
                                              {{"seed", 7}, {"presence_penalty", 1}},
                                              {{"seed", -1}},
                                              {{"seed", -1}}}) {
    sent_for(fields);
  }
  EXPECT_EQ(env.provider.calls() - before, 4);
}

TEST(serve, refuses_what_it_cannot_do_and_passes_what_is_turned_off) {
  lab env;
  env.configure({}, "[models.'lab/model']\ntemperature = 'refused'");
  write_marit(env);
  const auto client = serve_file(env);
  const auto refused = json::parse(R"({"tools": [{"type": "function"}], "tool_choice": "required", "n": 2,
      "logprobs": true, "logit_bias": {"50256": -100}, "modalities": ["text", "audio"], "top_k": 40, "stop": [1],
      "reasoning_effort": "high", "response_format": "json", "seed": "one", "top_p": 0.9, "frequency_penalty": 1,
      "presence_penalty": 1, "temprature": 0.5})");
  for (const auto& [name, value] : refused.items()) {
    const auto reply = client.ask({{name, value}, {"stream", true}});
    EXPECT_EQ(reply.status, 400) << name;
    EXPECT_EQ(text_at(member(json::parse(reply.body), "error"), "param"), name) << reply.body;
  }
  for (const auto* messages : {R"([{"role": "tool", "content": "3"}])",
                               R"([{"role": "assistant", "content": "Hm.", "tool_calls": [{"id": "1"}]}])"}) {
    EXPECT_EQ(client.ask({{"messages", json::parse(messages)}}).status, 400);
  }
  EXPECT_EQ(env.provider.calls(), 0);

  const auto passed =
      client.ask(json::parse(R"({"tools": [], "tool_choice": "auto", "logit_bias": {}, "stop": [],
      "logprobs": false, "top_logprobs": 0, "n": 1, "user": "sam", "seed": null, "response_format": {"type": "text"},
      "temperature": 1, "top_p": 1.0, "top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0, "frequency_penalty": 0,
      "max_tokens": 0, "reasoning_effort": "", "store": true, "stream_options": null, "modalities": ["text"],
      "messages": [{"role": "user", "name": "Sam", "content": "Hello", "tool_calls": []}]})"));
  EXPECT_EQ(passed.status, 200) << passed.body;
}

TEST(serve, gives_json_that_follows_the_clients_format_or_an_error) {
  lab env;
  write_marit(env, {{"stop", {"\n"}}});
  const auto client = serve_file(env);
  env.provider.set_script([](const received_call& call) {
    const strings replies{"Two crowns, dear.", R"({"fare": {"crowns": "two"}})",
                          "<think>Hm.</think>Here:\n```json\n{\"fare\": {\"crowns\": 2}}\n```"};
    send_text(call, replies.at((call.request.turns().size() - 2) / 2));
  });
  const json any_object{{"response_format", {{"type", "json_object"}}}, {"stream", true}};
  EXPECT_EQ(served_text(client.ask(any_object).body), R"({"fare":{"crowns":"two"}})");
  EXPECT_THAT(last_prompt(env), HasSubstr("one JSON object"));

  const std::string schema = R"({"type": "object", "properties": {"fare": {"$ref": "#/$defs/fare"}}, "$defs":
      {"fare": {"properties": {"crowns": {"type": "integer"}, "return": {"$ref": "#/$defs/fare"}}}}})";
  for (const bool is_strict : {true, false}) {
    const auto reply = client.ask(schema_format(schema, is_strict)).body;
    EXPECT_EQ(served_text(reply), R"({"fare":{"crowns":2}})");
    EXPECT_THAT(reply, HasSubstr(R"("completion_tokens":30)"));
    EXPECT_EQ(env.provider.chat_requests().back().body.contains("response_format"), is_strict);
    EXPECT_EQ(contains(last_prompt(env), "$defs"), !is_strict);
  }
  EXPECT_THAT(client.ask(schema_format(R"({"required": ["tide"]})")).body, HasSubstr("invalid_reply"));
  EXPECT_EQ(client.ask(schema_format(R"({"allOf": [{"$ref": "#"}]})")).status, 200);
  for (const auto* wrong : {R"({"$ref": "#/none"})", R"({"$ref": "#none"})", R"({"$ref": "other.json"})",
                            R"({"type": "array"})", R"({"properties": 3})"}) {
    EXPECT_EQ(client.ask(schema_format(wrong)).status, 400) << wrong;
  }
  env.provider.set_script([](const received_call& call) { send_text(call, R"({"fa)", ending::cut_off); });
  EXPECT_THAT(client.ask(any_object).body, HasSubstr(R"("finish_reason":"length")"));
}

TEST(serve, answers_a_conversation_that_does_not_end_with_the_user_and_remembers_none) {
  lab env;
  write_marit(env, {{"memory_tokens", 30}});
  const auto client = serve_file(env);
  env.provider.set_script([](const received_call& call) {
    call.request.body.at("messages").back().at("role") == "user"
        ? send_text(call, "Mind the step.")
        : call.refuse(400, "invalid_request_error", "The conversation must end with a user message.");
  });
  const std::vector<std::vector<message>> conversations{
      {{role::user, "My dog is called Biscuit."}, {role::assistant, "A fine name, and"}},
      {{role::assistant, "Welcome aboard."}},
      {{role::user, "My dog is called Biscuit."},
       {role::assistant, std::string(200, 'a')},
       {role::user, "My dog?"}},
      {{role::system, "Greet the passenger."}}};
  for (const auto& messages : conversations) {
    EXPECT_EQ(served_text(client.ask({{"messages", messages}}).body), "Mind the step.");
    EXPECT_EQ(contains(last_prompt(env), "Biscuit"), messages.size() == 2);
  }
  EXPECT_EQ(env.provider.calls(), conversations.size());
}

TEST(serve, a_page_of_another_origin_talks_to_it_and_reads_its_errors) {
  lab env;
  const auto [client, test_case] = serve_case(env, "serve-cors-preflight/a");
  http_request preflight{"OPTIONS", text_at(test_case, "path").substr(3)};
  for (const auto& [name, value] : test_case.at("headers").items()) {
    preflight.headers.emplace_back(name, value.get<std::string>());
  }
  const auto allowed = served_client{client.service, ""}.send(preflight);
  EXPECT_EQ(allowed.status, 204);
  EXPECT_EQ(header_value(allowed.headers, "Access-Control-Allow-Headers"), "authorization,content-type");

  env.provider.set_script([](const received_call& call) { send_text(call, "We land by noon."); });
  // Shows that the browser does enforce its rules on this page.
  const net::http_server without_cors{net::tcp_port{}, [](auto& exchange) { exchange.respond({200}); }};
  const json setup{{"url", text_at(client.service, "url") + "/chat/completions"},
                   {"token", client.token},
                   {"control", fmt::format("http://127.0.0.1:{}/", without_cors.port())}};
  const auto seen = run_in_browser(env, "const {url, token, control} = " + to_text(setup) + R"(;
    const post = (to, key, more) => {
      const request = new XMLHttpRequest();
      request.open('POST', to, false);
      request.setRequestHeader('Authorization', 'Bearer ' + key);
      request.setRequestHeader('Content-Type', 'application/json');
      request.setRequestHeader('X-Title', 'A front end');
      try {
        request.send(JSON.stringify({messages: [{role: 'user', content: 'Is it far?'}], ...more}));
      } catch {
        return 'blocked';
      }
      return request.responseText;
    };
    report({whole: post(url, token), streamed: post(url, token, {stream: true}), wrong: post(url, 'wrong'),
            refused: post(url, token, {logprobs: true}), control: post(control, 'none')});)",
                                   page_network::loopback);
  EXPECT_EQ(served_text(seen.at("whole")), "We land by noon.");
  EXPECT_EQ(served_text(seen.at("streamed")), "We land by noon.");
  EXPECT_THAT(text_at(seen, "wrong"), HasSubstr("invalid_api_key"));
  EXPECT_THAT(text_at(seen, "refused"), HasSubstr("logprobs is not supported"));
  EXPECT_EQ(seen.at("control"), "blocked");
  EXPECT_GT(without_cors.connections_accepted(), 0);
}

TEST(serve, serves_a_card_under_the_users_name_across_a_restart) {
  lab env;
  env.folder.write("card.json", R"({"name": "Marit", "description": "{{char}} rows {{user}} over."})");
  const auto client = serve_file(env, {"card.json", "--model", "lab/model", "--name", "Sam"});
  env.command({"daemon", "stop"});
  env.command({"daemon", "start"});
  ASSERT_EQ(client.ask().status, 200);
  EXPECT_THAT(last_prompt(env), HasSubstr("Marit rows Sam over."));
  EXPECT_THAT(env.command({"serve", "card.json", "--stop"}), exits(0));
}

}  // namespace
}  // namespace understudy::testing
