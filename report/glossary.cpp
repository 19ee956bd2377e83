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
  };
  return known.contains(subject) ? known.at(subject) : "";
}

}  // namespace understudy::report
