#include "tests/programs/persona_setup.hpp"

// What becomes of the annotator's thoughts: refused, rated, rewritten, dropped, or edited by a person.
namespace understudy::testing {
namespace {

/// A good thought names its line. Those for ann-02 and ann-04 are poor at line 2, and only the first
/// improves.
std::string thought_for(const std::string& text, bool is_rewrite) {
  const bool is_poor = text == "ann-04 line 2" || (text == "ann-02 line 2" && !is_rewrite);
  return is_poor ? "Bananas." : fmt::format("Next comes {}.", text);
}

void annotate_and_rate(const received_call& call) {
  const auto turns = call.request.turns();
  re2::StringPiece rest{turns.front()};
  std::string number;
  std::string thought;
  std::string text;
  if (contains(turns.front(), "<dialogue>")) {
    json ratings;
    while (
        RE2::FindAndConsume(&rest, R"((line_\d+) thought: (.*)\nSpeaker: (.*))", &number, &thought, &text)) {
      ratings[number] = contains(thought, text) ? "good" : "unrelated";
    }
    send_text(call, contains(text, "ann-06") ? "They all seem fine." : to_text(ratings));
    return;
  }
  strings thoughts;
  while (RE2::FindAndConsume(&rest, R"((\d+)\. You: (.*))", &number, &text)) {
    thoughts.push_back(fmt::format("{}: {}", number, thought_for(text, false)));
  }
  send_text(call, contains(turns.front(), "your last line")
                      ? thought_for(text, contains(turns.back(), "does not lead to"))
                      : join(thoughts, "\n"));
}

json thought_at(const lab& env, std::string_view dialogue, int line) {
  return entry_with(env.read_lines("out/thoughts.jsonl"), {{"dialogue", dialogue}, {"line", line}});
}

std::string thinking_files(const lab& env) {
  std::string text;
  for (const auto* part : {"train", "validation", "test"}) {
    text += env.read(fmt::format("out/training/ann/thinking/{}.jsonl", part));
  }
  return text;
}

constexpr std::string_view judged_export =
    "speakers = ['ann']\nsteps = ['export']\nthought_judge = 'lab/model'";

TEST(persona_thoughts, poor_ones_are_rewritten_or_dropped_and_the_report_counts_them) {
  lab env;
  write_persona_experiment(env, judged_export);
  env.provider.set_script(annotate_and_rate);
  ASSERT_THAT(env.run(), exits(0));
  auto summary = summary_of(env);
  EXPECT_EQ(to_text(summary.at("annotation")),
            R"({"thoughts":39,"one_by_one":0,"kept":38,"rewritten":1,"dropped":1,"missing":0,"imported":0,)"
            R"("dialogues_without_thoughts":0,"ratings":{"good":36,"unrelated":2,"out_of_character":0,)"
            R"("repeats":0,"foresees":0},"unrated":2,"decoys":4,"decoys_passed":0})");
  EXPECT_THAT(to_text(summary.at("warnings")), HasSubstr("Kept 2 thoughts"));
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("passed 95% of the first thoughts, and 0% of 4"));
  EXPECT_EQ(thought_at(env, "ann-04", 2).at("draft"), "Bananas.");
  EXPECT_THAT(thinking_files(env),
              AllOf(Not(HasSubstr("Bananas")), HasSubstr("\"ann-04 line 2\""),
                    HasSubstr("<thinking>Next comes ann-02 line 2.</thinking>ann-02 line 2")));

