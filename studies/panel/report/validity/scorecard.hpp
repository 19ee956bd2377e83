#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/names.hpp"

// How near a panel came to real people. docs/validity.md describes these as members of summary.json.

namespace understudy::panel {

/// What is set against the real answers: the panel; random answers; the model with no persona; a regression
/// on the attributes, with no model; and, as the ceiling, one half of the real people against the other.
enum class contender { panel, uniform, no_persona, attributes, halves };
inline constexpr enum_names<contender, 5> contender_names{
    {"panel", "uniform", "no_persona", "attributes", "halves"}};

/// A figure is absent where it does not apply to the contender.
struct closeness {
  /// The distance of its mean, or on average of its options' shares, in the real answers' standard
  /// deviations.
  std::optional<double> gap;
  std::optional<double> total_variation;
  /// With the same person's real answer.
  std::optional<double> correlation;
  /// Its standard deviation over the real one.
  std::optional<double> spread;
  /// These two are only of the whole scorecard: Spearman's correlation of the order of concepts and
  /// questions, and Pearson's of the groups' differences from the total.
  std::optional<double> ranking;
  std::optional<double> segments;
};

/// By `contender`.
struct closeness_by_contender : std::array<closeness, 5> {
  closeness& operator[](contender who) { return at(static_cast<std::size_t>(who)); }
  const closeness& operator[](contender who) const { return at(static_cast<std::size_t>(who)); }
};

/// The mean answer, or the share of the first option, of the same people.
struct side_by_side {
  std::size_t real_n = 0;
  double real = 0;
  double simulated = 0;
};

struct group_score : side_by_side {
  std::string column;
  std::string group;
};

/// Of one question about one concept.
struct cell_score : side_by_side {
  std::string question_id;
  std::optional<std::string> concept_id;
  /// If false, the real people are not on the panel, and are set against all of it.
  bool same_people = false;
  closeness_by_contender contenders;
  /// The correlation with each person's real answer of the prediction by transfer from the other questions;
  /// and the same without the other rows of its grid and its other concepts.
  std::optional<double> transfer;
  std::optional<double> transfer_without_siblings;
  std::vector<group_score> groups;
};

enum class fitness { unknown, unfit, fit };
inline constexpr enum_names<fitness, 3> fitness_names{{"unknown", "unfit", "fit"}};

struct validity_scorecard {
  std::vector<cell_score> cells;
  /// The cells' means.
  closeness_by_contender contenders;
  std::optional<double> transfer;
  std::optional<double> transfer_without_siblings;
  /// How many real people's mean would be as near the truth as the panel's, at the median cell.
  std::optional<double> worth;
  /// The pairs of concepts or questions that real people clearly tell apart, and how many of those the panel
  /// puts in the same order.
  std::size_t clear_pairs = 0;
  std::size_t pairs_in_order = 0;

  /// What the panel's own, uncorrected figures are good for.
  fitness levels = fitness::unknown;
  fitness ranking = fitness::unknown;
  fitness segments = fitness::unknown;

  /// How many of the panel's people gave real answers.
  std::size_t real_people = 0;
  /// The real people have ids, but too few of those are the panel's.
  bool has_unmatched_ids = false;
  /// The median correlation of their answers with the predictions that the correction uses.
  std::optional<double> prediction_correlation;
  /// What those people differ from the others in, if they do not look like a random draw.
  std::vector<std::string> imbalances;

  /// What the panel is fit for, in a sentence or two.
  std::string verdict() const;
};

void to_json(json& out, const validity_scorecard& card);

}  // namespace understudy::panel
