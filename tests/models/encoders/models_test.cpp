#include <future>

#include "tests/model_fixtures/tiny_encoder.hpp"

// Expected values are from bert-score 0.3.13, transformers 4.57 and sentence-transformers 5.1.
namespace understudy::encoders {
namespace {

auto is_near(const std::vector<double>& expected) {
  return ::testing::Pointwise(::testing::DoubleNear(5e-6), expected);
}

std::vector<double> values_of(const bertscore& score) {
  return {score.precision, score.recall, score.f1};
}

std::vector<bertscore> score_against(const bertscorer& scorer, std::span<const std::string> texts,
                                     const std::string& reference) {
  return scorer.score_pairs(texts, std::vector(texts.size(), reference));
}

struct pinned_model {
  std::string type;
  /// For the second and third sample texts. BERTScore is against the first, at layer 1.
  std::array<std::vector<double>, 2> bertscores;
  std::array<std::vector<double>, 2> probabilities;
};

using encoder_models = with_tiny_encoders;

TEST_F(encoder_models, each_family_equals_the_reference_packages) {
  const std::vector<pinned_model> pinned{
      {"bert",
       {{{0.910343, 0.917611, 0.913963}, {0.872971, 0.895213, 0.883952}}},
       {{{0.109474, 0.269531, 0.620994}, {0.104574, 0.197887, 0.697539}}}},
      {"distilbert",
       {{{0.786813, 0.794400, 0.790588}, {0.774584, 0.824232, 0.798637}}},
       {{{0.347428, 0.003400, 0.649172}, {0.698457, 0.001630, 0.299913}}}},
      {"roberta",
       {{{0.955239, 0.945575, 0.950383}, {0.953321, 0.959729, 0.956514}}},
       {{{0.440987, 0.315729, 0.243284}, {0.449713, 0.274546, 0.275741}}}},
      {"xlm-roberta",
       {{{0.946903, 0.917308, 0.931870}, {0.881779, 0.901607, 0.891583}}},
       {{{0.453856, 0.261916, 0.284228}, {0.472486, 0.223707, 0.303807}}}}};
  const auto texts = sample_texts();
  for (const auto& [type, bertscores, probabilities] : pinned) {
    SCOPED_TRACE(type);
    const auto files = tiny_encoder{type}.files();
    const auto scores = score_against(bertscorer{install(files, 1)}, texts, texts[0]);
    const classifier sentiment{install(files)};
    const auto classes = sentiment.classify(texts);
    EXPECT_THAT(sentiment.labels(), ::testing::ElementsAre("negative", "neutral", "positive"));
    EXPECT_THAT(values_of(scores[0]), is_near({1, 1, 1}));
    for (std::size_t i = 0; i < 2; ++i) {
      EXPECT_THAT(values_of(scores[i + 1]), is_near(bertscores.at(i)));
      EXPECT_THAT(classes[i + 1], is_near(probabilities.at(i)));
    }
  }
}

TEST_F(encoder_models, embeddings_follow_the_sentence_transformers_files) {
  tiny_encoder model{"bert"};
  const auto mean = embedder{install(model.files())}.embed(sample_texts())[2];
  EXPECT_THAT(std::vector<double>(mean.begin(), mean.begin() + 3), is_near({0.930777, 1.499395, -0.867220}));

  model.small_files["modules.json"] = R"([{"type": "sentence_transformers.models.Transformer", "path": ""},
      {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"},
      {"type": "sentence_transformers.models.Normalize", "path": "2_Normalize"}])";
  model.small_files["1_Pooling/config.json"] =
      R"({"pooling_mode_cls_token": true, "pooling_mode_max_tokens": true,
      "pooling_mode_mean_tokens": true, "pooling_mode_mean_sqrt_len_tokens": true,
      "pooling_mode_weightedmean_tokens": true, "pooling_mode_lasttoken": true})";
  model.small_files["sentence_bert_config.json"] = R"({"max_seq_length": 9, "do_lower_case": true})";
  const embedder every_pooling{install(model.files())};
  const auto all = every_pooling.embed(sample_texts())[1];
  ASSERT_EQ(all.size(), 120);
  EXPECT_THAT((std::vector<double>{all[0], all[20], all[40], all[60], all[80], all[100]}),
              is_near({0.045610, 0.056507, 0.038301, 0.114902, 0.035781, 0.038989}));
}

TEST_F(encoder_models, a_text_without_tokens_scores_zero) {
  const bertscorer scorer{install(tiny_encoder{"bert"}.files(), 2)};
  const std::vector<std::string> empty{"", " \n\u3000", "\u200b", "\xff"};
  EXPECT_THAT(score_against(scorer, empty, "the string"), ::testing::Each(bertscore{}));
  EXPECT_THAT(score_against(scorer, sample_texts(), ""), ::testing::Each(bertscore{}));
  EXPECT_EQ(score_against(scorer, std::array<std::string, 1>{"[SEP]"}, "the string")[0].f1, 0);
  EXPECT_THAT(score_against(scorer, {}, "the string"), ::testing::IsEmpty());
}

TEST_F(encoder_models, results_do_not_depend_on_batch_cache_thread_or_mapping) {
  auto files = install(tiny_encoder{"roberta"}.files());
  std::vector<std::string> texts(150);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    texts[i] = sample_texts()[i % 3].substr(i % 7, i * 13 % 120);
  }
  const bertscorer uncached{files, 0};
  const embedder vectors{files};
  const classifier sentiment{files};
  std::vector<bertscore> alone;
  const auto embedded = vectors.embed(texts);
  const auto classes = sentiment.classify(texts);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const auto one = std::span{texts}.subspan(i, 1);
    alone.push_back(score_against(uncached, one, texts[5])[0]);
    EXPECT_EQ(vectors.embed(one)[0], embedded[i]);
    EXPECT_EQ(sentiment.classify(one)[0], classes[i]);
  }

  files.downloaded = true;
  const bertscorer shared{files, 100'000};
  auto other = std::async(std::launch::async, [&] { return score_against(shared, texts, texts[5]); });
  EXPECT_EQ(score_against(shared, texts, texts[5]), alone);
  EXPECT_EQ(other.get(), alone);
}

}  // namespace
}  // namespace understudy::encoders
