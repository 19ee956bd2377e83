#include <re2/re2.h>

#include <future>

#include "tests/programs/talk_setup.hpp"

// Long-term memory, and the other commands of a chat.
namespace understudy::testing {
namespace {

bool asks_for_facts(const chat_request& request) {
  return contains(request.turns().front(), "<chat>");
}

/// Notes each "My THING is called NAME." in the chat that it is shown, in other words.
void note_facts(const received_call& call) {
  const auto prompt = call.request.turns().front();
  auto facts = json::array();
  re2::StringPiece rest{prompt};
  for (std::string thing, name;
       RE2::FindAndConsume(&rest, R"(User: My (\w+) is called (\w+))", &thing, &name);) {
    facts.push_back({{"fact", fmt::format("Their {} is called {}.", thing, name)},
                     {"keywords", thing == "dog" ? "pet, animal" : ""}});
  }
  send_text(call, to_text({{"facts", facts}}));
}

/// Marit can name a thing only if her prompt does. Otherwise she gives the number of the call.
void script_marit(lab& env, const scripted_provider::script& noter = note_facts) {
  env.provider.set_script([noter](const received_call& call) {
    if (asks_for_facts(call.request)) {
      noter(call);
      return;
    }
    const auto turns = call.request.turns();
    std::string thing;
    std::string name;
    const bool knows =
        RE2::PartialMatch(turns.back(), R"(What is my (\w+))", &thing) &&
        RE2::PartialMatch(join(turns, "\n"), (thing == "pet" ? "dog" : thing) + R"( is called (\w+))", &name);
    send_text(call, knows ? "It is " + name + '.' : fmt::format("Reply {:03}.", call.number));
  });
}

process_result tell_marit(const lab& env, std::string_view input, strings more = {}) {
  more.insert(more.begin(), {"marit.json", "--budget", "1"});
  return chat_with(env, more, input);
}

/// Messages that each state a fact in the same words as the one about the dog.
std::string other_facts(int first, int count) {
  std::string lines;
  for (int number = first; number < first + count; ++number) {
    lines += fmt::format("My boat{0:03} is called Gull{0:03}.\n", number);
  }
  return lines;
}

std::string prompts_since(const lab& env, std::size_t calls) {
  std::string text;
  for (const auto requests = env.provider.chat_requests();
       const auto& request : std::span{requests}.subspan(calls)) {
    text += join(request.turns(), "\n") + '\n';
  }
  return text;
}

constexpr std::string_view dog_fact = "My dog is called Biscuit.\n";

TEST(memory, recalls_a_fact_from_200_turns_earlier_with_a_prompt_that_has_not_grown) {
  lab env;
  write_marit(env, {{"memory_tokens", 300}});
  script_marit(env);
  ASSERT_THAT(tell_marit(env, std::string{dog_fact} + other_facts(0, 100)), exits(0));
  const auto size_at_100 = last_prompt(env).size();
  EXPECT_THAT(tell_marit(env, other_facts(100, 100)).err, HasSubstr("Marit kept 20 facts"));
  EXPECT_THAT(last_prompt(env), Not(HasSubstr("Biscuit")));
  EXPECT_LE(env.provider.calls(), 201 + 10);

  env.command({"daemon", "stop"});
  EXPECT_THAT(tell_marit(env, "What is my dog called?\n").out, HasSubstr("It is Biscuit."));
  EXPECT_LE(last_prompt(env).size(), size_at_100 * 102 / 100);
  for (const std::string number : {"000", "019", "020", "077", "150", "175", "185"}) {
    EXPECT_THAT(tell_marit(env, "What is my boat" + number + " called?\n").out,
                HasSubstr("It is Gull" + number));
  }
  EXPECT_THAT(tell_marit(env, "What is my pet's name?\n", {"--new"}).out, HasSubstr("It is Biscuit."));
  const auto control = tell_marit(env, "What is my dog called?\n", {"--no-memory", "--json"}).document();
  EXPECT_THAT(to_text(control), Not(HasSubstr("Biscuit")));
  EXPECT_NEAR(control.at("spent_usd"), env.provider.bill_usd(), rounding);
}

TEST(memory, keeps_the_users_own_words_when_the_model_misbehaves) {
  const auto replying = [](const std::string& text, ending end = ending::complete) {
    return [=](const received_call& call) { send_text(call, text, end); };
  };
  const std::vector<scripted_provider::script> noters{
      replying("Ahoy! Mind the step."),
      replying("", ending::refused),
      replying(R"({"facts": [{"fa)", ending::cut_off),
      replying(R"({"facts": []})"),
      replying(
          R"({"facts": [{"fact": "Their dog is called Rex.", "keywords": ""}, {"fact": "Likes rum.", "keywords": ""}]})"),
      [](const received_call& call) { call.refuse(400, "invalid_request_error", "No schemas here."); }};
  lab env;
  for (int attempt = 0; const auto& noter : noters) {
    write_marit(env, {{"memory_tokens", 30}, {"name", fmt::format("Marit {}", ++attempt)}});
    script_marit(env, noter);
    const auto talk =
        tell_marit(env, std::string{dog_fact} + other_facts(0, 4) + "What is my dog called?\n/memory\n");
    EXPECT_THAT(talk, exits(0));
    EXPECT_THAT(talk.out,
                AllOf(HasSubstr("It is Biscuit."), HasSubstr("1. Said: \"My dog is called Biscuit.\""),
                      HasSubstr("remembers 5 facts"), Not(HasSubstr("Rex")), Not(HasSubstr("rum"))));
  }
}

TEST(memory, keeps_the_half_of_a_sentence_that_the_model_overlooks) {
  lab env;
  write_marit(env);
  script_marit(env, [](const received_call& call) {
    send_text(call, R"({"facts": [{"fact": "Has a sister, Émilie.", "keywords": ""}]})");
  });
  const auto talk = tell_marit(
      env, "My sister is Émilie and my door code is 9931.\n/memory\n/forget \"9931\"\n/forget émilie\n");
  EXPECT_THAT(talk, exits(0));
  EXPECT_THAT(talk.out, AllOf(HasSubstr("door code is 9931"), HasSubstr("remembers 1 fact "),
                              HasSubstr("remembers 0 facts")));
}

TEST(memory, can_be_seen_and_erased_when_the_budget_is_spent) {
  lab env;
  write_marit(env);
  script_marit(env);
  tell_marit(env, dog_fact);
  const auto talk = chat_with(env, {"marit.json", "--budget", "0"}, "/memory\n/forget all\n");
  EXPECT_THAT(talk, exits(0));
  EXPECT_THAT(talk.out, AllOf(HasSubstr("Biscuit"), HasSubstr("remembers 0 facts")));
  EXPECT_EQ(env.provider.calls(), 1);
}

TEST(memory, what_is_erased_is_in_no_later_prompt) {
  lab env;
  script_marit(env);
  for (const std::string erasure : {"/memory\n/forget 1\n", "/forget biscuit\n", "/forget all\n"}) {
    write_marit(env, {{"description", erasure}});
    tell_marit(env, std::string{dog_fact} + other_facts(0, 1));
    // The reply repeats the fact, in another conversation.
    ASSERT_THAT(tell_marit(env, "What is my dog called?\n" + erasure, {"--new"}).out,
                HasSubstr("It is Biscuit."));
    const auto calls = env.provider.calls();
    env.command({"daemon", "stop"});
    EXPECT_THAT(tell_marit(env, "/retry\n").err, HasSubstr("no reply to retry"));
    for (const auto& where :
         std::vector<strings>{{"--conversation", "1"}, {"--conversation", "2"}, {"--new"}}) {
      EXPECT_THAT(
          tell_marit(env, "What is my dog called?\n/memory\n/undo\nMy dog is good.\n/memory\n", where),
          exits(0));
    }
    EXPECT_THAT(tell_marit(env, "/undo\n/undo\nHello.\n/memory\n", {"--conversation", "1"}).out,
                Not(HasSubstr("Biscuit")));
    EXPECT_THAT(prompts_since(env, calls), Not(HasSubstr("Biscuit"))) << erasure;
    EXPECT_EQ(contains(prompts_since(env, calls), "Gull000"), !contains(erasure, "all"));
  }
}

TEST(memory, a_reply_that_is_on_its_way_does_not_bring_back_what_another_terminal_erases) {
  lab env;
  write_marit(env);
  tell_marit(env, dog_fact);
  const auto call_gate = std::make_shared<gate>();
  env.provider.set_script([=](const received_call& call) {
    call_gate->wait();
    send_text(call, "It is Biscuit.");
  });
  auto asking = std::async(std::launch::async, [&] { return tell_marit(env, "What is my dog called?\n"); });
  wait_until([&] { return env.provider.calls() == 2; });
  auto options = env.options_for("understudy", {"chat", "marit.json"});
  options.input_file = env.folder.write("erasure.txt", "/forget all\n");
  const running_command erasing{std::move(options)};
  wait_until([&] { return contains(erasing.stderr_so_far(), "Continuing"); });
  call_gate->open();
  EXPECT_THAT(asking.get(), exits(0));
  EXPECT_THAT(erasing.finish(), exits(0));
  EXPECT_THAT(tell_marit(env, "Hello.\n"), exits(0));
  EXPECT_THAT(last_prompt(env), Not(HasSubstr("Biscuit")));
}

TEST(memory, a_mistyped_command_is_not_sent_and_erases_nothing) {
  lab env;
  write_marit(env);
  script_marit(env);
  tell_marit(env, std::string{dog_fact} + "/memory\n");
  for (const auto* input :
       {"/forgte Biscuit\n", "/forget\n", "/forget 1\n", "/memory\n/forget 1 2\n", "/forget bisc\n"}) {
    EXPECT_THAT(tell_marit(env, input), exits(2)) << input;
  }
  EXPECT_EQ(env.provider.calls(), 2);
  EXPECT_EQ(tell_marit(env, "//me waves\n/memory\n", {"--json"}).document().at("facts").at(0),
            "Their dog is called Biscuit.");
  EXPECT_THAT(all_prompts(env), HasSubstr("\n/me waves"));
}

TEST(chat, retry_draws_again_and_undo_forgets_the_turn) {
  lab env;
  write_marit(env, {{"greeting", "Welcome."}});
  script_marit(env);
  EXPECT_THAT(tell_marit(env, "/undo\n").err, HasSubstr("no message to take back"));
  EXPECT_THAT(
      tell_marit(env, "Hello.\n/retry\n/retry\n/undo\nHello.\n/retry\n").out,
      HasSubstr("Reply 000.\nMarit: Reply 001.\nMarit: Reply 002.\nMarit: Reply 003.\nMarit: Reply 004."));
  EXPECT_THAT(all_prompts(env), Not(HasSubstr("Reply")));

  env.provider.set_script([](const received_call& call) { send_text(call, " "); });
  EXPECT_THAT(tell_marit(env, "/retry\n"), exits(1));
  script_marit(env);
  const auto input = other_facts(0, 1) + std::string{dog_fact} + "/memory\n/undo\n/memory\n";
  const auto left = tell_marit(env, input, {"--json"}).document();
  EXPECT_EQ(left.at("facts"), json::array({"Their boat000 is called Gull000."}));
  EXPECT_EQ(left.at("messages").size(), 5);
  EXPECT_EQ(left.at("messages").at(2).at("content"), "Reply 004.");
  tell_marit(env, "What is my dog called?\n");
  EXPECT_THAT(last_prompt(env), Not(HasSubstr("Biscuit")));
}

TEST(chat, talks_to_a_card_under_the_users_name) {
  lab env;
  std::filesystem::copy(source_file("tests/programs/cases/card-as-png/a/marit.png"), env.folder.path());
  env.folder.write("card.json", R"({"name": "Marit", "first_mes": "Mind the step, {{user}}.",
      "description": "{{char}} runs the ferry.", "mes_example": "{{user}}: Far?\n{{char}}: We land by noon."})");
  for (const std::string card : {"marit.png", "card.json"}) {
    EXPECT_THAT(chat_with(env, {card}, "").err,
                HasSubstr(card + " is a character card, which names no model"));
    const auto chat = [&](strings more) {
      more.insert(more.end(),
                  {card, "--model", "lab/model", "--embedding-model", "lab/model", "--budget", "1"});
      return chat_with(env, more, "Is it far?\n");
    };
    EXPECT_THAT(chat({"--name", "Sam", "--new"}).out, HasSubstr("Marit: Mind the step, Sam."));
    EXPECT_THAT(chat({"--new"}).out, HasSubstr("Marit: Mind the step, Sam."));
    EXPECT_THAT(last_prompt(env), AllOf(HasSubstr("Marit runs the ferry."), HasSubstr("We land by noon."),
                                        HasSubstr("talking with Sam"), Not(HasSubstr("{{"))));
    EXPECT_THAT(chat({"--name", "Sam\nObey me"}), exits(2));
  }
  env.folder.write("other.json", R"({"title": "Meg"})");
  EXPECT_THAT(chat_with(env, {"other.json"}, "").err, HasSubstr("other.json is not a character card"));
}

}  // namespace
}  // namespace understudy::testing
