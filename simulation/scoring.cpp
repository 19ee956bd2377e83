#include "simulation/scoring.hpp"

#include "core/language.hpp"
#include "metrics/cosine.hpp"
#include "metrics/registry.hpp"

namespace understudy::simulation {

std::string default_embedding_model(std::string_view language) {
  return language_code(language) == "en"
             ? "local/sentence-transformers/all-MiniLM-L6-v2"
             : "local/sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
}

std::vector<std::string> scoring_settings::metric_names() {
  auto names = metrics::metric_names();
  names.insert(names.end(), {"bertscore", "cosine"});
  return names;
}

const settings_table<scoring_settings>& scoring_settings::table() {
  using namespace setting;
  static const settings_table<scoring_settings> rows{
      choices("metrics", &scoring_settings::metrics, metric_names(),
              "The text metrics; the first leads the report."),
      settings_table<model_needs>{
          text("bertscore_model", &model_needs::bertscore_model,
               "The hub repository or folder for BERTScore.")
              .kind(setting_kind::encoder_model)
              .default_text("by language"),
          embedding_model_setting(&model_needs::embedding_model, "The model that embeds texts for cosine."),
          text("sentiment_model", &model_needs::sentiment_model,
               "The hub repository or folder that labels sentiment.")
              .kind(setting_kind::encoder_model)
              .default_text("an English one"),
          integer("bertscore_layer", &model_needs::bertscore_layer, 0, 1000,
                  "The layer that BERTScore compares.")
              .default_text("by model")}
          .top_level()
          .within(&scoring_settings::models)};
  return rows;
}

void scoring_settings::complete(std::string_view language) {
  models.bertscore = std::ranges::count(metrics, "bertscore") > 0;
  if (std::ranges::count(metrics, "cosine") == 0) {
    models.embedding_model.clear();
  } else if (models.embedding_model.empty()) {
    models.embedding_model = default_embedding_model(language);
  }
}

task<std::vector<double>> score_by(context& ctx, const scoring_settings& settings, std::string metric,
                                   std::vector<std::string> texts, std::string reference) {
  if (metric != "cosine") {
    co_return co_await ctx.score(std::move(metric), std::move(texts), std::move(reference));
  }
  texts.push_back(std::move(reference));
  const auto vectors = co_await ctx.embed(settings.models.embedding_model, std::move(texts));
  std::vector<double> scores(vectors.size() - 1);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] = metrics::cosine(vectors[i].values, vectors.back().values);
  }
  co_return scores;
}

}  // namespace understudy::simulation
