#include "daemon/score.hpp"

#include "core/local_name.hpp"
#include "core/text.hpp"
#include "daemon/runs/evaluators.hpp"
#include "datasets/pairs.hpp"
#include "metrics/cosine.hpp"
#include "report/estimates.hpp"

namespace understudy::daemon {
namespace {

/// Enough to keep every evaluator busy.
constexpr std::size_t rows_at_once = 256;
constexpr std::size_t rows_per_job = 16;

struct file_stats {
  std::size_t rows = 0;
  std::size_t empty_texts = 0;
  std::size_t empty_references = 0;
  std::int64_t ascii_lead = 0;
};

file_stats scan_file(const datasets::data_file& file, const datasets::column_map& columns) {
  file_stats stats;
  datasets::read_pairs(file, columns, [&](const datasets::text_pair& pair) {
    ++stats.rows;
    stats.empty_texts += pair.text.empty() ? 1 : 0;
    stats.empty_references += pair.reference.empty() ? 1 : 0;
    stats.ascii_lead += ascii_byte_surplus(pair.reference);
  });
  return stats;
}

class row_scorer {
public:
  row_scorer(const actors::engine& engine, uid_t owner, simulation::scoring_settings scoring,
             evaluator_set evaluators)
      : engine_{engine}, owner_{owner}, scoring_{std::move(scoring)}, evaluators_{std::move(evaluators)} {}

  void add_scores(std::vector<json>& rows) const {
    for (const auto& metric : scoring_.metrics) {
      auto scores = metric == "cosine" ? cosines(rows) : evaluate(metric, rows, "text", "reference");
      for (std::size_t i = 0; i < rows.size(); ++i) {
        rows[i]["scores"][metric] = std::move(scores[i]);
      }
    }
  }

private:
  std::vector<json> evaluate(const std::string& evaluator, const std::vector<json>& rows, const char* text,
                             const char* reference) const {
    std::vector<actors::evaluation> jobs;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (i % rows_per_job == 0) {
        jobs.push_back({owner_, evaluators_.at(evaluator)});
      }
      jobs.back().texts.push_back(rows[i].at(text));
      if (reference != nullptr) {
        jobs.back().references.push_back(rows[i].at(reference));
      }
    }
    std::vector<json> results;
    for (auto& part : engine_.evaluate(jobs)) {
      std::ranges::move(part, std::back_inserter(results));
    }
    return results;
  }

  std::vector<json> cosines(const std::vector<json>& rows) const {
    const auto& model = scoring_.models.embedding_model;
    auto scores = evaluate(model, rows, "text", nullptr);
    std::ranges::transform(scores, evaluate(model, rows, "reference", nullptr), scores.begin(),
                           [](const json& text, const json& reference) {
                             return metrics::cosine(text.get<embedding>().values,
                                                    reference.get<embedding>().values);
                           });
    return scores;
  }

  const actors::engine& engine_;
  uid_t owner_;
  simulation::scoring_settings scoring_;
  evaluator_set evaluators_;
};

}  // namespace

json score_file(const actors::engine& engine, uid_t owner, const datasets::data_file& file,
                const json& request, const progress_sink& report,
                const std::function<void(const json&)>& take_row) {
  const settings_reader fields{request, ""};
  const settings_reader column_names{fields.raw("columns"), "columns", {"text", "reference"}};
  datasets::column_map columns;
  for (const auto& name : column_names.names()) {
    columns[name] = column_names.text(name).value_or("");
  }
  const auto stats = scan_file(file, columns);
  // English models are no use for another script. "mul" is the code for many languages.
  const auto language = fields.text("language").value_or(stats.ascii_lead >= 0 ? "en" : "mul");
  simulation::scoring_settings scoring;
  simulation::scoring_settings::table().read(fields, scoring);
  scoring.complete(language);
  if (!scoring.models.embedding_model.empty() && !scoring.is_free("cosine")) {
    fields.refuse("embedding_model", "must start with local/ here, since scoring a file has no budget.");
  }

  auto evaluators = evaluators_for(scoring.models, language, model_access::fetch, report);
  auto models = json::object();
  for (const auto& [name, evaluator] : evaluators) {
    if (!evaluator->description.empty()) {
      models[is_local_model(name) ? "cosine" : name] = evaluator->description;
    }
  }
  const row_scorer scorer{engine, owner, scoring, std::move(evaluators)};
  std::map<std::string, metrics::running_mean> means;
  std::vector<json> rows;
  std::size_t rows_done = 0;
  const auto score_rows = [&] {
    report({fmt::format("Scoring, after {} of {} rows", rows_done, stats.rows)});
    scorer.add_scores(rows);
    for (const auto& row : std::exchange(rows, {})) {
      for (const auto& metric : scoring.metrics) {
        means[metric].add(row.at("scores").at(metric));
      }
      take_row(row);
      ++rows_done;
    }
  };
  datasets::read_pairs(file, columns, [&](const datasets::text_pair& pair) {
    rows.push_back(
        {{"line", pair.line}, {"id", pair.id}, {"text", pair.text}, {"reference", pair.reference}});
    if (rows.size() == rows_at_once) {
      score_rows();
    }
  });
  score_rows();

  json summary;
  for (const auto& metric : scoring.metrics) {
    summary[metric] = report::estimate::of(means[metric].estimate());
  }
  return {{"summary", summary},
          {"models", models},
          {"empty_texts", stats.empty_texts},
          {"empty_references", stats.empty_references}};
}

}  // namespace understudy::daemon