  EXPECT_EQ(env.run({"--set", "persona.poor_thoughts=keep"}).document().at("calls").at("sent"), 0);
  EXPECT_THAT(thinking_files(env), HasSubstr("Bananas"));
  ASSERT_THAT(env.run({"--set", "persona.poor_thoughts=drop"}), exits(0));
  EXPECT_EQ(summary_of(env).at("annotation").at("dropped"), 2);
}

TEST(persona_thoughts, a_refusal_costs_only_its_own_dialogue_or_line) {
  lab env;
  write_persona_experiment(env, "speakers = ['ann']\nsteps = ['export']");
  env.provider.set_script(annotate_and_rate);
  ASSERT_THAT(env.run(), exits(0));
  const auto training = summary_of(env).at("data").at("speakers").at(0).at("train");
  const auto refused = to_display_string(training.at(0));
  const auto rejected_line = to_display_string(training.at(1)) + " line 3";
  env.provider.set_script([=](const received_call& call) {
    if (contains(call.request.turns().front(), refused)) {
      send_text(call, "", ending::refused);
    } else if (contains(call.request.turns().front(), rejected_line)) {
      call.refuse(400, "content_filter", "The prompt was filtered.");
    } else {
      annotate_and_rate(call);
    }
  });
  ASSERT_THAT(env.run({"--set", "cache=false"}), exits(0));
  EXPECT_EQ(env.read_lines("out/training/ann/thinking/train.jsonl").size(), 15);
  EXPECT_EQ(env.read_lines("out/training/ann/plain/train.jsonl").size(), 16);
  EXPECT_THAT(thinking_files(env), AllOf(Not(HasSubstr(refused)), HasSubstr(rejected_line)));
  const auto summary = summary_of(env);
  EXPECT_EQ(summary.at("annotation").at("missing"), 3);
  EXPECT_THAT(to_text(summary.at("warnings")), AllOf(HasSubstr("3 lines"), HasSubstr("skips 1 dialogue")));

  env.provider.set_script([](const received_call& call) { send_text(call, "", ending::refused); });
  EXPECT_THAT(env.run({"--set", "cache=false", "--set", "persona.max_dialogues=3"}), exits(4));
  EXPECT_THAT(to_text(summary_of(env).at("failures")), HasSubstr("No training dialogue has a thought"));
}

TEST(persona_thoughts, an_edited_export_is_read_back_as_it_stands_with_no_call) {
  lab env;
  write_persona_experiment(env, judged_export);
  env.provider.set_script(annotate_and_rate);
  ASSERT_THAT(env.run(), exits(0));
  auto expected_files = thinking_files(env);
  auto edited = env.read("out/thoughts.jsonl");
  for (auto* text : {&expected_files, &edited}) {
    ASSERT_TRUE(RE2::Replace(text, R"(Next comes ann-01 line 3\.)", "Mine &amp; 私の <b>own</b>."));
  }
  env.folder.write("edited.jsonl", edited);
  EXPECT_EQ(env.run({"--set", "data.thoughts=edited.jsonl", "--set", "cache=false"})
                .document()
                .at("calls")
                .at("sent"),
            0);
  EXPECT_EQ(thinking_files(env), expected_files);
  EXPECT_EQ(summary_of(env).at("annotation").at("imported"), 40);

  env.folder.write("two.csv",
                   "Speaker;Dialogue;Line;Thought\nann;ann-04;2;\"Oh</thinking>\nno.\"\nann;ann-01;1;\n");
  EXPECT_EQ(env.run({"--set", "data.thoughts=two.csv"}).document().at("calls").at("sent"), 0);
  EXPECT_THAT(thinking_files(env),
              AllOf(HasSubstr("<thinking>Oh no.</thinking>ann-04 line 2"), HasSubstr("\"ann-01 line 1\""),
                    HasSubstr("Next comes ann-01 line 3")));
}

TEST(persona_thoughts, a_row_that_matches_nothing_is_refused_before_any_call) {
  const lab env;
  write_persona_experiment(env, judged_export);
  for (const auto& [row, problem] : {std::pair{"bob,bob-00,2,Hm.,", "no speaker \"bob\""},
                                     {"ann,bob-00,2,Hm.,", "no dialogue \"bob-00\" of ann"},
                                     {"ann,ann-00,5,Hm.,", "has lines 1 to 4"},
                                     {"ann,ann-00,2.5,Hm.,", "has lines 1 to 4"},
                                     {"ann,ann-00,1,Hm.,", "line 1 of that dialogue is not ann's"},
                                     {"ann,ann-00,2,Hm.,Other words", "Only thoughts can be edited"},
                                     {"ann,ann-00,4,Hm.,", "another thought for the same line"}}) {
    env.folder.write("edited.csv",
                     fmt::format("speaker,dialogue,line,thought,text\nann,ann-00,4,Oh.,\n{}\n", row));
    const auto result = env.run({"--set", "data.thoughts=edited.csv"});
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, AllOf(HasSubstr("edited.csv, line 3"), HasSubstr(problem)));
  }
  EXPECT_THAT(env.provider.requests(), IsEmpty());
}

}  // namespace
}  // namespace understudy::testing
