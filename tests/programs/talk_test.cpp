#include <future>

#include "core/files.hpp"
#include "tests/programs/character_setup.hpp"
#include "tests/programs/talk_setup.hpp"

namespace understudy::testing {
namespace {

/// Runs a character without rules, whose model replies with the number of messages that it was sent. Returns
/// the id of the run.
std::string make_character(lab& env, std::string_view top = "budget_usd = 1") {
  write_character_experiment(env, "retrieve = 1", top, "");
  env.provider.set_script([](const received_call& call) {
    send_text(call, fmt::format("I was sent {} \x1b[31m.", call.request.turns().size()));
  });
  return env.run().document().at("id");
}

TEST(chat, continues_its_conversation_after_a_restart_and_retrieves_for_each_message) {
  lab env;
  const auto run = make_character(env);
  const auto first = chat_with(env, {run}, "ale ale\n\nwar war\n");
  EXPECT_THAT(first, exits(0));
  EXPECT_THAT(first.out, AllOf(HasSubstr("Jack: I was sent 2"), HasSubstr("Jack: I was sent 4"),
                               Not(HasSubstr("\x1b"))));
  EXPECT_THAT(env.provider.chat_requests().at(0).turns().front(),
              AllOf(HasSubstr("sack"), Not(HasSubstr("bed"))));
  EXPECT_THAT(env.provider.chat_requests().at(1).turns().front(),
              AllOf(HasSubstr("bed"), Not(HasSubstr("sack"))));
  EXPECT_EQ(env.provider.chat_requests().at(0).body.at("stream"), true);

  env.command({"daemon", "stop"});
  EXPECT_THAT(chat_with(env, {run}, "more\n").out, HasSubstr("sent 6"));
  EXPECT_THAT(chat_with(env, {run, "--new"}, "more\n").out, HasSubstr("sent 2"));
  const auto last = chat_with(env, {run, "--conversation", "1", "--json"}, "more\n").document();
  EXPECT_EQ(last.at("messages").size(), 8);
  EXPECT_NEAR(last.at("spent_usd").get<double>() + env.query({"status", run}).at("spent_usd").get<double>(),
              env.provider.bill_usd(), 1e-9);
}

TEST(chat, a_chat_and_its_paused_run_share_one_budget) {
  for (const bool restarts : {false, true}) {
    lab env;
    write_character_experiment(env, "population = 4\nsteps = 8\nstop_early = false",
                               "budget_usd = 0.01\nmax_calls = 0");
    env.provider.set_script([](const received_call& call) {
      call.answer({"Aye.",
                   ending::complete,
                   {.input = call.request.input_tokens(), .output = call.request.output_cap()}});
    });
    const auto run = text_at(env.run().document(), "id");
    EXPECT_THAT(chat_with(env, {run}, join(strings(100, "ale"), "\n")), exits(3));
    EXPECT_GT(env.provider.bill_usd(), 0.006);
    if (restarts) {
      chat_with(env, {run, "--budget", "0"}, "");
      env.command({"daemon", "stop"});
    }
    env.query({"resume", run, "--max-calls", "1000"});
    const auto status = env.command({"watch", run, "--json"}).document();
    EXPECT_THAT(text_at(status, "warning"), HasSubstr("Chats have spent"));
    EXPECT_LE(env.provider.bill_usd(), 0.01);
  }
}

TEST(chat, ends_a_streamed_reply_at_a_stop_text_that_the_model_is_not_sent) {
  lab env;
  env.configure({}, "[models.'lab/model']\nstop = false");
  const auto run = make_character(env, "budget_usd = 1\nstop = ['THE END']");
  env.provider.set_script([](const received_call& call) { send_text(call, "Well met. THE END And more."); });
  const auto talk = chat_with(env, {run}, "ale\nwar\n");
  EXPECT_THAT(talk, exits(0));
  EXPECT_THAT(talk.out, AllOf(HasSubstr("Well met."), Not(HasSubstr("THE"))));
}

TEST(chat, a_call_that_outlives_its_account_fails_alone_when_that_reopens_with_another_model) {
  lab env;
  env.configure({}, "[models.'lab/other']\nsame_as = 'lab/model'");
  const auto run = make_character(env);
  const auto reopened = std::make_shared<gate>();
  env.provider.set_script([=](const received_call& call) {
    if (call.request.body.at("model") == "model") {
      reopened->wait();
      call.refuse(500, "server_error", "Try again.");
    } else if (contains(call.request.turns().back(), "ale")) {
      call.refuse(402, "insufficient_quota", "No credit.");
    } else {
      send_text(call, "Aye.");
    }
  });
  auto first = std::async(std::launch::async, [&] { return chat_with(env, {run}, "hello\n"); });
  wait_until([&] { return env.provider.calls() == 1; });
  chat_with(env, {run, "--model", "lab/other", "--new"}, "ale\n");
  EXPECT_THAT(chat_with(env, {run, "--model", "lab/other", "--new"}, "war\n"), exits(0));
  const auto pid = env.query({"daemon", "status"}).at("pid");
  reopened->open();
  EXPECT_THAT(first.get(), exits(1));
  EXPECT_EQ(env.query({"daemon", "status"}).at("pid"), pid);
}

TEST(chat, writes_as_much_for_a_late_turn_as_for_an_early_one) {
  lab env;
  write_character_experiment(env, "memory_tokens = 200", "budget_usd = 1", "");
  const auto run = text_at(env.run().document(), "id");
  const auto pid = to_text(env.query({"daemon", "status"}).at("pid"));
  const auto bytes_written_by_turns = [&](std::size_t turns) {
    const auto written = [&] {
      const auto counters = read_file("/proc/" + pid + "/io");
      return std::stod(counters.substr(counters.find("wchar:") + 6));
    };
    const auto before = written();
    EXPECT_THAT(chat_with(env, {run}, join(strings(turns, "More ale, and be quick about it."), "\n")),
                exits(0));
    return written() - before;
  };
  const auto early = bytes_written_by_turns(100);
  EXPECT_LT(bytes_written_by_turns(100), 1.3 * early);
}

TEST(serve, one_clients_unaffordable_or_rejected_request_fails_no_other) {
  lab env;
  env.configure({{"max_in_flight", "1"}});
  const served_client client{env.query({"serve", make_character(env), "--port", "0", "--budget", "0.02"})};
  // Its message is embedded now, so that the others make one call each.
  ASSERT_EQ(client.ask().status, 200);
  const auto call_gate = std::make_shared<gate>();
  env.provider.set_script([call_gate](const received_call& call) {
    call_gate->wait();
    member(call.request.body, "temperature") == 2
        ? call.refuse(400, "unsupported_value", "No such temperature.")
        : call.answer();
  });
  const json long_messages{{{"role", "system"}, {"content", std::string(100'000, 'a')}},
                           {{"role", "user"}, {"content", "war war"}}};
  std::vector<std::future<http_response>> replies;
  for (const auto& more : std::vector<json>{json::object(),
                                            {{"messages", long_messages}},
                                            {{"temperature", 2}},
                                            json::object(),
                                            json::object()}) {
    replies.push_back(std::async(std::launch::async,
                                 [&client, body = to_text(more)] { return client.ask(json::parse(body)); }));
    wait_until([&] {
      const auto page = text_at(env.query({"daemon", "metrics"}), "text");
      return env.provider.calls() == 2 &&
             contains(page, fmt::format("calls_waiting{{model=\"lab/model\"}} {}", replies.size() - 1));
    });
  }
  call_gate->open();
  std::vector<int> statuses(replies.size());
  std::ranges::transform(replies, statuses.begin(), [](auto& reply) { return reply.get().status; });
  EXPECT_EQ(statuses, (std::vector{200, 402, 502, 200, 200}));
}

TEST(chat, a_file_needs_a_budget_which_is_then_a_ceiling) {
  lab env;
  make_character(env);
  EXPECT_THAT(chat_with(env, {"out/character.json"}, "ale\n").err, HasSubstr("--budget"));
  const auto before = env.provider.bill_usd();
  const auto spent =
      chat_with(env, {"out/character.json", "--budget", "0.001"}, join(strings(100, "ale"), "\n"));
  EXPECT_THAT(spent, exits(3));
  EXPECT_THAT(spent.out, HasSubstr("sent 4"));
  EXPECT_THAT(spent.err, HasSubstr("higher --budget"));
  EXPECT_LE(env.provider.bill_usd() - before, 0.001);
  EXPECT_THAT(chat_with(env, {"out", "--budget", "1"}, "ale\n"), exits(0));
}

TEST(chat, a_chat_opened_before_an_edit_does_not_restore_the_old_daily_budget) {
  lab env;
  const auto run = make_character(env);
  const auto post = [&](const std::string& target, const json& body) {
    return net::http_client{}
        .fetch({"http://understudy", "", env.home / "daemon.sock"}, {"POST", target, {}, to_text(body)})
        .value()
        .body;
  };
  const auto old = text_at(json::parse(post("/v1/conversations", {{"run", run}})), "id");
  env.configure({}, "[budget]\nusd_per_day = 0.000001\n");
  EXPECT_THAT(chat_with(env, {run}, "ale\n"), exits(3));
  EXPECT_THAT(post("/v1/conversations/" + old + "/messages", {{"text", "war"}}), HasSubstr("usd_per_day"));
}

TEST(chat, two_terminals_in_one_conversation_lose_no_turn) {
  lab env;
  const auto run = make_character(env);
  chat_with(env, {run}, "first\n");
  const auto call_gate = hold_after(env, 0);
  std::vector<std::unique_ptr<running_command>> terminals;
  for (const std::string word : {"ale", "war"}) {
    auto options = env.options_for("understudy", {"chat", run});
    options.input_file = env.folder.write(word, word);
    terminals.push_back(std::make_unique<running_command>(std::move(options)));
  }
  wait_until([&] { return env.provider.calls() == 3; });
  call_gate->open();
  for (const auto& terminal : terminals) {
    EXPECT_THAT(terminal->finish(), exits(0));
  }
  EXPECT_EQ(chat_with(env, {run, "--json"}, "").document().at("messages").size(), 6);
}

TEST(chat, a_message_that_gets_no_reply_leaves_the_conversation_as_it_was) {
  lab env;
  const auto run = make_character(env);
  env.provider.set_script([](const received_call& call) { call.refuse(401, "invalid_api_key", "Bad key."); });
  EXPECT_THAT(chat_with(env, {run}, "ale\nale\n"), exits(1));
  env.provider.set_script(
      [](const received_call& call) { send_text(call, call.number == 1 ? " " : "Aye."); });
  EXPECT_THAT(chat_with(env, {run}, "ale\n").err, HasSubstr("said nothing"));
  EXPECT_EQ(chat_with(env, {run, "--json"}, "ale\n").document().at("messages").size(), 2);
}

TEST(serve, neither_serve_nor_chat_shows_a_models_reasoning) {
  lab env;
  const auto run = make_character(env);
  for (const std::string reply :
       {"<think>Be rude?</think>\n\nAye, sir.", "<thinking>Be rude?</thinking>Aye, sir.",
        "<thinking>Be rude?</thinking>Aye, <thinking>More rude?</thinking>sir.<thinking>Too rude",
        "Be rude?\n</think>\n\nAye, sir."}) {
    env.provider.set_script([reply](const received_call& call) { send_text(call, reply); });
    EXPECT_THAT(chat_with(env, {run, "--new"}, "ale\nwar\n").out,
                AllOf(HasSubstr("Jack: Aye, sir."), Not(HasSubstr("rude"))));
    const served_client client{env.query({"serve", run, "--port", "0", "--budget", "1", "--new-token"})};
    for (const bool streams : {true, false}) {
      EXPECT_THAT(client.ask({{"stream", streams}}).body, AllOf(HasSubstr("sir."), Not(HasSubstr("rude"))));
    }
    env.query({"serve", "--stop"});
  }
}

TEST(serve, holds_back_a_thought_whose_opening_tag_a_tuned_model_leaves_out) {
  lab env;
  write_marit(env);
  const auto client = serve_file(env);
  env.provider.set_script([](const received_call& call) {
    const std::string text =
        call.number == 0 ? "<thinking>Hm.</thinking>Aye." : "Be rude, or not?</thinking>Aye.";
    call.exchange.begin_stream(200, {{"Content-Type", "text/event-stream"}});
    for (const auto& event :
         reply_events(call.request, {text, ending::complete, {.input = 9, .output = 5}})) {
      call.exchange.stream(event);
      std::this_thread::sleep_for(20ms);
    }
  });
  client.ask({{"stream", true}});
  EXPECT_THAT(client.ask({{"stream", true}}).body, AllOf(HasSubstr("Aye."), Not(HasSubstr("rude"))));
}

TEST(serve, passes_on_each_piece_before_the_provider_has_sent_the_next) {
  lab env;
  const served_client client{env.query({"serve", make_character(env), "--port", "0", "--budget", "1"})};
  const auto received = std::make_shared<gate>();
  const auto is_early = std::make_shared<std::atomic<bool>>(true);
  env.provider.set_script([=](const received_call& call) {
    const auto events =
        reply_events(call.request, {"Well met, thou knave.", ending::complete, {.input = 9, .output = 5}});
    call.exchange.begin_stream(200, {{"Content-Type", "text/event-stream"}});
    for (const auto& event : events) {
      if (contains(event, R"("finish_reason":"stop")")) {
        received->wait();
        *is_early = false;
      }
      call.exchange.stream(event.substr(0, event.size() - 1));
      call.exchange.stream(event.substr(event.size() - 1));
    }
  });
  std::string stream;
  client.ask({{"stream", true},
              {"stream_options", {{"include_usage", true}}},
              {"max_tokens", 7},
              {"temperature", 0.1}},
             {.on_body = [&](const auto&, auto piece) {
               if (contains(stream.append(piece), "knave") && *is_early) {
                 stream += ": early\n";
                 received->open();
               }
               return true;
             }});
  std::string text;
  for (const auto& line : split_trimmed(stream, '\n')) {
    const auto chunk = parse_json(line.substr(6)).value_or(nullptr);
    text += text_at(member(first_of(member(chunk, "choices")), "delta"), "content");
  }
  EXPECT_EQ(text, "Well met, thou knave.");
  EXPECT_THAT(stream,
              AllOf(HasSubstr(": early"), HasSubstr(R"("total_tokens":14)"), HasSubstr("data: [DONE]")));
  EXPECT_EQ(env.provider.chat_requests().back().output_cap(), 7);
  EXPECT_EQ(env.provider.chat_requests().back().body.at("temperature"), 0.1);
}

TEST(serve, refuses_what_lacks_the_token_or_passes_a_limit_before_any_call) {
  lab env;
  const auto run = make_character(env);
  EXPECT_THAT(env.command({"serve", run, "--port", "0"}), exits(2));
  const served_client client{env.query({"serve", run, "--port", "0", "--budget", "1", "--requests-per-minute",
                                        "4", "--max-request-bytes", "500"})};
  EXPECT_EQ(client.service.at("host"), "127.0.0.1");
  for (const auto* wrong : {"", "us-0"}) {
    EXPECT_EQ((served_client{client.service, wrong}.ask().status), 401);
    EXPECT_EQ((served_client{client.service, wrong}.send({"GET", "/models"}).status), 401);
  }
  EXPECT_THAT(client.send({"GET", "/models"}).body, HasSubstr(R"("id":"Jack")"));
  EXPECT_EQ(client.send({"GET", "/runs"}).status, 404);
  EXPECT_EQ(client.ask({{"user", std::string(500, 'x')}}).status, 413);
  EXPECT_EQ(client.ask({{"messages", "hello"}}).status, 400);
  EXPECT_EQ(client.send({"POST", "/chat/completions", {}, "{"}).status, 400);
  EXPECT_EQ(env.provider.calls(), 0);
  EXPECT_THAT(client.ask({{"max_tokens", 100'000}}).body, HasSubstr("I was sent 2"));
  EXPECT_EQ(env.provider.chat_requests().back().output_cap(), 100);
  const auto limited = client.ask();
  EXPECT_EQ(limited.status, 429);
  EXPECT_NE(header_value(limited.headers, "Retry-After"), "");
  EXPECT_THAT(env.files_with(client.token), IsEmpty());
}

TEST(serve, keeps_to_its_budget_among_many_clients_and_across_a_restart) {
  lab env;
  const auto run = make_character(env);
  const auto before = env.provider.bill_usd();
  const served_client client{
      env.query({"serve", run, "--port", "0", "--budget", "0.002", "--requests-per-minute", "10000"})};
  {
    std::vector<std::jthread> clients(8);
    std::ranges::generate(clients, [&] {
      return std::jthread{[&] {
        int status = 200;
        while (status == 200) {
          status = client.ask().status;
        }
        EXPECT_EQ(status, 402);
      }};
    });
  }
  EXPECT_GT(env.provider.calls(), 8);
  EXPECT_LE(env.provider.bill_usd() - before, 0.002);

  env.command({"daemon", "stop"});
  env.command({"daemon", "start"});
  const auto refused = client.ask({{"stream", true}});
  EXPECT_EQ(refused.status, 402);
  EXPECT_THAT(refused.body, HasSubstr("left of the budget of $0.002"));

  const auto port = to_text(client.service.at("port"));
  EXPECT_TRUE(env.query({"serve", run, "--port", port, "--budget", "1"}).at("token").is_null());
  EXPECT_EQ(client.ask().status, 200);
  env.query({"serve", run, "--port", port, "--new-token"});
  EXPECT_EQ(client.ask().status, 401);
  EXPECT_NEAR(env.query({"serve", "--stop"}).at("spent_usd"), env.provider.bill_usd() - before, 1e-9);
  EXPECT_THAT(env.query({"serve"}), IsEmpty());
}

}  // namespace
}  // namespace understudy::testing
