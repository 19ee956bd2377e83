#include "simulation/scoring.hpp"

#include "core/language.hpp"
#include "metrics/cosine.hpp"
#include "metrics/registry.hpp"
#include "simulation/settings_table.hpp"

namespace understudy::simulation {

std::string usual_embedding_model(std::string_view language) {
  return language_code(language) == "en"
             ? "local/sentence-transformers/all-MiniLM-L6-v2"
             : "local/sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
}

std::vector<std::string> scoring_settings::setting_names() {
  return {"metrics", "bertscore_model", "bertscore_layer", "embedding_model", "sentiment_model"};
}

std::vector<std::string> scoring_settings::metric_names() {
  auto names = metrics::metric_names();
  names.insert(names.end(), {"bertscore", "cosine"});
  return names;
}

scoring_settings scoring_settings::parse(const settings_reader& table, std::string_view language) {
  scoring_settings chosen;
  chosen.metrics = table.choices("metrics", metric_names()).value_or(chosen.metrics);
  auto& models = chosen.models;
  models.bertscore = std::ranges::count(chosen.metrics, "bertscore") > 0;
  models.bertscore_model = table.text("bertscore_model").value_or("");
  models.bertscore_layer = table.integer("bertscore_layer", 0, 1000);
  models.sentiment_model = table.text("sentiment_model").value_or("");
  const auto embedding_model = table.text("embedding_model");
  if (std::ranges::count(chosen.metrics, "cosine") > 0) {
    models.embedding_model = embedding_model.value_or(usual_embedding_model(language));
  }
  return chosen;
}

void scoring_settings::write(json& table) const {
  table["metrics"] = metrics;
  write_texts(table, {{"bertscore_model", models.bertscore_model},
                      {"embedding_model", models.embedding_model},
                      {"sentiment_model", models.sentiment_model}});
  if (models.bertscore_layer) {
    table["bertscore_layer"] = *models.bertscore_layer;
  }
}

task<std::vector<double>> score_by(context& ctx, const scoring_settings& chosen, std::string metric,
                                   std::vector<std::string> texts, std::string reference) {
  if (metric != "cosine") {
    co_return co_await ctx.score(std::move(metric), std::move(texts), std::move(reference));
  }
  texts.push_back(std::move(reference));
  const auto vectors = co_await ctx.embed(chosen.models.embedding_model, std::move(texts));
  std::vector<double> scores(vectors.size() - 1);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] = metrics::cosine(vectors[i].values, vectors.back().values);
  }
  co_return scores;
}

}  // namespace understudy::simulation
