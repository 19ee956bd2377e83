#include "studies/panel/report/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::panel {
namespace {

struct ranked_concept {
  std::string id;
  /// Higher is better.
  double score = 0;
  std::string score_text;
};

/// The concepts that have a figure, the best first.
std::vector<ranked_concept> rank_concepts(const question_summary& summary, std::size_t concept_count) {
  const auto& question = summary.question;
  std::vector<ranked_concept> ranking;
  if (!question.is_per_concept() && !question.across_concepts) {
    return ranking;
  }
  const auto add_share = [&](const std::string& id, const answer_share& entry) {
    if (question.across_concepts && entry.mean_rank) {
      ranking.push_back({id, -*entry.mean_rank, "a mean rank of " + report::format_mean(entry.mean_rank)});
    } else if (entry.share) {
      ranking.push_back({id, *entry.share, report::format_percent(entry.share)});
    }
  };
  for (const auto& result : summary.results) {
    if (question.across_concepts) {
      // After the concepts there may be an option for none of them.
      for (std::size_t i = 0; i < std::min(result.distribution.size(), concept_count); ++i) {
        add_share(question.options[i], result.distribution[i]);
      }
    } else if (question.has_options()) {
      add_share(result.concept_id.value(), result.distribution.at(0));
    } else if (const auto& mean = result.mean.mean) {
      ranking.push_back({result.concept_id.value(), *mean, report::format_mean(mean)});
    }
  }
  std::ranges::sort(ranking, {},
                    [](const ranked_concept& entry) { return std::pair{-entry.score, entry.id}; });
  return ranking;
}

/// "" if no concept has a figure.
std::string lead_sentence(const question_summary& summary, std::size_t concept_count, double significance) {
  const auto& question = summary.question;
  const auto ranking = rank_concepts(summary, concept_count);
  if (ranking.empty()) {
    return "";
  }
  // The figure is the share of the first option, which need not be the favourable one.
  const bool is_neutral = question.has_options() && !question.across_concepts;
  const auto subject = is_neutral
                           ? fmt::format("{}, for the answer \"{}\"", question.id, question.options.front())
                           : question.id;
  const auto& first = ranking[0];
  if (ranking.size() == 1) {
    return fmt::format("On {}, {} has {}.", subject, first.id, first.score_text);
  }
  const auto& second = ranking[1];
  const auto* const leads = is_neutral ? "is highest" : "leads";
  const auto lead = fmt::format("On {}, {} {} with {} against {} for {}", subject, first.id,
                                first.score > second.score ? leads : "is level", first.score_text,
                                second.score_text, second.id);
  const auto test =
      std::ranges::find(summary.comparisons, std::set{first.id, second.id},
                        [](const concept_test& pair) { return std::set{pair.concept_id, pair.against}; });
  if (test == summary.comparisons.end() || test->difference.n == 0) {
    return lead + '.';
  }
  const bool is_confirmed =
      test->p.significant && (test->difference.mean > 0.0) == (test->concept_id == first.id);
  return fmt::format("{}. Among {}, that gap is {}significant ({}).{}", lead,
                     counted(test->difference.n, "simulated respondent"), is_confirmed ? "" : "not ",
                     report::format_p(test->p.two_sided.holm, "p "),
                     report::why_interval_differs(test->p, test->difference.bounds, significance));
}

/// On the first question that has real answers, or "".
std::string agreement_sentence(const std::vector<validation_result>& validation) {
  if (validation.empty() || validation.front().method != "persona") {
    return "";
  }
  const auto& first = validation.front();
  auto text =
      fmt::format("Against {} on {}, the panel's {} is {}.", counted(first.real_answers, "real answer"),
                  first.question.id, first.question.is_numeric() ? "KS similarity" : "overlap",
                  report::format_mean(first.similarity));
  for (const auto& result : validation) {
    if (result.question.id == first.question.id && result.is_back_test == first.is_back_test) {
      text += result.method == "no-persona"
                  ? fmt::format(" With no persona it is {}.", report::format_mean(result.similarity))
                  : "";
      text += result.method == "uniform"
                  ? fmt::format(" Answers at random get {}.", report::format_mean(result.similarity))
                  : "";
    }
  }
  return text;
}

}  // namespace

std::string headline_of(const panel_results& results, const report::run_summary& summary) {
  std::string lead;
  std::string fallback;
  std::size_t answers = 0;
  for (const auto& figures : results.questions) {
    if (auto& sentence = figures.question.is_numeric() || figures.question.across_concepts ? lead : fallback;
        sentence.empty()) {
      sentence = lead_sentence(figures, results.panel.concepts.size(), summary.significance);
    }
    for (const auto& result : figures.results) {
      answers += result.n;
    }
  }
  std::vector sentences{lead.empty() ? fallback : lead, agreement_sentence(results.validation)};
  std::erase(sentences, "");
  return sentences.empty() ? fmt::format("The panel has given {}.", counted(answers, "answer"))
                           : join(sentences, " ");
}

}  // namespace understudy::panel
