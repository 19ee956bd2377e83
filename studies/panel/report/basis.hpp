#pragma once

#include <span>
#include <string>
#include <vector>

#include "studies/panel/report/results.hpp"
#include "studies/panel/report/wording.hpp"

// Chooses between the corrected and the simulated figure, and says which a reader is looking at.

namespace understudy::panel {

/// One of a question's `results`.
struct result_place {
  const question_summary* summary = nullptr;
  std::size_t index = 0;

  bool is_corrected() const { return summary->corrected && summary->corrected->results.at(index).n > 0; }
  const answer_summary& simulated() const { return summary->results.at(index); }
  /// The corrected result if there is one, and otherwise the simulated.
  const answer_summary& leading() const {
    return is_corrected() ? summary->corrected->results.at(index) : simulated();
  }
  figure_basis basis(const panel_figures& figures) const;
};

std::vector<result_place> places_in(const question_summary& summary);

/// Gives the column, which stands for that result, its `basis` and its `ends`, and the corrected figures if
/// there are some. It does nothing if the panel has no real answers.
void lead_with_corrected(banner_table& table, std::size_t column, const result_place& place,
                         const panel_figures& figures);

/// "the model", or "the panel" if its answers came from a file.
std::string_view simulator_name(const stored_panel& panel);

/// "90 real respondents, worth 240 with the model's help, and 95 by their attributes alone.", and whether the
/// model added nothing. All the places must be corrected, and there must be one.
std::string real_base_sentence(std::span<const result_place> places, const stored_panel& panel);

/// A sentence for each basis that the results have. If they have several, it names the results.
std::string basis_sentences(std::span<const result_place> places, const panel_figures& figures,
                            const report_wording& words);

}  // namespace understudy::panel
