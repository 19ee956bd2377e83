#include "simulation/people/cohort.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <random>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "tests/support/files.hpp"

namespace understudy::people {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr people::cohort_rules lenient_rules{
    .users = 9, .history = 1, .min_words = 2, .max_words = 4, .seed = 1};
constexpr people::cohort_rules paper_rules{200, 5, 20, 300, 5, 1, true};

/// Each line is "user,item,time,text", and each of `items` is "id,title,description".
people::cohort cohort_of(const std::vector<std::string>& lines, const people::cohort_rules& rules,
                         const std::string& items = "") {
  const testing::scratch_folder folder;
  const datasets::data_file item_file{folder.write("b", "id,title,description\n" + items), "items.csv"};
  return select_cohort({folder.write("a", "user,item,time,text\n" + join(lines, "\n")), "reviews.csv"},
                       items.empty() ? std::nullopt : std::optional{item_file}, {}, rules);
}

std::map<std::string, std::size_t> nonzero_counts(const std::vector<people::filter_count>& filters) {
  std::map<std::string, std::size_t> counts;
  for (const auto& filter : filters) {
    if (filter.count > 0) {
      counts[filter.reason] = filter.count;
    }
  }
  return counts;
}

bool counts_add_up(const people::cohort& selected, const people::cohort_rules& rules) {
  auto rows = selected.consumers.size() * (rules.history + 1);
  auto users = selected.consumers.size();
  std::ranges::for_each(selected.rows_dropped, [&](auto& filter) { rows += filter.count; });
  std::ranges::for_each(selected.users_dropped, [&](auto& filter) { users += filter.count; });
  return rows == selected.rows_read && users == selected.users_read;
}

TEST(cohort, holds_out_the_latest_and_counts_every_other_row_once) {
  auto rules = lenient_rules;
  rules.history = 2;
  rules.min_other_reviews = 1;
  const auto selected =
      cohort_of({"ann,d,7,held out", "ann,a,1,too old", "ann,b,2,first draft", "ann,b,3,second draft",
                 "ann,b,9,short", "ann,c,4,in<br />history", "ann,e,5,HELD  Out", "ann,f,9,nobody else",
                 "ann,g,9,far too many words here", "ann,h,,no time", ",f,9,no user", "bob,f,1,<br />",
                 "bob,a,1,one two", "bob,b,1,x", "bob,c,1,x", "bob,d,1,x", "bob,e,1,x"},
                rules);
  EXPECT_THAT(
      selected.consumers,
      ElementsAre(consumer{
          "ann", {{"ann", "b", "second draft"}, {"ann", "c", "in\nhistory"}}, {"ann", "d", "held out"}}));
  EXPECT_EQ(nonzero_counts(selected.rows_dropped),
            (std::map<std::string, std::size_t>{{"no_user_or_item", 1},
                                                {"no_text", 1},
                                                {"no_time", 1},
                                                {"too_short", 5},
                                                {"too_long", 1},
                                                {"repeated", 1},
                                                {"few_other_reviews", 1},
                                                {"copy_of_held_out", 1},
                                                {"user_not_eligible", 1},
                                                {"older_than_history", 1}}));
  EXPECT_EQ(selected.users_read, 2);
  EXPECT_EQ(selected.users_eligible, 1);
  EXPECT_TRUE(counts_add_up(selected, rules));
  EXPECT_THAT(selected.items, ElementsAre(item{"b"}, item{"c"}, item{"d"}));
}

TEST(cohort, passes_over_a_review_that_quotes_the_held_out_one) {
  const auto selected =
      cohort_of({"ann,a,1,quite different", "ann,b,2,so Very good too", "ann,c,3,very good"}, lenient_rules);
  EXPECT_THAT(selected.consumers.at(0).history, ElementsAre(review{"ann", "a", "quite different"}));
  EXPECT_EQ(nonzero_counts(selected.rows_dropped).at("copy_of_held_out"), 1);
}

TEST(cohort, takes_titles_from_the_reviews_where_they_have_them) {
  const testing::scratch_folder folder;
  const auto file = folder.write(
      "a", "user,item,time,text,title,Product Name\nann,a,1,my first,Wow,Pan\nann,b,2,my last,Meh,");
  EXPECT_THAT(select_cohort({file, "a"}, std::nullopt, {}, lenient_rules).items,
              ElementsAre(item{"a", "Pan"}, item{"b"}));
}

TEST(cohort, gathers_other_reviews_of_history_items_and_descriptions) {
  auto rules = lenient_rules;
  rules.needs_other_reviews = true;
  const auto selected = cohort_of({"cy,a,1,early", "cy,a,2,late", "ann,a,1,my first", "ann,b,2,my last",
                                   "bob,a,,undated", "dee,a,1,", "bob,b,1,unused"},
                                  rules, "a,Pan,\na,,Heavy.\nz,Other,\n");
  EXPECT_THAT(selected.items,
              ElementsAre(item{"a",
                               "Pan",
                               "",
                               "Heavy.",
                               {{"ann", "a", "my first"}, {"bob", "a", "undated"}, {"cy", "a", "late"}}},
                          item{"b"}));
  EXPECT_EQ(selected.items_undescribed, 1);
}

TEST(cohort, draws_the_users_with_the_lowest_numbers) {
  std::vector<std::string> ids{"a", "b", "c", "d", "e", "f"};
  std::vector<std::string> lines;
  for (const auto& id : ids) {
    lines.insert(lines.end(), {id + ",x,1,my first", id + ",y,2,my last"});
  }
  auto rules = lenient_rules;
  std::ranges::sort(ids, {}, [&](auto& id) { return seeded_number(rules.seed, {"users", id}); });
  for (rules.users = 1; rules.users <= ids.size() + 1; ++rules.users) {
    auto expected = ids;
    expected.resize(std::min(rules.users, ids.size()));
    std::ranges::sort(expected);
    std::vector<std::string> drawn;
    std::ranges::transform(cohort_of(lines, rules).consumers, std::back_inserter(drawn),
                           &people::consumer::id);
    EXPECT_EQ(drawn, expected);
  }
}

TEST(cohort, the_order_of_rows_changes_nothing) {
  EXPECT_TRUE(rc::check([] {
    const auto any_of = [](const std::vector<std::string>& choices) {
      return *rc::gen::resize(rc::kNominalSize, rc::gen::elementOf(choices));
    };
    std::vector<std::string> lines{"sure,a,1,my first", "sure,b,2,my last"};
    for (int count = *rc::gen::inRange(0, 60); count > 0; --count) {
      lines.push_back(fmt::format("{},{},{},{}", any_of({"u", "v", "w", ""}), any_of({"a", "b", "c", "d"}),
                                  any_of({"1", "2", ""}), any_of({"a b", "A  b", "ab", "c d", "e f g", ""})));
    }
    auto rules = lenient_rules;
    rules.users = 2;
    rules.needs_other_reviews = true;
    const auto selected = cohort_of(lines, rules);
    RC_ASSERT(counts_add_up(selected, rules));
    std::ranges::shuffle(lines, std::mt19937{*rc::gen::arbitrary<unsigned>()});
    const bool is_same = cohort_of(lines, rules) == selected;
    RC_ASSERT(is_same);
  }));
}

TEST(cohort, with_nobody_eligible_it_says_what_to_loosen) {
  EXPECT_THAT([] { cohort_of({"ann,a,1,x", "ann,b,2,y", "ann,c,3,long enough"}, lenient_rules); },
              ThrowsMessage<input_error>(AllOf(HasSubstr("reviews.csv has 3 rows by 1 user"),
                                               HasSubstr("2 rows shorter than 2 words"),
                                               HasSubstr("Lower min_words or history under [reviews]"))));
}

TEST(cohort, refuses_the_items_of_another_category) {
  EXPECT_THAT([] { cohort_of({"ann,a,1,my first", "ann,b,2,my last"}, lenient_rules, "z,Other,\n"); },
              ThrowsMessage<input_error>(HasSubstr("items.csv has none of the reviewed items")));
}

TEST(cohort, every_sample_shopper_is_eligible) {
  const auto selected =
      select_cohort({testing::source_file("examples/reviews/reviews.jsonl"), "reviews"},
                    {{testing::source_file("examples/reviews/items.jsonl"), "items"}}, {}, paper_rules);
  EXPECT_EQ(selected.consumers.size(), 10);
  EXPECT_EQ(selected.items.size(), 8);
  EXPECT_EQ(selected.items_undescribed, 0);
}

TEST(cohort, finds_the_eligible_users_of_public_data) {
  for (const auto& [name, eligible] : std::map<std::string, std::size_t>{
           {"amazon2023_all_beauty/All_Beauty.jsonl.gz", 129},
           {"amazon2018_magazine_subscriptions/Magazine_Subscriptions_5.json.gz", 67},
           {"amazon2014_musical_instruments/Musical_instruments_reviews.csv.gz", 650}}) {
    const auto path = testing::public_data(name);
    if (!path) {
      GTEST_SKIP() << "The public data set " << name << " is absent.";
    }
    const auto selected = select_cohort({*path, name}, std::nullopt, {}, paper_rules);
    EXPECT_EQ(selected.users_eligible, eligible) << name;
    EXPECT_TRUE(counts_add_up(selected, paper_rules)) << name;
  }
}

}  // namespace
}  // namespace understudy::people
