#include "models/encoders/tokenizer.hpp"

#include "core/text.hpp"
#include "tests/model_fixtures/tiny_encoder.hpp"

namespace understudy::encoders {
namespace {

class tokenizers : public with_tiny_encoders {
protected:
  token_list encode(const tiny_encoder& model, std::string_view text,
                    tokenizer_style style = tokenizer_style::bert_score) {
    const auto folder = install(model.files()).folder;
    const tokenizer loaded{folder, read_architecture(folder, {}), style};
    return loaded.encode(text, loaded.tokens_max());
  }

  const std::string sample = sample_texts()[0];
};

// The ids are from transformers 4.57.
TEST_F(tokenizers, equal_those_of_transformers) {
  EXPECT_EQ(encode(tiny_encoder{"bert"}, sample),
            (token_list{2, 5, 6, 48, 45, 7, 8, 8, 8, 8, 37, 12, 28, 54, 20, 10, 1, 9, 3}));
  EXPECT_EQ(
      encode(tiny_encoder{"roberta"}, trim(sample_texts()[1])),
      (token_list{0, 263, 225, 2, 262, 76, 265, 225, 1, 225, 63, 55, 41, 52, 65, 225, 87, 265, 87, 4, 2}));
  EXPECT_EQ(encode(tiny_encoder{"xlm-roberta"}, sample),
            (token_list{0, 4, 3, 18, 15, 6, 29, 4, 28, 7, 8, 9, 4, 3, 11, 3, 32, 15, 4, 10, 3, 2}));
}

TEST_F(tokenizers, only_bert_score_puts_a_space_first) {
  const tiny_encoder model{"roberta"};
  EXPECT_EQ(encode(model, "the"), encode(model, " the", tokenizer_style::standard));
  EXPECT_NE(encode(model, "the"), encode(model, "the", tokenizer_style::standard));
}

TEST_F(tokenizers, cut_a_huge_word_to_the_limit) {
  for (const auto* type : {"bert", "roberta", "xlm-roberta"}) {
    EXPECT_EQ(encode(tiny_encoder{type}, std::string(50'000, '.')).size(), 78) << type;
  }
}

TEST_F(tokenizers, read_a_lone_tokenizer_json_and_added_tokens) {
  tiny_encoder model{"roberta"};
  const auto expected = encode(model, sample);
  auto whole =
      *parse_json(R"({"normalizer": null, "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
      "added_tokens": [{"id": 269, "content": "<tag>", "rstrip": true}],
      "model": {"merges": ["h e", "Ġ t", "Ġt he", "i n", "in g", ". .", ["t", "h"]]}})");
  whole["model"]["vocab"] = *parse_json(model.small_files["vocab.json"]);
  model.small_files = {{"tokenizer.json", to_text(whole)}, {"added_tokens.json", R"({"<tag>s": 268})"}};
  EXPECT_EQ(encode(model, sample), expected);
  EXPECT_EQ(encode(model, "<tag> \n<tag>s", tokenizer_style::standard), (token_list{0, 269, 268, 2}));
}

}  // namespace
}  // namespace understudy::encoders
