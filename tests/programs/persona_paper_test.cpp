#include "tests/programs/persona_setup.hpp"

// Runs examples/papers/persona.toml with two scripted base models, and an effect planted in only one of them.
namespace understudy::testing {
namespace {

constexpr int paper_speakers = 12;

/// A speaker has this score on every trait.
int trait_level_of(int speaker) {
  return std::array{1, 2, 6, 7}.at(speaker % 4);
}

void write_persona_paper(const lab& env) {
  std::string lines = "dialogue,speaker,text\n";
  std::string traits = "speaker,O,C,E,A,N\n";
  for (int speaker = 0; speaker < paper_speakers; ++speaker) {
    traits += fmt::format("s{0},{1},{1},{1},{1},{1}\n", speaker, trait_level_of(speaker));
    for (int number = 0; number < 3; ++number) {
      lines += fmt::format("d{0}-{1},x,Hello {1}\nd{0}-{1},s{0},sign{0} a b c\n", speaker, number);
    }
  }
  env.folder.write("lines.csv", lines);
  env.folder.write("traits.csv", traits);
  env.folder.write("scale.csv", "text,trait,keyed\no,O,plus\nc,C,plus\ne,E,plus\na,A,plus\nn,N,plus\n");
  env.folder.write("experiment.toml", read_file(source_file("examples/papers/persona.toml")));
}

/// Every tuned model has its speaker's style. Only the thinking ones of "model" have the personality, and the
/// others answer near the middle.
void persona_paper_models(const received_call& call) {
  const auto prompt = call.request.turns().back();
  const auto model = text_at(call.request.body, "model");
  const auto noise = static_cast<int>(seeded_number(0, {model, prompt}) % 3);
  int speaker = -1;
  RE2::PartialMatch(model, R"(:s(\d+))", &speaker);
  const std::string thought = contains(model, "thinking") ? "<thinking>ええと</thinking>" : "";
  if (contains(prompt, "<chat>")) {
    send_text(call, "2: ええと");
  } else if (contains(prompt, "Hello")) {
    send_text(call, fmt::format("{}sign{} {}", thought, speaker,
                                std::string_view{"a b c"}.substr(0, 1 + 2 * noise)));
  } else {
    const auto choices =
        split_trimmed(read_file(source_file("studies/persona/prompts/choices.ja.mustache")), '\n');
    send_text(call, thought + choices.at(contains(model, "model:thinking") ? trait_level_of(speaker) - 1
                                                                           : 2 + noise));
  }
}

TEST(persona_paper, the_example_finds_the_base_model_that_thoughts_help_and_not_the_other) {
  lab env;
  env.configure({}, fmt::format("[prices.'lab/other']\n{}", scripted_provider::prices));
  write_persona_paper(env);
  env.provider.set_script(persona_paper_models);
  strings arguments{"run", "experiment.toml", "--out", "out"};
  for (const auto* setting :
       {"data.corpus=lines.csv", "data.traits=traits.csv", "persona.questionnaire=scale.csv",
        "budget_usd=100", "sweep.model=['lab/model', 'lab/other']", "persona.annotator=lab/model",
        "persona.models.plain=lab/ft:{model}:plain:{speaker}",
        "persona.models.thinking=lab/ft:{model}:thinking:{speaker}", "persona.min_dialogues=3",
        "persona.metrics=['rouge-1', 'rouge-l']"}) {
    arguments.insert(arguments.end(), {"--set", setting});
  }
  const auto result = env.command(arguments);
  ASSERT_THAT(result, exits(0));
  EXPECT_THAT(result.out, ::testing::ContainsRegex("method +model +rouge-1 +rouge-l +personality MSE"));
  EXPECT_THAT(result.out, ::testing::ContainsRegex("thinking +lab/model +0\\.[0-9]+ +0\\.[0-9]+ +0\\.0000"));

  const auto summary = summary_of(env);
  const auto finding = text_at(summary, "finding");
  EXPECT_THAT(finding,
              AllOf(::testing::StartsWith(
                        "lab/model: On personality, training with thoughts is significantly better"),
                    HasSubstr("lab/other: On personality, training with thoughts is not significantly"),
                    HasSubstr("On utterances, training with thoughts is not significantly"),
                    Not(HasSubstr("On utterances, training with thoughts is significantly"))));
  const auto& planted = summary.at("points").at(0);
  EXPECT_EQ(planted.at("claim").at("personality").at("n"), paper_speakers);
  EXPECT_EQ(planted.at("annotation").at("thoughts"), 3 * paper_speakers);
  EXPECT_EQ(planted.at("ratings").at("cases"), 3 * paper_speakers);
  const auto requests = env.provider.chat_requests();
  EXPECT_EQ(std::ranges::count_if(requests,
                                  [](const auto& each) { return contains(each.turns().front(), "<chat>"); }),
            3 * paper_speakers)
      << "the base models share the annotator's thoughts";
}

}  // namespace
}  // namespace understudy::testing
