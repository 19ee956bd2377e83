#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "studies/recommend/baselines.hpp"
#include "studies/recommend/neighbour_index.hpp"
#include "studies/recommend/ranking.hpp"
#include "studies/recommend/report.hpp"

namespace understudy::recommend {
namespace {

const std::vector<std::string> films{"Alien", "Alien 3", "1984", "The Long Way Round the Old Mountain",
                                     "Alien"};

std::vector<std::size_t> stated_places(std::string_view reply) {
  auto order = read_ordering(reply, films, {1, {}});
  order.places.resize(order.stated);
  return order.places;
}

TEST(ordering, takes_numbers_or_titles_and_tells_a_title_from_its_sequel) {
  for (const auto* reply :
       {"2, 4, 1", "[2, 4, 1]", "My ranking of all 5 candidates: 2, 4, 1",
        "Ranking: 2, 4, 1\n\nThe top 3 suit them.", "Alien 3, The Long Way Round the Old Mountain, Alien",
        R"({"ranking": ["Alien 3", "The Long Way Round the Old Mountain", "Alien"]})",
        "1. Alien 3\n2. **The Long Way Round** - suits their taste for walks\n3. Alien", "1. 2\n2. 4\n3. 1",
        "1. Candidate 2\n2. Candidate 4\n3. Candidate 1",
        "Here you go:\n1. **Alien 3**\n2. The Long Way Round the Mountain\n3. alien",
        "2. Alien 3\n4. The Long Way Ro\n1. Alien",
        R"(["Alien 3", "The Long Way Round the Old Mountain", "Alien"])"}) {
    EXPECT_THAT(stated_places(reply), ::testing::ElementsAre(1, 3, 0)) << reply;
  }
  EXPECT_THAT(stated_places("Alien\n1984\nAlien"), ::testing::ElementsAre(0, 2, 4));
  EXPECT_THAT(stated_places("Sorry, I cannot rank these 5 films."), ::testing::IsEmpty());
  EXPECT_THAT(stated_places("1. Jaws\n2. Heat"), ::testing::IsEmpty());
}

TEST(ordering, counts_what_it_repairs) {
  const auto order = read_ordering("2, 2, 9, 0, 5", films, {1, {}});
  EXPECT_EQ(std::tuple(order.stated, order.repeats, order.inventions), std::tuple(2, 1, 2));
}

RC_GTEST_PROP(ordering, is_a_permutation_whatever_the_reply, (const std::string& reply)) {
  RC_ASSERT(std::ranges::is_permutation(read_ordering(reply, films, {1, {}}).places,
                                        std::array{0U, 1U, 2U, 3U, 4U}));
}

TEST(baselines, count_users_and_sum_cosines_up_to_a_time) {
  // Item 7 has users 1 and 2, item 8 has 1, 2 and 3, and item 9 has 3.
  const baselines scorer{{{1, 10, 7}, {2, 10, 7}, {1, 20, 8}, {2, 30, 8}, {3, 30, 8}, {3, 10, 9}}};
  const std::array<std::uint64_t, 3> candidates{8, 9, 5};
  const std::array history{hashed_event{1, 10, 7}};
  EXPECT_THAT(scorer.popularity(candidates, INT64_MAX), ::testing::ElementsAre(3, 1, 0));
  EXPECT_THAT(scorer.popularity(candidates, 30), ::testing::ElementsAre(1, 1, 0));
  EXPECT_THAT(scorer.item_knn(candidates, history, INT64_MAX),
              ::testing::ElementsAre(::testing::DoubleEq(2 / std::sqrt(6)), 0, 0));
}

TEST(neighbour_index, offers_nobody_twice_nor_themselves_nor_a_later_event) {
  neighbour_index pool;
  const std::vector<event> events{{{"x"}, 10}, {{"y"}, 20}, {{"z"}, 30}};
  for (const auto* user : {"a", "b"}) {
    pool.add_user(user, events);
  }
  for (const std::size_t user : {0, 1}) {
    pool.add_vectors(user, {{{1, 0}}, {{0, 1}}});
  }
  using snapshots = std::vector<snapshot>;
  EXPECT_EQ(pool.nearest({"a", 31, 3}, {{0, 1}}), (snapshots{{"b", 2}}));
  EXPECT_EQ(pool.nearest({"a", 30, 3}, {{0, 1}}), (snapshots{{"b", 1}}));
  EXPECT_EQ(pool.at_random({"b", 30, 3}, {1, {}}), (snapshots{{"a", 1}}));
  EXPECT_EQ(pool.after_item({"b", 31, 3}, "y", {1, {}}), (snapshots{{"a", 2}}));
  EXPECT_EQ(pool.after_item({"b", 30, 3}, "y", {1, {}}), snapshots{});
}

TEST(trec, keeps_an_id_with_any_space_in_one_field) {
  const report::result_schema schema =
      json::parse(R"({"trec_query": ["user"], "conditions": [{"method": "m"}]})");
  const json row{{"user", "a\u3000b"}, {"method", "m"}, {"ranking", {"c\u00A0d"}}, {"target", nullptr}};
  std::string lines;
  report::run_summary summary;
  define_report().summarise({.schema = schema,
                             .experiment = json(),
                             .files = [&](std::string_view, std::string_view piece) { lines += piece; },
                             .for_each_row = [&](std::string_view, const auto& visit) { visit(row); }},
                            summary);
  EXPECT_EQ(lines, "a%E3%80%80b Q0 c%C2%A0d 1 1 m\n");
}

}  // namespace
}  // namespace understudy::recommend
