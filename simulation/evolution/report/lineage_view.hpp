#pragma once

#include <span>
#include <string>
#include <vector>

#include "simulation/evolution/report/lineage.hpp"

namespace understudy::evolution {

/// A sentence of a diff. If it is neither added nor removed, both texts have it.
struct diff_piece {
  std::string text;
  bool removed = false;
  bool added = false;
};
UNDERSTUDY_JSON_MEMBERS(diff_piece, text, removed, added)

std::vector<diff_piece> sentence_diff(std::string_view before, std::string_view after);

/// summary.json's `evolution`. It adds a table of the populations, and to the page each one's charts, its
/// best prompt, and how each ancestor of that differs from its parent.
struct lineage_part final : report::summary_part {
  std::vector<population_summary> populations;

  void write(json& document) const override { document["evolution"] = populations; }
  void add_sections(const report::run_summary& summary,
                    std::vector<report::section>& sections) const override;
  void add_page_values(json& values) const override;
};

/// Empty if the run evolves no prompts.
std::span<const population_summary> populations_in(const report::run_summary& summary);

}  // namespace understudy::evolution
