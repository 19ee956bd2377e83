#include "core/base64.hpp"
#include "net/client.hpp"
#include "tests/programs/panel_setup.hpp"

namespace understudy::testing {
namespace {

/// A PNG's chunks with no pixels, which nothing here decodes. `mark` tells pictures apart.
std::string png_of(std::string_view mark, std::uint32_t width = 64, std::uint32_t height = 48) {
  const auto number = [](std::size_t value) {
    return std::string{static_cast<char>(value >> 24), static_cast<char>(value >> 16),
                       static_cast<char>(value >> 8), static_cast<char>(value)};
  };
  const auto chunk = [&](std::string_view type, std::string_view data) {
    return fmt::format("{}{}{}{}", number(data.size()), type, data, number(0));
  };
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR", number(width) + number(height) + std::string{"\x08\x02\0\0\0", 5}) +
         chunk("IDAT", mark) + chunk("IEND", "");
}

/// Each picture's bytes, and the text just before it.
std::vector<std::pair<std::string, std::string>> pictures_in(const chat_request& request) {
  std::vector<std::pair<std::string, std::string>> pictures;
  for (const auto& turn : request.body.at("messages")) {
    std::string label;
    for (const auto& part : turn.at("content")) {
      const auto data = text_at(member(part, "image_url"), "url") + text_at(member(part, "source"), "data");
      if (!data.empty()) {
        pictures.emplace_back(from_base64(split(data, ',').back()), label);
      }
      label = text_at(part, "text");
    }
  }
  return pictures;
}

class concept_pictures : public ::testing::Test {
protected:
  concept_pictures() {
    env.configure({}, takes_pictures);
    write(2, intent_question);
    use_panel_model(env);
  }

  void write(std::size_t people, std::string_view tables, std::string_view study = "panel") const {
    write_panel_experiment(env, people, tables, study == "panel" ? "" : "concepts = 'concepts.csv'", study);
    env.folder.write("concepts.csv",
                     "id,text,image\nflask,A steel flask.,art/flask@2x.png\ncup,A cup that folds.,cup.png\n");
    env.folder.write("art/flask@2x.png", flask);
    env.folder.write("cup.png", cup);
  }

  void expect_refusal(const std::string& message, const strings& more = {}) const {
    const auto result = env.run(more);
    EXPECT_THAT(result, exits(2));
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(env.provider.calls(), 0);
  }

