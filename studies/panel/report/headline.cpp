#include "studies/panel/report/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/page/trust.hpp"
#include "studies/panel/report/page/wording.hpp"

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
      ranking.push_back({id, -entry.mean_rank.value(), report::format_mean(entry.mean_rank)});
    } else if (entry.share) {
      ranking.push_back({id, entry.share.value(), report::format_percent(entry.share)});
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
      ranking.push_back({result.concept_id.value(), mean.value(), report::format_mean(mean)});
    }
  }
  std::ranges::sort(ranking, {},
                    [](const ranked_concept& entry) { return std::pair{-entry.score, entry.id}; });
  return ranking;
}

/// Lower is better suited to be the headline.
int headline_priority(const stored_question& question, const stored_panel& panel) {
  if (question.across_concepts || (question.is_per_concept() && question.has_points())) {
    return question.asked_if ? 1 : 0;
  }
  if (question.is_per_concept()) {
    return question.is_numeric() ? 2 : 3;
  }
  return std::ranges::count(panel.segments, question.id, &stored_segment::column) > 0 ? 5 : 4;
}

/// " Among …, that gap is significant.", or "" if the two were not compared.
std::string gap_sentence(const question_summary& summary, const std::string& first,
                         const std::string& second) {
  const auto test =
      std::ranges::find(summary.comparisons, std::set{first, second},
                        [](const concept_test& pair) { return std::set{pair.concept_id, pair.against}; });
  if (test == summary.comparisons.end() || test->difference.n == 0) {
    return "";
  }
  const bool is_confirmed =
      test->p.significant && (test->difference.mean > 0.0) == (test->concept_id == first);
  return fmt::format(" Among {}, that gap is {}significant ({}).",
                     counted(test->difference.n, "simulated respondent"), is_confirmed ? "" : "not ",
                     report::format_p(test->p.two_sided.holm, "p "));
}

/// `ranking` has at least two concepts.
std::string contest_sentence(const question_summary& summary, const std::vector<ranked_concept>& ranking,
                             const report_wording& words) {
  const auto& question = summary.question;
  const auto& first = ranking[0];
  const auto& second = ranking[1];
  // More of a free number, or of a question's first option, need not be better.
  const auto* const verb = question.has_points() || question.across_concepts ? "leads" : "is highest";
  auto figure = first.score_text;
  if (question.is_numeric()) {
    figure = "a mean of " + figure;
  } else if (question.across_concepts && question.is(survey::question_type::rank)) {
    figure = "a mean rank of " + figure;
  } else if (!question.across_concepts) {
    figure += fmt::format(" for “{}”", short_label(question.options.front()));
  }
  if (first.score == second.score) {
    return fmt::format("{} and {} are level on {}, each with {}.", words.concept_name(first.id),
                       words.concept_name(second.id), words.quoted(question), figure);
  }
  return fmt::format("{} {} on {}, with {} against {} for {}.{}", words.concept_name(first.id), verb,
                     words.quoted(question), figure, second.score_text, words.concept_name(second.id),
                     gap_sentence(summary, first.id, second.id));
}

std::string numeric_sentence(const stored_question& question, const answer_summary& answers,
                             const std::string& subject) {
  if (answers.nps) {
    return fmt::format("{} has a Net Promoter Score of {}.", subject,
                       format_figure(measure_kind::nps, answers.nps->mean));
  }
  const auto mean = answers.mean.mean.value_or(0);
  if (!question.has_points()) {
    return fmt::format("{} averages {}.", subject, format_figure(measure_kind::mean, mean));
  }
  return question.lowest() == 0 || question.lowest() == 1
             ? fmt::format("{} averages {:.1f} out of {}.", subject, mean, question.highest())
             : fmt::format("{} averages {:.1f}, on a scale from {} to {}.", subject, mean, question.lowest(),
                           question.highest());
}

/// The index of the option with the best mean rank, or else the highest share.
std::size_t top_answer(const answer_summary& answers) {
  const auto top = std::ranges::max_element(answers.distribution, {}, [](const answer_share& entry) {
    return entry.mean_rank ? -entry.mean_rank.value() : entry.share.value_or(0);
  });
  return top - answers.distribution.begin();
}

