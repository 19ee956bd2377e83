#include "studies/reviews/assessment.hpp"

#include <numeric>
#include <set>

#include "report/estimates.hpp"
#include "simulation/people/inputs.hpp"

namespace understudy::reviews {
namespace {

constexpr std::size_t hit_rank_max = 5;

std::string other_reviewers_input(const std::string& item) {
  return "other reviewers/" + item;
}

json spread_of(const std::vector<double>& scores) {
  if (scores.empty()) {
    return {{"min", nullptr}, {"mean", nullptr}, {"max", nullptr}};
  }
  return {{"min", std::ranges::min(scores)},
          {"mean", std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size())},
          {"max", std::ranges::max(scores)}};
}

/// By chance, each rank would be as likely as any other.
void write_linkage(json& out, const linkage_rank& linkage) {
  const auto ranked = static_cast<double>(linkage.ranked);
  double reciprocal_ranks = 0;
  for (std::size_t rank = 1; rank <= linkage.ranked; ++rank) {
    reciprocal_ranks += 1.0 / static_cast<double>(rank);
  }
  out["rank"] = linkage.rank;
  out["ranked"] = linkage.ranked;
  out["scores"]["hit@5"] = linkage.rank <= hit_rank_max ? 1 : 0;
  out["scores"]["mrr"] = 1.0 / static_cast<double>(linkage.rank);
  out["yardsticks"]["hit@5"]["chance"] = std::min(hit_rank_max / ranked, 1.0);
  out["yardsticks"]["mrr"]["chance"] = reciprocal_ranks / ranked;
}

/// Most scores depend on length, so a written review is compared only with reviews within the word limits.
/// `settings` must outlive the result.
people::review_pool peer_reviews(const study_settings& settings) {
  return {"rivals, ", [&settings](const people::review& other) {
            return !settings.prompting.is_within_word_limits(other.text);
          }};
}

/// Nothing if there are no `others` to rank among.
task<std::optional<linkage_rank>> rank_among(simulation::context& ctx, std::vector<std::string> others,
                                             const review_row& row) {
  if (others.empty()) {
    co_return std::nullopt;
  }
  others.push_back(row.text);
  const auto scores = co_await ctx.score("bertscore", std::move(others), row.real.text);
  const auto rank = std::ranges::count_if(scores, [&](double score) { return score >= scores.back(); });
  co_return linkage_rank{static_cast<std::size_t>(rank), scores.size()};
}

}  // namespace

void to_json(json& out, const review_row& row) {
  out = {{"user", row.real.user},      {"method", people::method_names[row.method]},
         {"item", row.real.item},      {"text", row.text},
         {"reference", row.real.text}, {"cut_off", row.cut_off}};
  for (const auto& [metric, score, yardstick] : row.scores) {
    out["scores"][metric] = report::or_null(score);
    if (yardstick) {
      out["yardsticks"][metric] = spread_of(*yardstick);
    }
  }
  if (row.other_reviewers) {
    out["other_reviewers"] = *row.other_reviewers;
  }
  if (row.linkage) {
    write_linkage(out, *row.linkage);
  }
  if (!row.sentiments.empty()) {
    out["sentiment"] = row.sentiments.at(0);
    out["reference_sentiment"] = row.sentiments.at(1);
  }
}

void store_peer_reviews(const people::cohort& cohort, const study_settings& settings,
                        const simulation::input_sink& store) {
  const std::set sizes{settings.yardstick_reviews(), settings.prompting.max_other_reviews.value_or(0)};
  for (const auto& product : cohort.items) {
    if (settings.reads_peer_reviews() && !product.reviews.empty()) {
      store(other_reviewers_input(product.id), product.reviews.size() - 1);
    }
    for (const auto size : sizes) {
      store_sample(product, size, store, peer_reviews(settings));
    }
  }
}

task<review_row> assess(simulation::context& ctx, const study_settings& settings, const people::consumer& who,
                        people::method method, chat_reply written) {
  review_row row{who.held_out, method, std::move(written.text), written.end == ending::cut_off};
  row.other_reviewers = report::unless_null<std::size_t>(ctx.input(other_reviewers_input(row.real.item)));
  const auto& scoring = settings.prompting.scoring;
  const auto load_peers = [&](std::optional<std::size_t> count_max) {
    return load_other_reviews(ctx, who, who.held_out, count_max, peer_reviews(settings));
  };
  const auto others =
      settings.yardstick > 0 ? load_peers(settings.yardstick_reviews()) : std::vector<std::string>{};
  for (const auto& metric : scoring.metrics) {
    auto& entry = row.scores.emplace_back(metric_score{metric});
    if (!row.cut_off) {
      entry.score = (co_await score_by(ctx, scoring, metric, {row.text}, row.real.text)).front();
    }
    if (settings.yardstick > 0 && scoring.is_free(metric)) {
      entry.yardstick = co_await score_by(ctx, scoring, metric, others, row.real.text);
    }
  }
  if (settings.linkage && !row.cut_off) {
    row.linkage = co_await rank_among(ctx, load_peers(settings.prompting.max_other_reviews), row);
  }
  if (settings.sentiment && !row.cut_off) {
    row.sentiments = co_await ctx.sentiment({row.text, row.real.text});
  }
  co_return row;
}

void describe_assessment(const study_settings& settings, report::result_schema& schema) {
  schema.metrics = settings.prompting.scoring.metrics;
  if (settings.linkage) {
    schema.bootstrapped = {"hit@5", "mrr"};
    schema.binary = {"hit@5"};
    schema.metrics.insert(schema.metrics.end(), schema.bootstrapped.begin(), schema.bootstrapped.end());
  }
  if (settings.sentiment) {
    schema.labels = {"sentiment"};
  }
}

}  // namespace understudy::reviews
