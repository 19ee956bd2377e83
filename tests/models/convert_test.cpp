#include "models/convert.hpp"

#include <cmath>

#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "models/safetensors.hpp"
#include "tests/model_fixtures/fixtures.hpp"

namespace understudy::models {
namespace {

std::string converted_bytes(const file_contents& files) {
  const testing::scratch_folder scratch;
  const converter conversion{write_files(scratch, "model", files)};
  const auto digest = conversion.write(scratch / "out.gguf", ignore_progress);
  auto bytes = read_file(scratch / "out.gguf");
  EXPECT_EQ(digest, sha256{}.add(bytes).finish());
  EXPECT_EQ(bytes.size(), conversion.output_bytes());
  return bytes;
}

/// The Q8_0 blocks of these rows of the tiny model's keys.
std::string key_blocks(std::initializer_list<int> rows) {
  std::string blocks;
  for (const auto row : rows) {
    blocks += std::string{'\x00', '\x3c', 127, static_cast<char>(-row), 1} + std::string(29, '\0');
  }
  return blocks;
}

TEST(conversion, gives_the_same_file_from_every_number_type_and_from_shards) {
  const tiny_model model;
  const auto expected = converted_bytes(model.files());
  EXPECT_TRUE(converted_bytes(model.files("F16")) == expected);
  EXPECT_TRUE(converted_bytes(model.files("BF16", 3)) == expected);
}

TEST(conversion, interleaves_the_halves_of_a_head_for_llama_only) {
  EXPECT_TRUE(contains(converted_bytes(tiny_model{}.files()),
                       key_blocks({0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15})));
  for (const auto* architecture : {"qwen2", "qwen3"}) {
    EXPECT_TRUE(
        contains(converted_bytes(tiny_model{architecture}.files()), key_blocks({0, 1, 2, 3, 4, 5, 6, 7, 8})));
  }
}

TEST(conversion, quantises_to_the_nearest_step) {
  std::vector<float> values{-254, 2.9F, 3.1F, -0.9F};
  values.resize(64);
  EXPECT_EQ(encode_gguf_row({"matrix", {1, 64}}, values),
            (std::string{'\x00', '\x40', '\x81', 1, 2} + std::string(29 + 34, '\0')));
}

TEST(conversion, scales_slow_rotations_as_llama_3_does) {
  const testing::scratch_folder scratch;
  tiny_model model;
  model.config["rope_theta"] = 500'000;
  model.config["rope_scaling"] = *parse_json(R"({"rope_type": "llama3", "factor": 8, "low_freq_factor": 1,
                                                 "high_freq_factor": 4, "original_max_position_embeddings": 8192})");
  const auto plan = plan_network(write_files(scratch, "model", model.files()));
  EXPECT_THAT(
      plan.tensors.front().computed,
      ::testing::Pointwise(::testing::FloatNear(1e-3F), {1.F, 1.F, 1.F, 1.F, 2.6945F, 8.F, 8.F, 8.F}));
}

TEST(conversion, describes_the_tokenizer) {
  const testing::scratch_folder scratch;
  auto files = tiny_model{}.files();
  files["generation_config.json"] = R"({"bos_token_id": 0, "eos_token_id": [5, 4]})";
  files["chat_template.jinja"] = "newer";
  const auto list = describe_tokenizer(write_files(scratch, "model", files), 7);
  std::map<std::string, gguf_value> metadata{list.begin(), list.end()};
  using texts = std::vector<std::string>;
  EXPECT_EQ(std::get<texts>(metadata["tokenizer.ggml.tokens"]),
            (texts{"a", "b", "ab", "abb", "<|end|>", "<tag>", "[PAD6]"}));
  EXPECT_EQ(metadata["tokenizer.ggml.token_type"], (gguf_value{std::vector{1, 1, 1, 1, 3, 4, 5}}));
  EXPECT_EQ(std::get<texts>(metadata["tokenizer.ggml.merges"]), (texts{"a b", "ab b"}));
  EXPECT_EQ(std::get<std::string>(metadata["tokenizer.ggml.pre"]), "gpt-2");
  EXPECT_EQ(std::get<std::string>(metadata["tokenizer.chat_template"]), "newer");
  EXPECT_EQ(metadata["tokenizer.ggml.bos_token_id"], gguf_value{0U});
  EXPECT_EQ(metadata["tokenizer.ggml.eos_token_id"], gguf_value{4U});
  EXPECT_EQ(metadata["tokenizer.ggml.eot_token_id"], gguf_value{5U});
}

TEST(conversion, refuses_what_it_would_get_wrong) {
  const std::map<std::string, void (*)(tiny_model&)> faults{
      {"model_type is \"gemma\"", [](tiny_model& m) { m.config["model_type"] = "gemma"; }},
      {"already quantised", [](tiny_model& m) { m.config["quantization_config"]["bits"] = 4; }},
      {"scales positions by \"yarn\"", [](tiny_model& m) { m.config["rope_scaling"]["type"] = "yarn"; }},
      {"num_attention_heads is not", [](tiny_model& m) { m.config["num_attention_heads"] = 0; }},
      {"lm_head.weight of shape 8 x 32", [](tiny_model& m) { m.config["tie_word_embeddings"] = false; }},
      {"gate_proj.weight of shape 64 x 32", [](tiny_model& m) { m.config["intermediate_size"] = 64; }},
      {"token 5 is beyond", [](tiny_model& m) { m.config["vocab_size"] = 5; }},
      {"unknown tensor, extra", [](tiny_model& m) { m.tensors["extra"] = {{1}, {0}}; }},
      {"not a finite number", [](tiny_model& m) { m.tensors["model.norm.weight"].values[3] = NAN; }},
      {"not a byte-level BPE", [](tiny_model& m) { m.tokenizer["pre_tokenizer"]["type"] = "Metaspace"; }},
      {"'merges' not found", [](tiny_model& m) { m.tokenizer["model"].erase("merges"); }},
      {"no chat template", [](tiny_model& m) { m.tokenizer_config.erase("chat_template"); }},
      {"no eos_token", [](tiny_model& m) { m.tokenizer_config.erase("eos_token"); }},
  };
  for (const auto& [message, damage] : faults) {
    tiny_model model;
    damage(model);
    EXPECT_THAT([&] { converted_bytes(model.files()); }, fails_with(message));
  }
}

TEST(conversion, reads_no_shard_outside_the_folder) {
  auto files = tiny_model{}.files();
  files["model.safetensors.index.json"] = R"({"weight_map": {"a": "../a.safetensors"}})";
  EXPECT_THAT([&] { converted_bytes(files); }, fails_with("not a safetensors file beside it"));
}

TEST(safetensors, refuses_a_header_that_does_not_fit_the_file) {
  const testing::scratch_folder scratch;
  const auto file = [](std::string_view type, std::string_view shape, std::string_view offsets) {
    const auto header =
        fmt::format(R"({{"t": {{"dtype": "{}", "shape": {}, "data_offsets": {}}}}})", type, shape, offsets);
    return safetensors_bytes(*parse_json(header), "12345678");
  };
  const file_contents faults{
      {"", "no safetensors header"},
      {"version https://git-lfs", "no safetensors header"},
      {file("F32", "[2]", "[0, 8]").substr(0, 20), "not a JSON object"},
      {file("F32", "[3]", "[0, 12]"), "outside the file"},
      {file("F32", "[1]", "[8, 4]"), "outside the file"},
      {file("F32", "[3]", "[0, 8]"), "does not fit its shape"},
      {file("F32", "[-2]", "[0, 8]"), "does not fit its shape"},
      {file("F32", "[4611686018427387906]", "[0, 8]"), "does not fit its shape"},
      {file("I8", "[8]", "[0, 8]"), "type \"I8\""},
  };
  for (const auto& [bytes, message] : faults) {
    EXPECT_THAT([&] { open_safetensors(scratch.write("t", bytes)); }, fails_with(message));
  }
}

TEST(gguf, reads_its_facts_and_refuses_cut_metadata) {
  const testing::scratch_folder scratch;
  const auto bytes = converted_bytes(tiny_model{"qwen3"}.files());
  const auto facts = read_gguf_facts(scratch.write("whole", bytes));
  EXPECT_EQ(facts.architecture, "qwen3");
  EXPECT_EQ(facts.context_tokens, 512);
  EXPECT_EQ(facts.chat_template, "{{ messages[0].content }}");
  for (std::size_t size = 0; size < bytes.find("eos_token_id"); size += 37) {
    EXPECT_THAT([&] { read_gguf_facts(scratch.write("cut", bytes.substr(0, size))); },
                fails_with("not a GGUF"));
  }
}

}  // namespace
}  // namespace understudy::models
