#include "studies/panel/report/sections.hpp"

#include <fmt/format.h>

#include <map>

#include "core/text.hpp"
#include "report/comparison.hpp"
#include "report/format.hpp"
#include "studies/panel/report/dispositions.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/layout.hpp"

namespace understudy::report::panel {
namespace {

/// These keep the page small. summary.json has the rest.
constexpr std::size_t table_rows_max = 120;
constexpr std::size_t cross_tabs_max = 60;

std::string concept_in(const json& entry) {
  return entry.at("concept").is_null() ? "all" : text_at(entry, "concept");
}

section make_section(std::string subject, std::vector<cells> rows, std::string explanation,
                     bool in_terminal) {
  section made{{std::move(subject), std::move(rows)}, {}, std::move(explanation), in_terminal, true};
  auto& table = made.table;
  const auto base = std::ranges::find(table.rows.front(), "n") - table.rows.front().begin();
  if (std::ranges::any_of(
          table.rows, [&](const cells& row) { return base < std::ssize(row) && row[base].ends_with('*'); })) {
    table.note = fmt::format("* A small base: fewer than {} people.", firm_base_min);
  }
  if (table.rows.size() > table_rows_max + 1) {
    table.note +=
        fmt::format(" summary.json has {} more.", counted(table.rows.size() - table_rows_max - 1, "row"));
    table.rows.resize(table_rows_max + 1);
  }
  return table.rows.size() > 1 ? made : section{};
}

section results_section(const json& summary, const question& asked, const json& found) {
  static const std::map<std::string, std::string_view> ratings{
      {"", ""},
      {"similarity", " Answers were in words, and are rated by their likeness to the anchors."},
      {"respondent",
       " Neither similarity nor this model could rate plain statements, so the answers in words are not "
       "rated: each respondent was also asked for a point."},
      {"model",
       " Answers were in words, which the model then placed on the scale, since rating by similarity could "
       "not be shown to work."}};
  const auto [rows, figure] = lay_out(asked, found.at("results"));
  auto made = make_section(
      fmt::format("{}: {}", asked.id, abbreviate(asked.text, 300)), rows,
      fmt::format("In brackets are {}s.{}", interval_name(summary), ratings.at(text_at(found, "rated_by"))),
      true);
  made.figures = {figure};
  return made;
}

section dispositions_section(const question& asked, const json& found) {
  return make_section(asked.id + ": who answered", disposition_rows(found),
                      "Some gave no usable answer. missing.jsonl and the failures below have the reasons.",
                      false);
}

section cross_tab(const question& asked, const json& found, const std::string& column) {
  std::vector<json> results;
  std::ranges::copy_if(found.at("segments"), std::back_inserter(results),
                       [&](const json& each) { return text_at(each, "column") == column; });
  const auto [rows, figure] = lay_out(asked, std::move(results), column);
  auto made = make_section(fmt::format("{} by {}", asked.id, column), rows,
                           asked.type == "rank" ? "The share that ranked each first." : "", false);
  made.figures = {figure};
  return made;
}

section comparisons_section(const json& summary, const question& asked, const json& found) {
  const auto in_points = [](const json& gap) {
    return gap.is_null() ? "-" : fmt::format("{:.0f}", 100 * gap.get<double>());
  };
  std::vector<cells> rows{
      {"concept", "against", "n", compares_shares(asked) ? "lead in points" : "lead", "p"}};
  for (const auto& each : found.at("comparisons")) {
    rows.push_back({each.at("concept"), each.at("against"), to_text(each.at("n")),
                    with_interval(each.at("difference"), shown_interval(each),
                                  compares_shares(asked) ? +in_points : format_mean),
                    format_p(p_value_in(each)) + (each.at("significant") == true ? ", significant" : "")});
  }
  return make_section(
      asked.id + ": concepts compared", std::move(rows),
      fmt::format("On the same people{}, by a paired t-test with Holm's correction. Significant is p < {}. "
                  "Unlike p, an interval does not allow for the other comparisons.",
                  asked.has_options() && !asked.across_concepts
                      ? fmt::format(", for \"{}\"", asked.options.front())
                      : "",
                  to_text(summary.at("significance"))),
      false);
}

section themes_section(const question& asked, const json& found) {
  std::vector<cells> rows{{"concept", "theme", "answers", "share", "in their words"}};
  for (const auto& each : found.at("themes")) {
    cells quotes;
    for (const auto& quote : each.at("quotes")) {
      quotes.push_back(
          fmt::format("“{}” ({})", abbreviate(text_at(quote, "text"), 200), text_at(quote, "user")));
    }
    quotes.resize(std::min<std::size_t>(quotes.size(), 2));
    rows.push_back({concept_in(each), each.at("theme"),
                    fmt::format("{} of {}", to_text(each.at("count")), to_text(each.at("n"))),
                    share_in_words(each), join(quotes, "\n")});
  }
  return make_section(asked.id + ": themes", std::move(rows),
                      "These are model-labelled. themes.jsonl has every coded answer with its respondent.",
                      false);
}

section quotes_section(const question& asked, const json& found) {
  std::vector<cells> rows{{"concept", "respondent", "answer"}};
  for (const auto& result : found.at("results")) {
    for (const auto& quote : result.at("quotes")) {
      rows.push_back({concept_in(result), quote.at("user"), quote.at("text")});
    }
  }
  return make_section(
      asked.id + ": in their words", std::move(rows),
      "The first in the results, not the best. `understudy chat RUN --as RESPONDENT` asks one for more.",
      false);
}

section validation_section(const json& summary) {
  std::vector<cells> rows{{"question", "method", "real answers", "similarity", "error of mean",
                           "rating error", "concept ranking"}};
  std::vector<std::string> figures;
  std::vector<counted_row> bars;
  const auto& entries = summary.at("validation");
  for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
    const bool is_back_test = text_at(*entry, "source") == "held_out_reviews";
    const auto name = is_back_test ? "held-out stars" : text_at(*entry, "question");
    const auto& error = entry->at("rating_error");
    rows.push_back({name, entry->at("method"), to_text(entry->at("real_answers")),
                    format_mean(entry->at(entry->at("overlap").is_null() ? "ks_similarity" : "overlap")),
                    format_mean(entry->at("mean_error")),
                    with_interval(error.at("mean"), shown_interval(error), format_mean),
                    format_mean(entry->at("concept_ranking"))});
    if (bars.empty()) {
      bars.push_back({"real", name, entry->at("real_shares")});
    }
    bars.push_back({entry->at("method"), name, entry->at("shares")});
    if (std::next(entry) == entries.end() || text_at(*std::next(entry), "method") == "persona") {
      const auto& questions = summary.at("data").at("questions");
      const auto asked = is_back_test ? question{.id = name, .type = "review", .min = 1, .max = 5}
                                      : std::ranges::find(questions, name, [](const json& each) {
                                          return text_at(each, "id");
                                        })->get<question>();
      figures.push_back(stacked_chart(asked, std::exchange(bars, {})));
    }
  }
  auto made = make_section(
      "Against real people", std::move(rows),
      "Similarity is KS similarity, or for options their overlap: 1 means the same distribution. The errors "
      "are absolute, of the mean answer and of each person's own. Concept ranking is Spearman's correlation "
      "of the concepts' means. The personas earn their cost only if they beat no-persona; uniform, which "
      "answers at random; and usual-stars, "
      "which is each consumer's earlier mean.",
      true);
  made.figures = std::move(figures);
  return made;
}

}  // namespace

std::vector<section> sections_for(const json& summary) {
  std::vector<section> all;
  std::size_t cross_tabs = 0;
  for (std::size_t place = 0; const auto& found : summary.at("questions")) {
    const auto asked = summary.at("data").at("questions").at(place++).get<question>();
    all.insert(all.end(), {results_section(summary, asked, found), dispositions_section(asked, found),
                           comparisons_section(summary, asked, found)});
    for (const auto& segment : summary.at("data").at("segments")) {
      if (asked.type != "text" && cross_tabs++ < cross_tabs_max) {
        all.push_back(cross_tab(asked, found, segment.at("column")));
      }
    }
    all.push_back(found.at("themes").empty() ? quotes_section(asked, found) : themes_section(asked, found));
  }
  if (cross_tabs > cross_tabs_max) {
    all.front().table.note +=
        fmt::format(" This page has the first {} cross-tabs, and summary.json all.", cross_tabs_max);
  }
  all.push_back(validation_section(summary));
  return all;
}

}  // namespace understudy::report::panel
