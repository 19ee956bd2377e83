#include "studies/panel/report/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "core/text.hpp"
#include "report/format.hpp"
#include "studies/panel/report/basis.hpp"
#include "studies/panel/report/page/stopping.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/page/trust.hpp"
#include "studies/panel/report/price/findings.hpp"
#include "studies/panel/report/stopping.hpp"
#include "studies/panel/report/wording.hpp"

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
    if (result.n == 0) {
      continue;
    }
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

std::vector<ranked_concept> rank_corrected(const question_summary& summary, std::size_t concept_count) {
  return summary.corrected ? rank_concepts(*summary.corrected, concept_count) : std::vector<ranked_concept>{};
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

struct tested_gap {
  bool is_significant = false;
  /// " Among …, that gap is significant."
  std::string sentence;
};

/// Nothing if the two were not compared.
std::optional<tested_gap> gap_between(const question_summary& summary, const std::string& first,
                                      const std::string& second, bool is_corrected) {
  const auto test =
      std::ranges::find(summary.comparisons, std::set{first, second},
                        [](const concept_test& pair) { return std::set{pair.concept_id, pair.against}; });
  if (test == summary.comparisons.end() || test->difference.n == 0) {
    return std::nullopt;
  }
  const bool is_significant =
      test->p.significant && (test->difference.mean > 0.0) == (test->concept_id == first);
  return tested_gap{
      is_significant,
      fmt::format(" {}, that gap is {}significant ({}).",
                  is_corrected ? "Corrected by real answers"
                               : "Among " + counted(test->difference.n, "simulated respondent"),
                  is_significant ? "" : "not ", report::format_p(test->p.two_sided.holm, "p "))};
}

/// `ranking` has at least two concepts.
std::string contest_sentence(const question_summary& summary, const std::vector<ranked_concept>& ranking,
                             const report_wording& words, bool is_corrected) {
  const auto& question = summary.question;
  const auto& first = ranking[0];
  const auto& second = ranking[1];
  // More of a free number, or of a question's first option, need not be better.
  const auto* const verb = question.has_points() || question.across_concepts ? "leads" : "is highest";
  const auto* const article = is_corrected ? "a corrected" : "a";
  auto figure = first.score_text;
  if (question.is_numeric()) {
    figure = fmt::format("{} mean of {}", article, figure);
  } else if (question.across_concepts && question.is(survey::question_type::rank)) {
    figure = fmt::format("{} mean rank of {}", article, figure);
  } else {
    figure = fmt::format(
        "{}{}{}", is_corrected ? "a corrected " : "", figure,
        question.across_concepts ? "" : fmt::format(" for “{}”", short_label(question.options.front())));
  }
  const auto* const basis = is_corrected ? "" : " Those figures are simulated.";
  if (first.score == second.score) {
    return fmt::format("{} and {} are level on {}, each with {}.{}", words.concept_name(first.id),
                       words.concept_name(second.id), words.quoted(question), figure, basis);
  }
  const auto gap = gap_between(summary, first.id, second.id, is_corrected);
  return fmt::format("{} {} against {} for {}.{}",
                     words.contest_opening(question, first.id, !gap || gap->is_significant ? verb : ""),
                     figure, second.score_text, words.concept_name(second.id), gap ? gap->sentence : basis);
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

/// The row that `result_sentence` is about.
const banner_table::row& headline_row(const banner_table& table, const stored_question& question,
                                      const answer_summary& answers) {
  if (question.is_numeric()) {
    return *std::ranges::find(table.rows, answers.nps ? measure_kind::nps : measure_kind::mean,
                              &measure::kind);
  }
  return table.rows.at(top_answer(answers) +
                       (question.is(survey::question_type::rank) ? question.options.size() : 0));
}

/// Whether the figure of `result_sentence` is corrected, with its interval or its range.
std::string headline_basis(const result_place& place, const panel_results& results) {
  auto table = place.summary->tables.front();
  lead_with_corrected(table, place.index, place, results);
  const auto& row = headline_row(table, place.summary->question, place.leading());
  const auto ends = format_ends(row, place.index);
  if (place.is_corrected()) {
    return fmt::format("That is corrected by real answers{}. Uncorrected, it is {}.",
                       ends.empty() ? "" : ", with an interval of " + ends,
                       format_figure(row.kind, row.cells.at(place.index).uncorrected));
  }
  if (!ends.empty()) {
    return fmt::format("That is simulated, with a plausible range of {}.", ends);
  }
  return place.basis(results) == figure_basis::unchecked ? "That is simulated and unchecked."
                                                         : "That is simulated.";
}

std::string lead_sentence(const question_summary& summary, const panel_results& results) {
  if (summary.stopping) {
    return stopping_headline(summary, results.panel);
  }
  const report_wording words{results.panel};
  const auto concepts = results.panel.concepts.size();
  const auto ranking = rank_concepts(summary, concepts);
  // A corrected figure is never ranked against a simulated one.
  if (const auto corrected = rank_corrected(summary, concepts); corrected.size() > 1) {
    return fmt::format("{}{}", contest_sentence(*summary.corrected, corrected, words, true),
                       corrected.size() < ranking.size()
                           ? fmt::format(" That leaves out {} with no real answers.",
                                         counted(ranking.size() - corrected.size(), "concept"))
                           : "");
  }
  auto contest = ranking.size() > 1 ? contest_sentence(summary, ranking, words, false) : "";
  const auto place = std::ranges::max(places_in(summary), {}, [](const result_place& each) {
    return std::pair{each.is_corrected(), each.simulated().n};
  });
  if (!contest.empty() && !place.is_corrected()) {
    return contest;
  }
  const auto& id = place.simulated().concept_id;
  return trimmed(
      fmt::format("{}{} {} {}{}", id ? fmt::format("For {}, ", words.concept_name(id.value())) : "",
                  result_sentence(summary.question, place.leading(), words), headline_basis(place, results),
                  contest.empty() ? "" : "In the simulation, ", contest));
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
  const auto& row = headline_row(points, question, result_place{&summary}.leading());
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
  return fmt::format(" Over the sweep the simulated figure runs from {} ({}) to {} ({}), a gap that is {}.",
                     format_figure(row.kind, low->value), short_label(lowest.label),
                     format_figure(row.kind, high->value), short_label(highest.label), verdict);
}

/// For a panel with no lead question.
std::string sentence_without_lead(const panel_results& results) {
  const auto& fieldwork = results.fieldwork;
  if (fieldwork.qualified > 0 && !results.prices.empty()) {
    return price_finding(results.prices.front(), report_wording{results.panel});
  }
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
  const auto priority = [&](const question_summary& summary) {
    return std::tuple{summary.stopping == nullptr, headline_priority(summary.question, results.panel),
                      summary.corrected == nullptr};
  };
  const question_summary* lead = nullptr;
  for (const auto& summary : results.questions) {
    const auto& question = summary.question;
    const bool has_figures =
        !summary.tables.empty() && !question.is_screener && !question.price &&
        std::ranges::any_of(summary.results, [](const auto& each) { return each.n > 0; });
    if (has_figures && (lead == nullptr || priority(summary) < priority(*lead))) {
      lead = &summary;
    }
  }
  return lead;
}

std::vector<std::string> concepts_by_rank(const question_summary& summary, const stored_panel& panel) {
  std::vector<std::string> ids;
  if (summary.stopping && summary.stopping->plan.are_concepts) {
    std::ranges::transform(summary.stopping->figures, std::back_inserter(ids),
                           [](const auto& figure) { return figure.concept_id.value(); });
  }
  for (const auto& ranking :
       {rank_corrected(summary, panel.concepts.size()), rank_concepts(summary, panel.concepts.size())}) {
    for (const auto& entry : ranking) {
      if (std::ranges::count(ids, entry.id) == 0) {
        ids.push_back(entry.id);
      }
    }
  }
  return ids;
}

std::string headline_of(const panel_results& results) {
  const auto* lead = lead_question(results);
  const auto sentence = lead == nullptr ? sentence_without_lead(results)
                                        : lead_sentence(*lead, results) + sweep_sentence(*lead);
  return results.point.empty() ? sentence : fmt::format("{}: {}", with_point(results.point), sentence);
}

std::string finding_of(const panel_results& results) {
  std::vector sentences{headline_of(results), back_test_sentence(results)};
  if (const auto* lead = lead_question(results); lead != nullptr && lead->corrected) {
    auto places = places_in(*lead);
    std::erase_if(places, [](const result_place& place) { return !place.is_corrected(); });
    if (!places.empty()) {
      sentences.insert(sentences.begin() + 1, "Base: " + real_base_sentence(places, results.panel));
    }
  }
  if (results.stopping) {
    sentences.insert(sentences.begin() + 1, stopping_statement(results));
  }
  std::erase(sentences, "");
  return join(sentences, " ");
}

}  // namespace understudy::panel
