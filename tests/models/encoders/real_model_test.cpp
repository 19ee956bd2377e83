#include "core/text.hpp"
#include "models/encoders/known_models.hpp"
#include "tests/model_fixtures/tiny_encoder.hpp"

// These use the user's own cache, so only the first run downloads.
namespace understudy::encoders {
namespace {

std::vector<std::string> guitar_texts() {
  return {"These strings sound bright and stay in tune.", "The café's amp hums </s> 猫 loudly.", "",
          join(std::vector<std::string>(300, "very good strings"), " ")};
}

TEST(real_model, roberta_base_scores_as_bert_score_does) {
  const auto name = bertscore_model("roberta-base");
  const auto files = fetch_encoder(name, models::ignore_progress);
  EXPECT_EQ(cached_encoder(name).value().digest, files.digest);
  std::vector<double> values;
  const std::vector<std::string> references(guitar_texts().size(),
                                            "Bright tone, and they hold their tuning well.");
  for (const auto& score : bertscorer{files}.score_pairs(guitar_texts(), references)) {
    values.insert(values.end(), {score.precision, score.recall, score.f1});
  }
  const std::vector<double> expected{0.884301, 0.883349, 0.883825, 0.819962, 0.845592, 0.832580,
                                     0,        0,        0,        0.484632, 0.795704, 0.602379};
  EXPECT_THAT(values, ::testing::Pointwise(::testing::DoubleNear(1e-5), expected));
}

TEST(real_model, minilm_embeds_as_sentence_transformers_does) {
  const embedder model{fetch_encoder({"sentence-transformers/all-MiniLM-L6-v2"}, models::ignore_progress)};
  std::vector<double> values;
  for (const auto& vector : model.embed(guitar_texts())) {
    ASSERT_EQ(vector.size(), 384);
    values.insert(values.end(), {vector[0], vector[1]});
  }
  const std::vector<double> expected{0.013843,  -0.037514, 0.010561,  0.002361,
                                     -0.118838, 0.048299,  -0.055036, -0.016636};
  EXPECT_THAT(values, ::testing::Pointwise(::testing::DoubleNear(1e-5), expected));
}

}  // namespace
}  // namespace understudy::encoders