  static constexpr std::string_view takes_pictures = "[models.'lab/model']\npictures = true\n";
  const std::string flask = png_of("the flask's pixels");
  const std::string cup = png_of("the cup's pixels");
  lab env;
};

TEST_F(concept_pictures, a_concept_comes_with_its_picture_and_an_option_with_its_number) {
  write(4, fmt::format("{}{}", intent_question, other_questions));
  ASSERT_THAT(env.run(), exits(0));
  int comparisons = 0;
  for (const auto& request : env.provider.chat_requests()) {
    const auto opening = request.turns().at(1);
    const auto pictures = pictures_in(request);
    if (contains(opening, "Which would you buy?")) {
      ++comparisons;
      EXPECT_THAT(pictures, ::testing::UnorderedElementsAre(
                                std::pair{flask, fmt::format("Option {}:", option_number("steel", opening))},
                                std::pair{cup, fmt::format("Option {}:", option_number("folds", opening))}));
      EXPECT_EQ(pictures.at(0).second, "Option 1:");
    } else {
      EXPECT_THAT(pictures,
                  ::testing::ElementsAre(std::pair{contains(opening, "steel") ? flask : cup, std::string{}}));
    }
  }
  EXPECT_EQ(comparisons, 8);
  EXPECT_THAT(all_prompts(env), Not(HasSubstr(".png")));
}

TEST_F(concept_pictures, the_page_that_the_api_gives_has_them_before_any_export) {
  write(2, intent_question);
  const auto run = env.run_detached();
  ASSERT_THAT(env.command({"watch", run}), exits(0));
  const auto page =
      net::http_client{}.fetch({.base_url = "http://understudy", .socket_path = env.home / "daemon.sock"},
                               {"GET", fmt::format("/v1/runs/{}/page", run)});
  EXPECT_THAT(page.value().body, HasSubstr("data:image/png;base64,"));
}

TEST_F(concept_pictures, only_a_changed_picture_is_asked_about_again_and_calls_hold_only_its_digest) {
  const std::string first = env.run().document().at("id");
  env.query({"export", first, "--out", "with-calls", "--calls"});
  EXPECT_THAT(env.read("with-calls/calls.jsonl"),
              AllOf(HasSubstr(sha256{}.add(cup).finish()), Not(HasSubstr(to_base64(cup)))));
  env.query({"rm", first});
  env.folder.write("cup.png", png_of("another cup"));
  ASSERT_THAT(env.run(), exits(0));
  ASSERT_EQ(env.provider.calls(), 6);
  EXPECT_EQ(pictures_in(env.provider.chat_requests().back()).at(0).first, png_of("another cup"));
}

TEST_F(concept_pictures, a_paused_run_keeps_its_pictures_through_a_prune_and_a_backup) {
  const std::string run = env.run({"--set", "max_calls=1"}).document().at("id");
  env.folder.write("cup.png", png_of("another cup"));
  const std::string other = env.run({"--set", "max_calls=1"}).document().at("id");
  EXPECT_NE(other, run);
  env.query({"rm", other});
  env.query({"cache", "prune"});
  env.query({"backup", "backup.tar"});

  lab restored;
  restored.configure({{"moved_from", to_text(env.provider.base_url())}}, takes_pictures);
  use_panel_model(restored);
  restored.query({"restore", env.folder / "backup.tar"});
  restored.query({"resume", run, "--max-calls", "100"});
  final_results(restored, run);
  ASSERT_GE(restored.provider.calls(), 2);
  for (const auto& request : restored.provider.chat_requests()) {
    EXPECT_EQ(pictures_in(request).at(0).first, contains(request.turns().at(1), "steel") ? flask : cup);
  }
}

TEST_F(concept_pictures, a_batch_carries_them) {
  env.configure({{"api", "'anthropic'"}}, takes_pictures);
  env.provider.set_batch_script([this](const received_call& call) {
    const auto expected = contains(call.request.turns().at(1), "steel") ? flask : cup;
    EXPECT_EQ(pictures_in(call.request).at(0).first, expected);
    send_text(call, "4");
  });
  ASSERT_THAT(env.run({"--set", "batch=true"}), exits(0));
  EXPECT_EQ(env.provider.batches().calls_submitted(), 4);
  EXPECT_EQ(env.read_lines("out/results.jsonl").size(), 4);
}

TEST_F(concept_pictures, the_budget_holds_when_each_is_billed_at_the_documented_worst) {
  // Eight tiles on gpt-4o-mini.
  constexpr std::int64_t worst = 2833 + 8 * 5667;
  env.provider.set_script([](const received_call& call) {
    call.answer({"4", ending::complete, {.input = call.request.input_tokens() + worst, .output = 1}});
  });
  write(10, intent_question);
  env.folder.write("art/flask@2x.png", png_of("flask", 2000, 768));
  env.folder.write("cup.png", png_of("cup", 768, 2000));
  env.configure({}, "[models.'lab/model']\nsame_as = 'openai/gpt-4o-mini'");
  const auto estimate = env.query({"estimate", "experiment.toml"});
  EXPECT_NEAR(estimate.at("input_tokens").at("low"), 20 * worst, 20 * 200);
  EXPECT_EQ(estimate.at("prompt").at(1).at("pictures").size(), 1);

  const auto known = env.run({"--set", "budget_usd=0.1"}).document();
  EXPECT_EQ(known.at("reason"), "budget");
  EXPECT_EQ(env.provider.calls(), 4);

  env.configure({}, takes_pictures);
  const auto unknown = env.run({"--set", "budget_usd=0.2"}).document();
  EXPECT_EQ(unknown.at("reason"), "budget");
  EXPECT_EQ(unknown.at("unconfirmed_usd"), 0);
  EXPECT_GT(env.provider.bill_usd(), 0.15);
  EXPECT_LE(env.provider.bill_usd(), 0.2);
  expect_bill_matches_accounting(env, unknown);
}

TEST_F(concept_pictures, a_bad_one_is_refused_with_its_line) {
  env.folder.write("secret.png", "A private key.");
  env.folder.write("wide.png", png_of("", 2001, 100));
  env.folder.write("dot.png", png_of("", 1, 1));
  env.folder.write("heavy.png", png_of(std::string(3'750'000, 'x')));
  for (const auto& [path, problem] : {std::pair{"https://shop.invalid/cup.png", "is an address"},
                                      {"absent.png", "cannot be read: No such file"},
                                      {"art", "cannot be read"},
                                      {"secret.png", "is not a whole PNG, JPEG, WebP or GIF"},
                                      {"wide.png", "is 2001 by 100 pixels. Resize it"},
                                      {"dot.png", "is 1 by 1 pixels"},
                                      {"heavy.png", "has 3750057 bytes, and the limit is 3.75 MB"}}) {
    env.folder.write("concepts.csv", fmt::format("id,text,image\nflask,A flask.,\ncup,A cup.,{}\n", path));
    expect_refusal(fmt::format("concepts.csv, line 3: the picture \"{}\" {}", path, problem));
  }
  EXPECT_THAT(env.files_with("A private key."), ::testing::SizeIs(1));
}

TEST_F(concept_pictures, too_many_bytes_in_all_are_refused) {
  env.folder.write("big.png", png_of(std::string(3'600'000, 'x')));
  env.folder.write("concepts.csv", "id,text,image\na,A.,big.png\nb,B.,big.png\nc,C.,big.png\nd,D.,big.png\n");
  expect_refusal("line 5: the picture \"big.png\" takes the concepts' pictures past 14 MB");
}

TEST_F(concept_pictures, a_model_that_may_not_take_them_is_refused) {
  env.configure();
  expect_refusal("[models.\"lab/model\"]\n  pictures = true");
  env.configure({}, "[models.'lab/model']\nsame_as = 'openai/o3-mini'");
  expect_refusal("lab/model takes none. Choose a model that does");
  env.configure({}, fmt::format("{}picture_formats = ['jpeg']", takes_pictures));
  expect_refusal("has a png picture, and lab/model takes only jpeg");
  env.folder.write("model.gguf", "");
  expect_refusal("model.gguf takes none", {"--set", "model=local/./model.gguf"});
}

TEST_F(concept_pictures, imported_prices_say_which_models_take_them) {
  env.folder.write("litellm.json", R"({"lab/model": {"litellm_provider": "lab", "mode": "chat",
      "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6, "supports_vision": true}})");
  env.configure();
  env.query({"prices", "import", "litellm.json"});
  EXPECT_THAT(env.run(), exits(0));
}

TEST_F(concept_pictures, hidden_ones_need_no_files_and_no_model_that_takes_them) {
  env.configure();
  write(2, fmt::format("[panel]\nhide = ['image']\n{}", intent_question));
  std::filesystem::remove(env.folder / "cup.png");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(pictures_in(env.provider.chat_requests().at(0)), IsEmpty());
  EXPECT_THAT(all_prompts(env), Not(HasSubstr(".png")));
}

TEST_F(concept_pictures, a_pitch_keeps_its_picture_and_each_model_of_a_sweep_must_take_it) {
  write(6,
        fmt::format("[evolve]\nmetric = 'panel'\nconcept = 'cup'\nfacts = ['It folds']\ngenerations = 1\n"
                    "minibatch = 2\n{}",
                    intent_question),
        "evolve");
  env.configure({}, fmt::format("{}[prices.'lab/blind']\n{}", takes_pictures, scripted_provider::prices));
  expect_refusal("lab/blind is not known to take them", {"--set", "sweep.model=['lab/model', 'lab/blind']"});

  env.run();
  int interviews = 0;
  for (const auto& request : env.provider.chat_requests()) {
    const bool is_interview = contains(request.turns().front(), "age: ") && request.turns().size() > 1;
    interviews += is_interview ? 1 : 0;
    EXPECT_EQ(pictures_in(request), (std::vector(is_interview ? 1 : 0, std::pair{cup, std::string{}})));
  }
  EXPECT_GE(interviews, 6);
}

TEST_F(concept_pictures, the_api_names_those_that_it_needs_and_checks_what_it_gets) {
  env.query({"ls"});
  net::http_client http;
  const net::endpoint daemon{.base_url = "http://understudy", .socket_path = env.home / "daemon.sock"};
  const auto post = [&](const std::string& target, const std::string& body) {
    return json::parse(http.fetch(daemon, {"POST", target, {}, body}).value().body);
  };
  auto request = json::parse(R"({"experiment": {"study": "panel", "model": "lab/model",
      "data": {"people": "people.csv", "concepts": "concepts.csv"},
      "panel": {"questions": [{"id": "intent", "text": "Would you buy it?", "type": "scale"}]}}})");
  const auto estimate_with = [&](const std::map<std::string, std::string>& files) {
    for (const auto& [name, bytes] : files) {
      request["uploads"][name] = post("/v1/uploads", bytes).at("id");
    }
    return post("/v1/estimate", to_text(request));
  };
  const std::map<std::string, std::string> data{{"people", env.read("people.csv")},
                                                {"concepts", "id,text,image\ncup,A cup.,cup.png\n"}};
  EXPECT_EQ(estimate_with(data).at("error").at("pictures"),
            json::parse(R"([{"name": "concepts/cup.png", "data": "concepts", "path": "cup.png",
                             "place": "concepts.csv, line 2"}])"));
  EXPECT_THAT(text_at(estimate_with({{"concepts/cup.png", "Text."}}).at("error"), "message"),
              HasSubstr("line 2: the picture \"cup.png\" is not a whole PNG"));
  request.erase("uploads");
  estimate_with(data);
  EXPECT_EQ(estimate_with({{"concepts/cup.png", cup}}).at("calls"), 2);
}

}  // namespace
}  // namespace understudy::testing
