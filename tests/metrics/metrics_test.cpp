#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>

#include "core/error.hpp"
#include "metrics/registry.hpp"
#include "metrics/rouge.hpp"
#include "metrics/statistics.hpp"
#include "metrics/words.hpp"

namespace understudy::metrics {
namespace {

TEST(words, white_space_divides_spaced_scripts) {
  EXPECT_EQ(count_words(""), 0);
  EXPECT_EQ(count_words(" \n\u3000"), 0);
  EXPECT_EQ(count_words(" It's a well-made pan - really!\n"), 6);
  EXPECT_EQ(count_words("очень\u00A0хорошо 정말 좋아요 \xff"), 5);
}

TEST(words, a_dictionary_divides_unspaced_scripts) {
  EXPECT_EQ(count_words("私は猫が好きです。"), 6);
  EXPECT_EQ(count_words("我喜欢音乐, very much"), 5);
  EXPECT_EQ(count_words("ฉันรักแมว"), 3);
}

TEST(rouge, equals_rouge_score) {
  EXPECT_EQ(rouge_l("The kettle boils fast, and it's quiet.", "It is a quiet kettle that boils very fast."),
            0.35294117647058826);
  EXPECT_EQ(rouge_l("Crème brûlée at the café!", "creme br l e in the caf"), 0.6666666666666666);
  EXPECT_EQ(rouge_l("İT is 300 \u212A", "i t is 300 k"), 1);
  EXPECT_EQ(rouge_l("a nice 猫 toy", "a nice 犬 toy"), 1);
  EXPECT_EQ(rouge_l("これは良いおもちゃです a nice toy", "a nice toy"), 1);
  EXPECT_EQ(rouge_l("", "a"), 0);
  EXPECT_EQ(rouge_l("!", "!"), 0);
}

TEST(rouge, counts_words_and_pairs_as_rouge_score_does) {
  const auto* text = "The kettle boils fast, and it's quiet: the kettle wins.";
  const auto* reference = "It is a quiet kettle that boils fast; the kettle is fine.";
  EXPECT_EQ(rouge_1(text, reference), 0.6086956521739131);
  EXPECT_EQ(rouge_2(text, reference), 0.1904761904761905);
  text = "internationalisation internationalization internat interna";
  reference = "Internationalization internat international";
  EXPECT_EQ(score("rouge-1", text, reference), 0.5714285714285715);
  EXPECT_EQ(score("rouge-2", text, reference), 0.4);
  EXPECT_EQ(rouge_1("", ""), 0);
  EXPECT_EQ(rouge_2("one", "one"), 0);
}

TEST(rouge, divides_other_scripts_by_unicode_rules) {
  EXPECT_DOUBLE_EQ(rouge_l("私は猫が好きです。", "私は犬が好きです"), 5.0 / 6);
  EXPECT_DOUBLE_EQ(rouge_l("Bluetoothは最高", "Bluetoothは最悪"), 2.0 / 3);
  EXPECT_LT(rouge_l("iPhone 15 Pro Maxは良い", "iPhone 15 Pro Maxは悪い"), 1);
  EXPECT_DOUBLE_EQ(rouge_l("Очень хороший чайник!", "очень плохой чайник"), 2.0 / 3);
  EXPECT_DOUBLE_EQ(rouge_2("私は猫が好きです。", "私は犬が好きです"), 3.0 / 5);
  for (const auto& metric : {"rouge-1", "rouge-2", "rouge-l"}) {
    EXPECT_EQ(score(metric, "私は猫が好きです。", "私は猫が好きです。"), 1);
  }
}

TEST(rouge, agrees_with_the_textbook_table_across_machine_words) {
  EXPECT_TRUE(rc::check([] {
    const auto letters = [] {
      return *rc::gen::container<std::string>(*rc::gen::inRange(1, 300), rc::gen::inRange('a', 'h'));
    };
    const auto spaced = [](const std::string& text) {
      std::string words;
      std::ranges::for_each(text, [&](char c) { words += {c, ' '}; });
      return words;
    };
    const auto a = letters();
    const auto b = letters();
    std::vector<int> lengths(b.size() + 1);
    for (const char letter : a) {
      const auto above = lengths;
      for (std::size_t j = 0; j < b.size(); ++j) {
        lengths[j + 1] = letter == b[j] ? above[j] + 1 : std::max(lengths[j], above[j + 1]);
      }
    }
    const auto expected = 2.0 * lengths.back() / static_cast<double>(a.size() + b.size());
    RC_ASSERT(std::abs(rouge_l(spaced(a), spaced(b)) - expected) < 1e-12);
  }));
}

TEST(statistics, the_interval_equals_scipys) {
  running_mean scores;
  for (const double value : {0.12, 0.18, 0.15, 0.21, 0.09}) {
    scores.add(value);
  }
  const auto [mean, ci95, n, ci, level] = scores.estimate();
  EXPECT_DOUBLE_EQ(mean, 0.15);
  EXPECT_EQ(n, 5);
  ASSERT_TRUE(ci95);
  EXPECT_NEAR(ci95->first, 0.09110270515567326, 1e-14);
  EXPECT_NEAR(ci95->second, 0.20889729484432668, 1e-14);
}

TEST(statistics, an_interval_needs_two_values) {
  running_mean scores;
  EXPECT_FALSE(scores.estimate().ci95);
  scores.add(0.5);
  EXPECT_FALSE(scores.estimate().ci95);
  scores.add(0.5);
  EXPECT_EQ(scores.estimate().ci95, std::pair(0.5, 0.5));
}

TEST(registry, finds_a_metric_by_name_or_suggests_one) {
  EXPECT_THAT(metric_names(), ::testing::Contains("rouge-l"));
  EXPECT_EQ(score("rouge-l", "a b", "a c"), 0.5);
  EXPECT_THAT([] { score("rougeL", "", ""); },
              ::testing::ThrowsMessage<input_error>(::testing::HasSubstr("Did you mean \"rouge-l\"?")));
}

}  // namespace
}  // namespace understudy::metrics
