#include "metrics/ranking.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <string_view>
#include <vector>

namespace understudy::metrics {
namespace {

std::vector<int> items(std::string_view letters) {
  return {letters.begin(), letters.end()};
}

std::vector<int> any_items() {
  return *rc::gen::container<std::vector<int>>(*rc::gen::inRange(0, 10), rc::gen::inRange(-6, 6));
}

TEST(ndcg, equals_scikit_learn) {
  EXPECT_EQ(ndcg(1, 1), 1);
  EXPECT_EQ(ndcg(2, 1), 0);
  EXPECT_EQ(ndcg(6, 5), 0);
  EXPECT_NEAR(ndcg(2, 5), 0.6309297535714573, 1e-15);
  EXPECT_NEAR(ndcg(3, 10), 0.5, 1e-15);
  EXPECT_NEAR(ndcg(5, 5), 0.38685280723454163, 1e-15);
  EXPECT_NEAR(ndcg(10, 10), 0.28906482631788766, 1e-15);
  EXPECT_NEAR(ndcg(20, 20), 0.22767024869695263, 1e-15);
}

TEST(ndcg, no_rank_scores_zero) {
  EXPECT_EQ(ndcg(0, 10), 0);
}

TEST(kendall_distance, follows_the_four_cases) {
  struct example {
    std::string_view a, b;
    double optimistic, neutral;
  };
  for (const auto& [a, b, optimistic, neutral] : {
           example{"abc", "cba", 3.0 / 9, 3.0 / 12},
           example{"abc", "xyz", 9.0 / 9, 12.0 / 12},
           example{"abc", "bad", 2.0 / 9, 2.0 / 12},
           example{"abcd", "a", 0.0 / 4, 1.5 / 7},
           example{"abcd", "ba", 1.0 / 8, 1.5 / 11.5},
       }) {
    EXPECT_DOUBLE_EQ(kendall_distance(items(a), items(b), 0), optimistic) << a << ' ' << b;
    EXPECT_DOUBLE_EQ(kendall_distance(items(a), items(b)), neutral) << a << ' ' << b;
  }
}

TEST(kendall_distance, an_item_counts_where_it_first_appears) {
  EXPECT_DOUBLE_EQ(kendall_distance(items("aabcba"), items("bbadb")), 2.0 / 12);
}

TEST(kendall_distance, one_empty_list_is_farthest_and_two_are_equal) {
  EXPECT_EQ(kendall_distance(items("a"), {}), 1);
  EXPECT_EQ(kendall_distance({}, items("ab"), 0), 1);
  EXPECT_EQ(kendall_distance({}, {}), 0);
}

TEST(kendall_distance, is_symmetric_and_is_1_just_for_disjoint_lists) {
  EXPECT_TRUE(rc::check([] {
    const auto a = any_items();
    const auto b = any_items();
    const auto distance = kendall_distance(a, b);
    RC_ASSERT(distance == kendall_distance(b, a));
    RC_ASSERT(distance >= 0.0);
    RC_ASSERT(distance <= 1.0);
    RC_ASSERT((distance == 1) == (set_f1(a, b) == 0));
    RC_ASSERT(kendall_distance(a, a) == 0.0);
  }));
}

TEST(set_f1, ignores_order_and_repeats) {
  EXPECT_EQ(set_f1(items("abc"), items("ccba")), 1);
  EXPECT_DOUBLE_EQ(set_f1(items("abcd"), items("xaa")), 1.0 / 3);
  EXPECT_EQ(set_f1(items("ab"), items("xy")), 0);
  EXPECT_EQ(set_f1(items("ab"), {}), 0);
  EXPECT_EQ(set_f1({}, {}), 1);
}

TEST(lcs_similarity, charges_for_what_is_left_out_added_or_misplaced) {
  const std::vector truth{1, 2, 3, 4};
  EXPECT_EQ(lcs_similarity(truth, truth), 1);
  EXPECT_EQ(lcs_similarity(std::vector{1}, truth), 0.25);
  EXPECT_EQ(lcs_similarity(std::vector{1, 2, 3, 4, 5}, truth), 0.8);
  EXPECT_EQ(lcs_similarity(std::vector{2, 3, 4, 1}, truth), 0.75);
  EXPECT_EQ(lcs_similarity({}, truth), 0);
}

}  // namespace
}  // namespace understudy::metrics
