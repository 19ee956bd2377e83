#include <fmt/format.h>

#include "studies/evolve/inputs.hpp"
#include "tests/studies/scripted_context.hpp"
#include "tests/support/files.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy::evolve {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

struct import_result {
  report::result_schema schema;
  std::vector<example> train, validation, test;
};

import_result import_files(const simulation::data_files& files, const json& table) {
  const simulation::study_setup setup{table, 1,  {},          {{}, {}, {}, ""},
                                      "",    {}, "lab/model", {{"teacher", 100}}};
  testing::scripted_context ctx;
  import_result result;
  import_examples(
      files, study_settings::parse(setup), setup,
      [&](auto name, const json& value) { ctx.inputs.emplace(name, value); }, result.schema);
  result.train = load_split(ctx, "train");
  result.validation = load_split(ctx, "validation");
  for (std::size_t group = 0; group < load_spec(ctx).test_groups; ++group) {
    std::ranges::move(load_test_group(ctx, group), std::back_inserter(result.test));
  }
  return result;
}

import_result import_texts(const std::map<std::string, std::string>& texts,
                           const json& table = {{"closed", true}}) {
  const testing::scratch_folder folder;
  simulation::data_files files;
  for (const auto& [name, text] : texts) {
    files[name] = {folder.write(name, text), name};
  }
  return import_files(files, table);
}

std::string numbered_rows(int from, int to) {
  std::string rows = "question,answer\n";
  for (int number = from; number != to; number += from < to ? 1 : -1) {
    rows += fmt::format("Question {0},{0}\n", number);
  }
  return rows;
}

std::set<std::string> questions_in(const std::vector<example>& examples) {
  std::set<std::string> questions;
  std::ranges::transform(examples, std::inserter(questions, questions.end()), &example::question);
  return questions;
}

TEST(examples, an_answer_may_name_its_options_in_any_usual_way) {
  for (const auto* options : {"a\nb, c\nd\n", R"(["a", "b, c", "d"])", "option;description\na;x\nb, c;y\nd;z",
                              R"({"options": [{"name": "a"}, {"name": "b, c"}, {"name": "d"}]})"}) {
    const auto result =
        import_texts({{"options", options}, {"tasks", R"({"question": "1", "answer": ["d", " A "]}
{"question": "2", "answer": [3, 1]}
{"question": "3", "answer": "3 1"}
{"question": "4", "answer": "d; a"}
{"question": "5", "answer": "['d', 'a', 'd']"}
{"question": "6", "answer": "3,1"}
{"question": "7", "answer": "b, c"}
{"question": "8", "answer": []}
{"question": "9", "answer": -1}
{"question": "own", "options": ["2", "1"], "answer": "1"}
{"question": "unlisted", "answer": [4]}
{"question": "unanswered"})"}});
    std::string answers;
    for (const auto& item : result.test) {
      answers += to_text(item.answer);
    }
    EXPECT_EQ(answers, "[3,1][3,1][3,1][3,1][3,1][3,1][2][][][2]") << options;
    EXPECT_THAT(
        result.schema.notes,
        Contains("Could not score 1 row with an answer that is not among the options: tasks line 11."));
    EXPECT_THAT(result.schema.notes, Contains("Left out 1 row with no answer: tasks line 12."));
  }
}

TEST(examples, a_question_is_in_one_split_whatever_the_order_of_the_file) {
  const auto result = import_texts({{"tasks", numbered_rows(0, 100) + "QUESTION  7,7\n"}}, {});
  EXPECT_EQ(to_text(result.schema.data.at("rows")),
            R"({"read":101,"repeated_question":1,"train":40,"validation":30,"test":30,"unused":0})");
  auto all = questions_in(result.train);
  all.merge(questions_in(result.validation));
  all.merge(questions_in(result.test));
  EXPECT_EQ(all.size(), 100);
  EXPECT_EQ(questions_in(import_texts({{"tasks", numbered_rows(99, -1)}}, {}).test),
            questions_in(result.test));
}

TEST(examples, splits_have_the_sizes_asked_for) {
  const auto sizes = [](int rows, const json& table) {
    const auto result = import_texts({{"tasks", numbered_rows(0, rows)}}, table);
    return std::array{result.train.size(), result.validation.size(), result.test.size()};
  };
  using three = std::array<std::size_t, 3>;
  EXPECT_EQ(sizes(3, {}), (three{1, 1, 1}));
  EXPECT_EQ(sizes(5000, {}), (three{200, 150, 1000}));
  EXPECT_EQ(sizes(100, {{"test", 0.3}, {"train", 10}}), (three{10, 60, 30}));
  EXPECT_EQ(sizes(10, {{"train", 0.5}, {"validation", 0.25}, {"test", 0.25}}), (three{4, 3, 3}));
  EXPECT_THAT([&] { sizes(2, {}); }, testing::refuses_with("closed = true"));
}

TEST(examples, rows_of_the_validation_and_test_files_are_never_trained_on) {
  const auto result = import_texts(
      {{"tasks", numbered_rows(0, 10)}, {"validation", numbered_rows(5, 9)}, {"test", numbered_rows(8, 12)}},
      {});
  EXPECT_EQ(std::tuple(result.train.size(), result.validation.size(), result.test.size()),
            std::tuple(5, 3, 4));
}

TEST(examples, files_that_do_not_fit_are_refused_with_the_remedy) {
  EXPECT_THAT([] { import_texts({{"tasks", "question,answer\nq,0\nr,1\ns,1"}, {"options", "a\nb"}}); },
              testing::refuses_with("tasks line 2: the answer is 0"));
  EXPECT_THAT([] { import_texts({{"tasks", "question,verdict\nq,1"}}); },
              testing::refuses_with("[data.columns]"));
  EXPECT_THAT([] { import_texts({{"tasks", "question,answer,options\nq,a,a|b\nr,a,"}}); },
              testing::refuses_with("tasks, line 3: some rows have options"));
}

TEST(examples, public_tasks_are_read_and_their_quirks_named) {
  const auto folder = testing::public_data("restbench_tmdb");
  if (!folder) {
    GTEST_SKIP() << "The public data is not here.";
  }
  const json closed{{"closed", true}};
  const auto calls = import_files(
      {{"tasks", {*folder / "tmdb.json", "tmdb"}}, {"options", {*folder / "options.json", "options"}}},
      closed);
  EXPECT_EQ(calls.schema.data.at("rows").at("unlisted_option"), 1);
  EXPECT_EQ(calls.schema.data.at("rows").at("repeated_option"), 1);
  EXPECT_THAT(calls.schema.notes, Contains(HasSubstr("not among the options: tmdb line")));
  EXPECT_EQ(import_files({{"tasks", {*folder / "../gsm8k/test.jsonl", "sums"}}},
                         {{"closed", true}, {"metric", "number"}})
                .test.size(),
            300);
  EXPECT_GT(import_files(
                {{"tasks", {*folder / "../bbh_date_understanding/date_understanding.json", "dates"}}}, closed)
                .test.size(),
            240);
}

}  // namespace
}  // namespace understudy::evolve
