#pragma once

#include "core/json.hpp"
#include "metrics/survey.hpp"

namespace understudy::report::panel {

/// A question as the design's data describes it.
struct question {
  std::string id;
  std::string text;
  std::string type;
  /// The concepts' ids, if it is across them. For a scale, none or its labels.
  std::vector<std::string> options;
  bool across_concepts = false;
  /// It is answered in words, which are rated by similarity or by the model.
  bool by_similarity = false;
  json min;
  json max;

  bool has_points() const { return type == "scale" || type == "review"; }
  bool is_numeric() const { return has_points() || type == "number"; }
  bool has_options() const { return !is_numeric() && type != "text"; }
};

UNDERSTUDY_JSON_MEMBERS(question, id, text, type, options, across_concepts, by_similarity, min, max)

/// One answer, in numbers.
struct reading {
  /// What is averaged and compared: the number, or whether the first option was chosen or ranked first.
  double value = 0;
  /// How much of the answer lies at each point, rounded number or option's place.
  std::vector<std::pair<double, double>> shares;
  /// Each option's place in a ranking, from 1.
  std::vector<double> ranks;

  /// `answer` is a number, an option or a list of options. `distribution` is a row's, or null.
  static reading of(const question& asked, const json& answer, const json& distribution = nullptr);
  static reading of_row(const question& asked, const json& row) {
    return of(asked, row.at(asked.is_numeric() ? "value" : "answer"), row.at("distribution"));
  }

  /// How well that option did: whether it was chosen, or its rank with the sign turned.
  double standing_of(std::size_t option) const;
};

/// The answers of one group of people to one question about one concept.
class tally {
public:
  void add(const reading& given, double weight);

  const metrics::weighted_mean& mean() const { return mean_; }
  const metrics::distribution& weights() const { return weights_; }
  /// The mean of `reading::standing_of`.
  double standing_of(std::size_t option) const;
  /// docs/panel.md describes its members.
  json describe(const question& asked, double level = metrics::usual_level) const;

private:
  double share_at(double place) const;

  metrics::weighted_mean mean_;
  metrics::distribution weights_;
  std::vector<double> rank_sums_;
};

}  // namespace understudy::report::panel
