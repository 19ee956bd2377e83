#include "daemon/chat/recall.hpp"

#include <re2/re2.h>

#include <cmath>
#include <map>
#include <numeric>

#include "core/case_folding.hpp"
#include "core/text.hpp"
#include "metrics/words.hpp"

namespace understudy::daemon {
namespace {

/// The messages before the last say what a word such as "she" in it refers to.
constexpr std::size_t query_messages = 3;
constexpr double earlier_message_weight = 0.2;

bool is_function_word(const std::string& word) {
  static const RE2 words{
      "a|about|after|again|all|also|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|for|from|"
      "had|"
      "has|have|he|her|here|him|his|how|i|if|in|is|it|its|just|me|more|my|no|not|now|of|oh|ok|okay|on|or|our|"
      "please|said|she|so|some|than|thanks|that|the|their|them|then|there|they|this|to|too|up|us|user|very|"
      "was|"
      R"(we|well|were|what|when|where|which|who|why|with|would|yes|you|your|\w+n(?:'|’)t|\p{Hiragana}{1,2})"};
  return RE2::FullMatch(word, words);
}

std::map<std::string, double> query_of(std::span<const message> conversation) {
  std::map<std::string, double> weights;
  for (const auto& each : conversation.last(std::min(conversation.size(), query_messages))) {
    for (const auto& term : terms_in(each.text)) {
      weights[term] = &each == &conversation.back() ? 1 : earlier_message_weight;
    }
  }
  return weights;
}

/// With the usual constants, and with each term counted once in a fact.
std::vector<double> bm25_scores(const std::vector<fact>& facts, const std::map<std::string, double>& query) {
  constexpr double k1 = 1.2;
  constexpr double b = 0.75;
  const auto count = static_cast<double>(facts.size());
  std::vector<term_set> terms;
  std::map<std::string, double> facts_with;
  double mean_length = 0;
  for (const auto& each : facts) {
    for (const auto& term : terms.emplace_back(terms_in(each.text + '\n' + each.keywords))) {
      ++facts_with[term];
      mean_length += 1 / count;
    }
  }
  std::vector<double> scores(facts.size());
  for (std::size_t i = 0; i < facts.size(); ++i) {
    for (const auto& term : terms[i]) {
      if (const auto asked = query.find(term); asked != query.end()) {
        const auto rarity = std::log(1 + ((count - facts_with[term] + 0.5) / (facts_with[term] + 0.5)));
        const auto length = static_cast<double>(terms[i].size()) / mean_length;
        scores[i] += asked->second * rarity * (k1 + 1) / (1 + (k1 * (1 - b + (b * length))));
      }
    }
  }
  return scores;
}

}  // namespace

term_set terms_in(std::string_view text) {
  static const RE2 contraction{"(?:'|’)(?:s|m|d|re|ve|ll)$"};
  static const RE2 ending{"^([a-z]{3,}?)(?:ies|ied|ing|ed|es|e|s|y)$"};
  term_set terms;
  for (auto& word : metrics::unicode_words(fold_case(text))) {
    RE2::Replace(&word, contraction, "");
    if (!is_function_word(word)) {
      RE2::Replace(&word, ending, R"(\1)");
      terms.insert(std::move(word));
    }
  }
  return terms;
}

void keep_distinct(std::vector<fact>& facts) {
  std::set<std::string> seen;
  std::ranges::reverse(facts);
  std::erase_if(facts, [&](const fact& each) { return !seen.insert(each.text).second; });
  std::ranges::reverse(facts);
}

std::vector<std::string> recall(std::vector<fact> facts, std::span<const message> conversation) {
  keep_distinct(facts);
  const auto scores = bm25_scores(facts, query_of(conversation));
  std::vector<std::size_t> ranking(facts.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::sort(ranking, std::greater{},
                    [&](std::size_t i) { return std::tuple{scores[i], !facts[i].is_quote, i}; });
  std::set<std::size_t> places;
  for (std::size_t tokens = 0; const auto i : ranking) {
    // Each is a line of a list.
    tokens += approximate_tokens(facts[i].text) + 1;
    if (tokens > recalled_tokens_max) {
      break;
    }
    places.insert(i);
  }
  std::vector<std::string> texts(places.size());
  std::ranges::transform(places, texts.begin(), [&](std::size_t i) { return facts[i].text; });
  return texts;
}

}  // namespace understudy::daemon
