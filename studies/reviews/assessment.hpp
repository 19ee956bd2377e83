#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulation/people/cohort.hpp"
#include "studies/reviews/settings.hpp"

namespace understudy::reviews {

/// The written review's score by one metric.
struct metric_score {
  std::string metric;
  /// Absent if the review was cut off.
  std::optional<double> score;
  /// What other users' reviews of the item score, if they were scored.
  std::optional<std::vector<double>> yardstick;
};

/// Where the written review ranks among other users' by closeness to the real one. It loses every tie.
struct linkage_rank {
  std::size_t rank = 0;
  std::size_t ranked = 0;
};

/// A row of the results: the review that one method wrote for one user, and its assessment.
struct review_row {
  people::review real;
  people::method method = people::method::baseline;
  std::string text;
  bool cut_off = false;
  std::vector<metric_score> scores;
  /// How many other users reviewed the item, if their reviews were gathered.
  std::optional<std::size_t> other_reviewers;
  std::optional<linkage_rank> linkage;
  /// The labels of the written review and of the real one, or none.
  std::vector<std::string> sentiments;
};

void to_json(json& out, const review_row& row);

/// Stores the counts and samples of other users' reviews that `assess` reads.
void store_peer_reviews(const people::cohort& cohort, const study_settings& settings,
                        const simulation::input_sink& store);

/// Scores the review that `method` wrote for `who`. One that was cut off gets no scores, since asking for a
/// shorter one would change the method.
task<review_row> assess(simulation::context& ctx, const study_settings& settings, const people::consumer& who,
                        people::method method, chat_reply written);

/// Tells the schema how the rows' scores are to be summarised.
void describe_assessment(const study_settings& settings, report::result_schema& schema);

}  // namespace understudy::reviews
