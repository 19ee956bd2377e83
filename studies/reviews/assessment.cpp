#include "studies/reviews/assessment.hpp"

#include <numeric>

#include "simulation/people/inputs.hpp"

namespace understudy::reviews {
namespace {

constexpr std::size_t hit_rank_max = 5;

json spread_of(const std::vector<double>& scores) {
  if (scores.empty()) {
    return {{"min", nullptr}, {"mean", nullptr}, {"max", nullptr}};
  }
  return {{"min", std::ranges::min(scores)},
          {"mean", std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size())},
          {"max", std::ranges::max(scores)}};
}

/// Ranks the written review among the others by closeness to the true one. It loses every tie. By chance,
/// each rank would be as likely as any other.
task<> add_linkage(simulation::context& ctx, std::vector<std::string> reviews, const std::string& written,
                   const std::string& truth, json& fields) {
  if (reviews.empty()) {
    co_return;  // First of one is no rank.
  }
  reviews.push_back(written);
  const auto scores = co_await ctx.score("bertscore", std::move(reviews), truth);
  const auto rank = static_cast<std::size_t>(
      std::ranges::count_if(scores, [&](double score) { return score >= scores.back(); }));
  const auto places = static_cast<double>(scores.size());
  double reciprocal_ranks = 0;
  for (std::size_t place = 1; place <= scores.size(); ++place) {
    reciprocal_ranks += 1.0 / static_cast<double>(place);
  }
  fields["rank"] = rank;
  fields["ranked"] = scores.size();
  fields["scores"]["hit@5"] = rank <= hit_rank_max ? 1 : 0;
  fields["scores"]["mrr"] = 1.0 / static_cast<double>(rank);
  fields["yardsticks"]["hit@5"]["chance"] = std::min(hit_rank_max / places, 1.0);
  fields["yardsticks"]["mrr"]["chance"] = reciprocal_ranks / places;
}

}  // namespace

task<json> assess(simulation::context& ctx, const people::review_settings& chosen,
                  const people::consumer& who, std::optional<std::string> written) {
  const auto& truth = who.held_out.text;
  const auto others = chosen.yardstick > 0 ? load_rivals(ctx, chosen, who, chosen.yardstick_reviews())
                                           : std::vector<std::string>{};
  json fields;
  for (const auto& metric : chosen.scoring.metrics) {
    fields["scores"][metric] = nullptr;
    if (written) {
      const auto own = co_await score_by(ctx, chosen.scoring, metric, {*written}, truth);
      fields["scores"][metric] = own.front();
    }
    if (chosen.yardstick > 0 && chosen.scoring.is_free(metric)) {
      const auto theirs = co_await score_by(ctx, chosen.scoring, metric, others, truth);
      fields["yardsticks"][metric] = spread_of(theirs);
    }
  }
  if (chosen.linkage && written) {
    co_await add_linkage(ctx, load_rivals(ctx, chosen, who, chosen.max_other_reviews), *written, truth,
                         fields);
  }
  if (chosen.sentiment && written) {
    const auto labels = co_await ctx.sentiment({*written, truth});
    fields["sentiment"] = labels[0];
    fields["reference_sentiment"] = labels[1];
  }
  co_return fields;
}

void describe_assessment(const people::review_settings& chosen, report::result_schema& found) {
  found.metrics = chosen.scoring.metrics;
  if (chosen.linkage) {
    found.bootstrapped = {"hit@5", "mrr"};
    found.binary = {"hit@5"};
    found.metrics.insert(found.metrics.end(), found.bootstrapped.begin(), found.bootstrapped.end());
  }
  if (chosen.sentiment) {
    found.labels = {"sentiment"};
  }
}

}  // namespace understudy::reviews
