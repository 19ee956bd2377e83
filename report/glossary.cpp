#include "report/glossary.hpp"

#include <map>

namespace understudy::report {

std::string_view explanation_of(std::string_view subject) {
  static const std::map<std::string_view, std::string_view> known{
      {"rouge-1", "How many words a simulated text shares with the real one, from 0 to 1."},
      {"rouge-2", "How many pairs of words a simulated text shares with the real one, from 0 to 1."},
      {"rouge-l", "How many words a simulated text shares, in order, with the real one, from 0 to 1."},
      {"bertscore",
       "How close in meaning its words are to the real text's. Scores lie in a narrow band, so small gaps "
       "count."},
      {"cosine", "How close in meaning the whole text is to the real one, from -1 to 1."},
      {"hit@5",
       "How often the simulated text is among the five closest to the real one, beside other people's."},
      {"mrr", "One over the simulated text's rank beside other people's, by closeness to the real one."},
      {"kendall",
       "How far the chosen options and their order are from the right ones, from 0 to 1. It barely punishes "
       "a list cut short."},
      {"lcs",
       "The share of the longer list, the chosen or the right one, that the two have in the same order."},
      {"exact", "The share of answers that are exactly right."},
      {"f1", "How many of the chosen options and the right ones are the same, in any order, from 0 to 1."},
      {"number", "The share of answers that are the right number."},
      {"judge", "A model's mark by the rubric, from 0 to 1. These scores are model-labelled."},
      {"command", "The mark that your program gave, from 0 to 1."},
      {"panel", "The simulated consumers' mean answer to the question."},
      {"sentiment",
       "How a classifier reads the texts. The lower the KL divergence, the more like the real ones they are "
       "as a whole."},
  };
  return known.contains(subject) ? known.at(subject) : "";
}

}  // namespace understudy::report
