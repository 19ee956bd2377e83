#include "studies/panel/report/headline.hpp"

#include <fmt/format.h>

#include <set>

#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/format.hpp"

namespace understudy::report::panel {
namespace {

struct contender {
  std::string id;
  double test_outcome = 0;
  std::string to_display_string;
};

/// The best first.
std::vector<contender> contenders_in(const question& asked, const json& found, std::size_t concepts) {
  std::vector<contender> all;
  const auto& results = found.at("results");
  for (const auto& each : asked.across_concepts ? results.at(0).at("distribution") : results) {
    const auto& figure = asked.has_options() && !asked.across_concepts ? each.at("distribution").at(0) : each;
    const auto id = text_at(each, asked.across_concepts ? "answer" : "concept");
    if (asked.across_concepts && !member(figure, "mean_rank").is_null()) {
      all.push_back({id, -figure.at("mean_rank").get<double>(),
                     "a mean rank of " + format_mean(figure.at("mean_rank"))});
    } else if (!member(figure, "share").is_null()) {
      all.push_back({id, figure.at("share"), format_percent(figure.at("share"))});
    } else if (!member(figure, "mean").is_null()) {
      all.push_back({id, figure.at("mean"), format_mean(figure.at("mean"))});
    }
  }
  // Past the concepts there may be an option for none of them.
  all.resize(std::min(all.size(), concepts));
  std::ranges::sort(all, {}, [](const contender& each) { return std::pair{-each.test_outcome, each.id}; });
  return all;
}

std::string contest_in_words(const question& asked, const json& found, std::size_t concepts,
                             double significance) {
  const auto all = asked.type == "text" ? std::vector<contender>{} : contenders_in(asked, found, concepts);
  if (all.empty()) {
    return "";
  }
  // Nothing says that a question's own first option is the good one.
  const bool is_neutral = asked.has_options() && !asked.across_concepts;
  const auto subject =
      is_neutral ? fmt::format("{}, for the answer \"{}\"", asked.id, asked.options.front()) : asked.id;
  const auto* const leads = is_neutral ? "is highest" : "leads";
  if (all.size() == 1) {
    return fmt::format("On {}, {} has {}.", subject, all[0].id, all[0].to_display_string);
  }
  const auto& tests = found.at("comparisons");
  const auto test = std::ranges::find(tests, std::set{all[0].id, all[1].id}, [](const json& each) {
    return std::set{text_at(each, "concept"), text_at(each, "against")};
  });
  auto lead = fmt::format("On {}, {} {} with {} against {} for {}", subject, all[0].id,
                          all[0].test_outcome > all[1].test_outcome ? leads : "is level",
                          all[0].to_display_string, all[1].to_display_string, all[1].id);
  if (test == tests.end() || test->at("n") == 0) {
    return lead + '.';
  }
  const bool is_borne_out = test->at("significant") == true &&
                            (test->at("difference") > 0) == (text_at(*test, "concept") == all[0].id);
  return fmt::format("{}. Among {}, that gap is {}significant ({}).{}", lead,
                     counted(test->at("n"), "simulated respondent"), is_borne_out ? "" : "not ",
                     format_p(p_value_in(*test), "p "), why_interval_differs(*test, significance));
}

std::string agreement_in_words(const json& validation) {
  const auto& own = first_of(validation);
  if (text_at(own, "method") != "persona") {
    return "";
  }
  const auto* const figure = own.at("ks_similarity").is_null() ? "overlap" : "ks_similarity";
  std::string rivals;
  for (const auto& entry : validation) {
    if (entry.at("question") == own.at("question") && entry.at("source") == own.at("source")) {
      const auto method = text_at(entry, "method");
      rivals += method == "no-persona"
                    ? fmt::format(" With no persona it is {}.", format_mean(entry.at(figure)))
                    : "";
      rivals +=
          method == "uniform" ? fmt::format(" Answers at random get {}.", format_mean(entry.at(figure))) : "";
    }
  }
  return fmt::format("Against {} on {}, the panel's {} is {}.{}",
                     counted(own.at("real_answers"), "real answer"), text_at(own, "question"),
                     own.at("ks_similarity").is_null() ? "overlap" : "KS similarity",
                     format_mean(own.at(figure)), rivals);
}

}  // namespace

std::string headline_of(const json& summary) {
  std::vector<std::string> sentences{"", agreement_in_words(summary.at("validation"))};
  std::string fallback;
  std::size_t answers = 0;
  for (std::size_t place = 0; const auto& found : summary.at("questions")) {
    const auto asked = summary.at("data").at("questions").at(place++).get<question>();
    auto& kept = asked.is_numeric() || asked.across_concepts ? sentences[0] : fallback;
    kept = kept.empty()
               ? contest_in_words(asked, found, summary.at("conditions").size(), summary.at("significance"))
               : kept;
    for (const auto& result : found.at("results")) {
      answers += result.at("n").get<std::size_t>();
    }
  }
  sentences[0] = sentences[0].empty() ? fallback : sentences[0];
  std::erase(sentences, "");
  return sentences.empty() ? fmt::format("The panel has given {}.", counted(answers, "answer"))
                           : join(sentences, " ");
}

}  // namespace understudy::report::panel
