#include "datasets/survey.hpp"

#include "core/json.hpp"
#include "core/text.hpp"
#include "datasets/big_five.hpp"
#include "datasets/candidates.hpp"
#include "datasets/cells.hpp"
#include "datasets/tasks.hpp"
#include "tests/datasets/people.hpp"

namespace understudy::datasets {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> settled(std::vector<std::string> column) {
  decimal_commas numbers;
  numbers.observe("another", "2,5");
  for (const auto& cell : column) {
    numbers.observe("own", cell);
  }
  for (auto& cell : column) {
    cell = numbers.plain("own", cell);
  }
  return column;
}

TEST(people, a_programs_mark_for_a_gap_is_no_attribute) {
  EXPECT_THAT(with_file("id,age,pets\n'007,NaN,none\nb,#DIV/0!,NA\n", people_in),
              ElementsAre(R"(007{"pets":"none"})", R"(b{"pets":"NA"})"));
}

TEST(people, any_row_may_show_that_a_column_has_decimal_commas) {
  EXPECT_THAT(settled({"1,250", "1.250", "2,5", "3", "unknown"}),
              ElementsAre("1.250", "1250", "2.5", "3", "unknown"));
  EXPECT_THAT(settled({"1.250,50", "-2 000"}), ElementsAre("1250.50", "-2000"));
  for (const std::vector<std::string>& column :
       {std::vector<std::string>{"1,250", "900"}, {"1,2", "3"}, {"1.250", "2,5", "0.5"}}) {
    EXPECT_EQ(settled(column), column);
  }
}

TEST(questionnaire, an_item_is_reversed_only_by_a_word_that_says_so) {
  const auto first_is_reversed = [](const std::string& flag) {
    return with_file(
        "text,trait,reversed\na,O," + flag + "\nb,C,no\nc,E,no\nd,A,no\ne,N,no\n",
        [](const data_file& file) { return read_questionnaire(file, {}).items.front().is_reversed; });
  };
  for (const auto* flag : {"TRUE", "1.0", "R", "*", "はい"}) {
    EXPECT_TRUE(first_is_reversed(flag)) << flag;
  }
  for (const auto* flag : {"", "0.0", "いいえ"}) {
    EXPECT_FALSE(first_is_reversed(flag)) << flag;
  }
  EXPECT_THAT(refusal_of([&] { first_is_reversed("nein"); }), HasSubstr("line 2: reversed is \"nein\""));
}

TEST(lists, one_past_its_limit_is_refused_without_delay) {
  std::string list;
  for (int number = 0; number < 100'000; ++number) {
    list += fmt::format("{}|", number);
  }
  const auto refusal = [](const std::string& bytes, auto read) {
    return refusal_of([&] { with_file(bytes, read); });
  };
  EXPECT_THAT(refusal("user,candidates\nu," + list, [](const data_file& file) { read_candidates(file, {}); }),
              HasSubstr("line 2: a list has more than"));
  EXPECT_THAT(refusal("question,options\nq," + list,
                      [](const data_file& file) { read_tasks(file, {}, [](const auto&) {}); }),
              HasSubstr("line 2: there are more than 10000 options"));
  EXPECT_THAT(refusal("id" + join(std::vector<std::string>(1001, ",c"), "") + "\n1" +
                          join(std::vector<std::string>(1001, ",1"), ""),
                      people_in),
              HasSubstr("more than 1000 columns"));
}

}  // namespace
}  // namespace understudy::datasets
