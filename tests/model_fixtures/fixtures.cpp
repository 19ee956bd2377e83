#include "tests/model_fixtures/fixtures.hpp"

#include <bit>
#include <future>

#include "models/gguf.hpp"

namespace understudy::models {
namespace {

std::string raw_bytes(auto number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string stored_number(float value, const std::string& type) {
  if (type == "F16") {
    return raw_bytes(static_cast<_Float16>(value));
  }
  return raw_bytes(value).substr(type == "BF16" ? 2 : 0);
}

}  // namespace

tiny_model::tiny_model(const std::string& architecture)
    : config(
          *parse_json(R"({"hidden_size": 32, "intermediate_size": 40, "num_hidden_layers": 1, "vocab_size": 8,
        "num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 512, "tie_word_embeddings": true})")),
      tokenizer(*parse_json(
          R"({"normalizer": null, "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
        "added_tokens": [{"id": 4, "content": "<|end|>", "special": true}, {"id": 5, "content": "<tag>"}],
        "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2, "abb": 3}, "merges": ["a b", ["ab", "b"]]}})")),
      tokenizer_config({{"eos_token", "<|end|>"}, {"chat_template", "{{ messages[0].content }}"}}) {
  config["model_type"] = architecture;
  const auto add = [&](const std::string& name, const std::vector<std::uint64_t>& shape) {
    auto& tensor =
        tensors["model." + name] = {shape, std::vector<float>(shape[0] * (shape.size() == 2 ? shape[1] : 1))};
    // Each row starts with 127, so that its Q8_0 scale is 1, and then identifies the row and the tensor.
    for (std::size_t row = 0; row * shape.back() < tensor.values.size(); ++row) {
      tensor.values[row * shape.back()] = 127;
      tensor.values[row * shape.back() + 1] = -static_cast<float>(row);
      tensor.values[row * shape.back() + 2] = static_cast<float>(tensors.size());
    }
  };
  add("layers.0.self_attn.k_proj.weight", {16, 32});
  add("layers.0.self_attn.q_proj.weight", {32, 32});
  add("layers.0.self_attn.v_proj.weight", {16, 32});
  add("layers.0.self_attn.o_proj.weight", {32, 32});
  add("layers.0.mlp.gate_proj.weight", {40, 32});
  add("layers.0.mlp.up_proj.weight", {40, 32});
  add("layers.0.mlp.down_proj.weight", {32, 40});
  add("layers.0.input_layernorm.weight", {32});
  add("layers.0.post_attention_layernorm.weight", {32});
  add("embed_tokens.weight", {8, 32});
  add("norm.weight", {32});
  if (architecture == "qwen2") {
    add("layers.0.self_attn.q_proj.bias", {32});
    add("layers.0.self_attn.k_proj.bias", {16});
    add("layers.0.self_attn.v_proj.bias", {16});
  }
  if (architecture == "qwen3") {
    add("layers.0.self_attn.q_norm.weight", {16});
    add("layers.0.self_attn.k_norm.weight", {16});
  }
}

file_contents tiny_model::files(const std::string& number_type, std::size_t shards) const {
  std::map<std::string, std::pair<json, std::string>> weights;
  json index;
  for (const auto& [name, tensor] : tensors) {
    const auto file =
        shards == 1 ? "model.safetensors" : fmt::format("part{}.safetensors", index.size() % shards);
    index[name] = file;
    auto& [header, data] = weights[file];
    const auto start = data.size();
    for (const auto value : tensor.values) {
      data += stored_number(value, number_type);
    }
    header[name] = {{"dtype", number_type}, {"shape", tensor.shape}, {"data_offsets", {start, data.size()}}};
  }
  file_contents files{{"config.json", to_text(config)},
                      {"tokenizer.json", to_text(tokenizer)},
                      {"tokenizer_config.json", to_text(tokenizer_config)}};
  for (const auto& [file, parts] : weights) {
    files[file] = safetensors_bytes(parts.first, parts.second);
  }
  if (shards > 1) {
    files["model.safetensors.index.json"] = to_text({{"weight_map", index}});
  }
  return files;
}

std::string safetensors_bytes(const json& header, std::string_view data) {
  const auto text = to_text(header);
  return raw_bytes(std::uint64_t{text.size()}) + text + std::string{data};
}

std::string bare_gguf(const std::string& chat_template) {
  return encode_gguf_head({{"general.architecture", std::string{"llama"}},
                           {"llama.context_length", 1024U},
                           {"llama.embedding_length", 128U},
                           {"llama.attention.head_count", 2U},
                           {"tokenizer.chat_template", chat_template}},
                          {});
}

std::filesystem::path write_files(const testing::scratch_folder& scratch, const std::string& folder,
                                  const file_contents& files) {
  for (const auto& [name, bytes] : files) {
    scratch.write(std::filesystem::path{folder} / name, bytes);
  }
  return scratch / folder;
}

std::filesystem::path write_script(const testing::scratch_folder& scratch, const std::string& name,
                                   const std::string& body) {
  auto script = scratch.write(name, "#!/bin/sh\nPATH=/usr/bin:/bin\n" + body + '\n');
  permissions(script, std::filesystem::perms::owner_all);
  return script;
}

lease_result await_lease(model_servers& servers, const model_file& model) {
  const auto promise = std::make_shared<std::promise<lease_result>>();
  servers.lease(model, [promise](lease_result result) { promise->set_value(std::move(result)); });
  return promise->get_future().get();
}

}  // namespace understudy::models