/// The main result of one set of answers.
std::string result_sentence(const stored_question& question, const answer_summary& answers,
                            const report_wording& words) {
  const auto subject = words.quoted(question);
  if (question.is_numeric()) {
    return numeric_sentence(question, answers, subject);
  }
  const auto index = top_answer(answers);
  const auto* const top = &answers.distribution.at(index);
  const auto option = words.option(question, question.options.at(index));
  if (top->mean_rank) {
    return fmt::format("“{}” has the best mean rank on {}, at {:.1f}.", option, subject,
                       top->mean_rank.value());
  }
  if (top->amount) {
    return fmt::format("“{}” gets {:.0f} of {} on average, in answer to {}.", option,
                       top->amount->mean.value_or(0), question.total, subject);
  }
  const auto share = report::format_percent(top->share);
  const auto* const end = subject.ends_with("?”") || subject.ends_with(".”") ? "" : ".";
  return option == "Yes" || option == "No"
             ? fmt::format("{} say {} to {}{}", share, option, subject, end)
             : fmt::format("{} answer “{}” to {}{}", share, option, subject, end);
}

std::string lead_sentence(const question_summary& summary, const stored_panel& panel) {
  const report_wording words{panel};
  if (const auto ranking = rank_concepts(summary, panel.concepts.size()); ranking.size() > 1) {
    return contest_sentence(summary, ranking, words);
  }
  const auto& answers = *std::ranges::max_element(summary.results, {}, &answer_summary::n);
  const auto sentence = result_sentence(summary.question, answers, words);
  return answers.concept_id
             ? fmt::format("For {}, {}", words.concept_name(answers.concept_id.value()), sentence)
             : sentence;
}

/// How far the headline's mean or share moves over a sweep, after a space. It is "" for a ranking, and for a
/// contest between concepts.
std::string sweep_sentence(const question_summary& summary) {
  const auto& points = summary.tables.back();
  const auto& question = summary.question;
  if (points.columns_are != banner_table::layout::sweep || summary.results.size() > 1 ||
      question.across_concepts || question.is(survey::question_type::rank)) {
    return "";
  }
  const auto& answers = summary.results.front();
  const auto& row =
      question.is_numeric()
          ? *std::ranges::find(points.rows, answers.nps ? measure_kind::nps : measure_kind::mean,
                               &measure::kind)
          : points.rows.at(top_answer(answers));
  const auto [low, high] = std::ranges::minmax_element(row.cells, {}, &banner_table::cell::value);
  const auto& lowest = points.columns.at(low - row.cells.begin());
  const auto& highest = points.columns.at(high - row.cells.begin());
  if (!low->value || low->value == high->value) {
    return "";
  }
  std::string verdict =
      std::ranges::count(high->beats, lowest.letter) > 0 ? "significant" : "not significant";
  if (lowest.letter.empty() || is_small_base(lowest) || is_small_base(highest)) {
    verdict = "not tested";
  }
  return fmt::format(" Over the sweep it runs from {} ({}) to {} ({}), a gap that is {}.",
                     format_figure(row.kind, low->value), short_label(lowest.label),
                     format_figure(row.kind, high->value), short_label(highest.label), verdict);
}

/// For a panel with no lead question.
std::string fieldwork_sentence(const panel_results& results) {
  const auto& fieldwork = results.fieldwork;
  if (fieldwork.screened_out > 0 || (fieldwork.qualified > 0 && fieldwork.incidence)) {
    return fmt::format("{} of {} qualified.", fieldwork.qualified,
                       counted(fieldwork.qualified + fieldwork.screened_out, "simulated respondent"));
  }
  if (fieldwork.qualified > 0) {
    return fmt::format("{} answered.", counted(fieldwork.qualified, "simulated respondent"));
  }
  return results.validation.empty() ? "There are no answers yet."
                                    : "Simulated consumers predicted the stars of their own reviews.";
}

}  // namespace

const question_summary* lead_question(const panel_results& results) {
  const question_summary* lead = nullptr;
  for (const auto& summary : results.questions) {
    const auto& question = summary.question;
    const bool has_figures =
        !summary.tables.empty() && !question.is_screener &&
        std::ranges::any_of(summary.results, [](const auto& each) { return each.n > 0; });
    if (has_figures && (lead == nullptr || headline_priority(question, results.panel) <
                                               headline_priority(lead->question, results.panel))) {
      lead = &summary;
    }
  }
  return lead;
}

std::vector<std::string> concepts_by_rank(const question_summary& summary, const stored_panel& panel) {
  const auto ranking = rank_concepts(summary, panel.concepts.size());
  std::vector<std::string> ids(ranking.size());
  std::ranges::transform(ranking, ids.begin(), &ranked_concept::id);
  return ids;
}

std::string headline_of(const panel_results& results) {
  const auto* lead = lead_question(results);
  const auto sentence = lead == nullptr ? fieldwork_sentence(results)
                                        : lead_sentence(*lead, results.panel) + sweep_sentence(*lead);
  return results.point.empty() ? sentence : fmt::format("{}: {}", with_point(results.point), sentence);
}

std::string finding_of(const panel_results& results) {
  return trimmed(headline_of(results) + ' ' + agreement_sentence(results));
}

}  // namespace understudy::panel
