#include "core/files.hpp"

#include <cmath>

#include "models/encoders/known_models.hpp"
#include "tests/model_fixtures/tiny_encoder.hpp"
#include "tests/support/mistakes.hpp"

namespace understudy::encoders {
namespace {

using testing::refuses_with;

auto names(const std::string& model, std::size_t layer) {
  return ::testing::FieldsAre(model, layer);
}

TEST(encoder_names, follow_the_bert_score_package) {
  EXPECT_THAT(bertscore_model_for("en"), names("FacebookAI/roberta-large", 17));
  EXPECT_THAT(bertscore_model_for("en-SCI"), names("allenai/scibert_scivocab_uncased", 8));
  EXPECT_THAT(bertscore_model_for("zh_TW"), names("google-bert/bert-base-chinese", 8));
  EXPECT_THAT(bertscore_model_for("tr"), names("dbmdz/bert-base-turkish-cased", 10));
  EXPECT_THAT(bertscore_model_for("ja"), names("google-bert/bert-base-multilingual-cased", 9));
  EXPECT_THAT(bertscore_model("roberta-base"), names("FacebookAI/roberta-base", 10));
  EXPECT_THAT(bertscore_model("distilbert/distilroberta-base"), names("distilbert/distilroberta-base", 5));
  EXPECT_THAT(bertscore_model("/models/mine", 0), names("/models/mine", 0));
  EXPECT_THAT([] { bertscore_model("lab/mine"); }, refuses_with("Give the layer too"));
}

using encoder_folders = with_tiny_encoders;

TEST_F(encoder_folders, the_digest_follows_weights_tokeniser_and_layer_but_not_the_path) {
  const tiny_encoder model{"bert"};
  const auto digest = install(model.files(), 1).digest;
  auto changed = model;
  changed.small_files["README.md"] = "Ours.";
  EXPECT_EQ(install(changed.files(), 1).digest, digest);
  EXPECT_NE(install(model.files(), 2).digest, digest);
  changed.small_files["vocab.txt"] += "more\n";
  EXPECT_NE(install(changed.files(), 1).digest, digest);
  changed = model;
  changed.tensors["classifier.bias"].values[0] += 1;
  EXPECT_NE(install(changed.files(), 1).digest, digest);
}

TEST_F(encoder_folders, a_folder_is_cached_until_it_changes) {
  const auto folder = models::write_files(scratch, "own", tiny_encoder{"bert"}.files());
  EXPECT_FALSE(cached_encoder({folder}));
  const auto files = fetch_encoder({folder, 1}, models::ignore_progress);
  EXPECT_EQ(cached_encoder({folder, 1}).value().digest, files.digest);
  scratch.write("own/sentence_bert_config.json", "{}");
  EXPECT_FALSE(cached_encoder({folder, 1}));
}

TEST_F(encoder_folders, only_the_layers_used_need_be_there) {
  tiny_encoder model{"bert"};
  std::erase_if(model.tensors,
                [](const auto& tensor) { return tensor.first.starts_with("bert.encoder.layer.1"); });
  EXPECT_NO_THROW(bertscorer{install(model.files(), 1)});
  EXPECT_THAT([&] { bertscorer{install(model.files(), 2)}; }, refuses_with("encoder.layer.1.attention"));
  EXPECT_THAT([&] { install(model.files(), 3); }, refuses_with("Choose one from 0 to 2"));
}

TEST_F(encoder_folders, a_bad_name_is_refused) {
  EXPECT_THAT([] { cached_encoder({"mine"}); }, refuses_with("names no model"));
  EXPECT_THAT([] { cached_encoder({"../mine"}); }, refuses_with("names no model"));
  EXPECT_THAT([&] { fetch_encoder({scratch / "none"}, models::ignore_progress); }, refuses_with("no folder"));
}

TEST_F(encoder_folders, a_bad_model_is_refused_with_its_fault) {
  const std::map<std::string, std::function<void(tiny_encoder&)>> faults{
      {"model_type is \"mpnet\"", [](auto& m) { m.config["model_type"] = "mpnet"; }},
      {"hidden_act is \"relu\"", [](auto& m) { m.config["hidden_act"] = "relu"; }},
      {"hidden_size is missing", [](auto& m) { m.config["hidden_size"] = "wide"; }},
      {"do not fit together", [](auto& m) { m.config["num_attention_heads"] = 3; }},
      {"of shape 29 x 20", [](auto& m) { m.config["intermediate_size"] = 29; }},
      {"id2label", [](auto& m) { m.config["id2label"].erase("1"); }},
      {"not trained to classify", [](auto& m) { m.tensors.erase("classifier.out_proj.weight"); }},
      {"not finite", [](auto& m) { m.tensors["roberta.encoder.layer.0.output.dense.bias"].values[3] = NAN; }},
      {"a BertweetTokenizer", [](auto& m) { m.config["tokenizer_class"] = "BertweetTokenizer"; }},
      {"it has no vocab.txt", [](auto& m) { m.small_files.erase("merges.txt"); }},
      {"lacks the token \"xy\"", [](auto& m) { m.small_files["merges.txt"] = "x y"; }},
      {"vocab.json is damaged", [](auto& m) { m.small_files["vocab.json"].pop_back(); }},
      {"beyond the vocab_size", [](auto& m) { m.small_files["added_tokens.json"] = R"({"new": 270})"; }},
      {"not a SentencePiece model", [](auto& m) { m.small_files["sentencepiece.bpe.model"] = "text"; }},
      {"tokenizer_config.json is damaged", [](auto& m) { m.small_files["tokenizer_config.json"] = "{"; }},
  };
  for (const auto& [message, damage] : faults) {
    tiny_encoder model{"roberta"};
    damage(model);
    EXPECT_THAT([&] { classifier{install(model.files())}.classify(sample_texts()); }, refuses_with(message));
  }

  auto files = tiny_encoder{"bert"}.files();
  files["modules.json"] = R"([{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}])";
  EXPECT_THAT([&] { embedder{install(files)}; }, refuses_with("models.Dense"));
  files["model.safetensors"].pop_back();
  EXPECT_THAT([&] { bertscorer{install(files)}; }, refuses_with("model.safetensors is damaged"));
  files.erase("model.safetensors");
  EXPECT_THAT([&] { install(files); }, refuses_with("neither model.safetensors nor pytorch_model.bin"));
  files["pytorch_model.bin"] = read_file(testing::source_file("tests/models/torch_files/zip.bin"));
  EXPECT_THAT([&] { bertscorer{install(files)}; },
              refuses_with("pytorch_model.bin is damaged: config.json calls"));
}

}  // namespace
}  // namespace understudy::encoders
