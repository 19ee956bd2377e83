#include "studies/panel/report/page/concepts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/picture.hpp"
#include "core/text.hpp"
#include "studies/panel/report/basis.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/page/scorecard.hpp"
#include "studies/panel/report/page/tables.hpp"
#include "studies/panel/report/stopping.hpp"

namespace understudy::panel {
namespace {

/// For one concept's text and details together.
constexpr std::size_t full_card_bytes_max = 4000;
/// For those of all the first page's concepts.
constexpr std::size_t overview_cards_bytes_max = 1000;

report::card concept_card(const panel_view& view, std::size_t index, std::size_t bytes_max) {
  const auto& about = view.results.panel.concepts[index];
  report::card card{view.words.concept_name(about.id), abbreviate(about.text, bytes_max * 3 / 4)};
  auto bytes = card.text.size();
  for (const auto& [column, value] : about.details.items()) {
    if (const auto text = to_display_string(value); !is_name_column(column) && !text.empty()) {
      if (bytes >= bytes_max) {
        card.notes.emplace_back("…");
        break;
      }
      card.notes.push_back(abbreviate(fmt::format("{}: {}", column, text), bytes_max - bytes));
      bytes += card.notes.back().size();
    }
  }
  return card;
}

report::card overview_card(const panel_view& view, std::size_t index) {
  return concept_card(view, index, overview_cards_bytes_max / view.shown_concepts.size());
}

std::string picture_url(const panel_view& view, std::size_t index) {
  const auto url = view.results.picture_urls.find(view.results.panel.concepts[index].id);
  return url == view.results.picture_urls.end() ? "" : url->second;
}

/// The lead question's figure for each concept, the highest first.
std::vector<report::block> concept_ranking(const panel_view& view) {
  const auto& panel = view.results.panel;
  const auto& question = view.lead->question;
  auto banner = view.lead->tables.front();
  for (const auto& place : places_in(*view.lead)) {
    lead_with_corrected(banner, place.index, place, view.results);
  }
  const auto kind = question.is_numeric() ? measure_kind::mean : banner.rows.front().kind;
  const auto& ranked_by = view.lead->stopping ? banner.rows.at(view.lead->stopping->plan.measures.front())
                                              : *std::ranges::find(banner.rows, kind, &measure::kind);
  const bool is_ranking = question.is(survey::question_type::rank);
  report::figure_table table{.headings = {{"Concept"}, {}, {"Base"}}};
  for (const auto& id : concepts_by_rank(*view.lead, panel)) {
    const auto index = panel.concept_index_of(id);
    const auto column = question.across_concepts ? 0 : index;
    const auto& row = question.across_concepts
                          ? banner.rows.at(index + (is_ranking ? question.options.size() : 0))
                          : ranked_by;
    if (question.across_concepts) {
      table.headings[1].text = view.across_concepts(*view.lead).rows.front().label;
    } else {
      table.headings[1].text = measure_label(row, is_ranking);
    }
    table.rows.push_back({{{view.words.concept_name(id)},
                           {figure_cell(row, column).text.append(basis_mark(banner.columns.at(column)))},
                           base_row({}, {banner.columns.at(column)}).cells.front()}});
  }
  if (table.rows.empty()) {
    return {};
  }
  auto key = basis_key(view, table);
  return {report::paragraph{fmt::format("In their order on {}{}.", view.words.quoted(question),
                                        view.lead->corrected ? ", the corrected ones first" : "")},
          std::move(table), report::paragraph{std::move(key), report::paragraph::style::quiet}};
}

}  // namespace

std::map<std::string, std::string> read_picture_urls(const stored_panel& panel,
                                                     const report::summary_sources& sources) {
  std::map<std::string, std::string> urls;
  for (const auto& about : panel.concepts) {
    if (about.image) {
      const auto file = sources.input(understudy::input_name_of(about.image.value()));
      urls[about.id] = fmt::format("data:{};base64,{}", text_at(file, "media_type"), text_at(file, "base64"));
    }
  }
  return urls;
}

report::chapter concepts_overview(const panel_view& view) {
  std::vector<report::card> cards;
  for (const auto index : view.shown_concepts) {
    cards.emplace_back(overview_card(view, index)).image_url = picture_url(view, index);
  }
  const auto count = view.results.panel.concepts.size();
  std::string title = count == 1 ? "The concept" : "The concepts";
  if (cards.size() < count) {
    const bool are_ranked = view.lead != nullptr && !concepts_by_rank(*view.lead, view.results.panel).empty();
    title = fmt::format("The {} {} of {} concepts", are_ranked ? "top" : "first", cards.size(), count);
  }
  return {.title = std::move(title), .blocks = {std::move(cards)}};
}

std::optional<report::chapter> concepts_chapter(const panel_view& view) {
  const auto count = view.results.panel.concepts.size();
  const bool has_others = view.shown_concepts.size() < count;
  bool is_cut = false;
  std::vector<report::card> cards;
  for (std::size_t index = 0; index < count; ++index) {
    auto& card = cards.emplace_back(concept_card(view, index, full_card_bytes_max));
    if (std::ranges::count(view.shown_concepts, index) == 0) {
      card.image_url = picture_url(view, index);
    } else if (const auto brief = overview_card(view, index);
               brief.text != card.text || brief.notes != card.notes) {
      is_cut = true;
    }
  }
  if (!has_others) {
    return is_cut
               ? std::optional{report::chapter{.title = "The concepts in full", .blocks = {std::move(cards)}}}
               : std::nullopt;
  }
  report::chapter chapter{.title = fmt::format("All {} concepts", count),
                          .folds = {{"The concepts as shown", {std::move(cards)}}}};
  if (view.lead != nullptr) {
    chapter.blocks = concept_ranking(view);
  }
  chapter.blocks.emplace_back(report::paragraph{fmt::format("The other tables show {} of the concepts. {}",
                                                            view.shown_concepts.size(), rest_in_workbook),
                                                report::paragraph::style::quiet});
  return chapter;
}

}  // namespace understudy::panel
