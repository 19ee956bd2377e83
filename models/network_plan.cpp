#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/json.hpp"
#include "models/conversion.hpp"

namespace understudy::models {
namespace {

constexpr std::uint32_t extent_max = 1 << 24;
constexpr std::uint32_t layers_max = 1024;

class model_config {
public:
  explicit model_config(const std::filesystem::path& folder)
      : file_{folder / "config.json"}, values_(read_model_json(file_)) {}

  void require(bool condition, std::string_view reason) const {
    if (!condition) {
      refuse_conversion(file_, reason);
    }
  }

  const json& operator[](std::string_view name) const { return member(values_, name); }

  /// RoPE settings are at the top level or in one of two objects, depending on the version of Transformers.
  const json& rope(std::string_view name) const {
    for (const auto* group : {"rope_parameters", "rope_scaling"}) {
      if (const auto& value = member((*this)[group], name); !value.is_null()) {
        return value;
      }
    }
    return (*this)[name];
  }

  std::uint32_t count(std::string_view name, std::uint32_t fallback = 0,
                      std::uint32_t limit = extent_max) const {
    const auto value = (*this)[name].is_null() ? fallback : count_at(values_, name).value_or(0);
    require(value > 0 && std::cmp_less_equal(value, limit),
            fmt::format("{} is not a whole number from 1 to {}", name, limit));
    return static_cast<std::uint32_t>(value);
  }

  double positive(std::string_view name, double fallback = 0) const {
    const auto& value = rope(name);
    const auto number = value.is_number() ? value.get<double>() : fallback;
    require(number > 0 && (value.is_number() || value.is_null()),
            fmt::format("{} is not a positive number", name));
    return number;
  }

private:
  std::filesystem::path file_;
  json values_;
};

std::string supported_architecture(const model_config& config) {
  const auto& type = config["model_type"];
  config.require(type == "llama" || type == "qwen2" || type == "qwen3",
                 fmt::format("its model_type is {}, and we convert llama, qwen2 and qwen3", to_text(type)));
  config.require(config["quantization_config"].is_null(), "its weights are already quantised");
  config.require(config["hidden_act"].is_null() || config["hidden_act"] == "silu",
                 "its hidden_act is not silu");
  for (const auto* name : {"attention_bias", "mlp_bias", "use_sliding_window", "rope_interleaved"}) {
    config.require(config[name] != true, fmt::format("it sets {}", name));
  }
  return type.get<std::string>();
}

struct network_sizes {
  explicit network_sizes(const model_config& config)
      : width{config.count("hidden_size")},
        inner{config.count("intermediate_size")},
        layers{config.count("num_hidden_layers", 0, layers_max)},
        heads{config.count("num_attention_heads")},
        key_heads{config.count("num_key_value_heads", heads)},
        head{config.count("head_dim", width / heads)} {
    config.require(head % 2 == 0 && heads % key_heads == 0, "its attention heads do not divide evenly");
  }

  std::uint32_t width;
  std::uint32_t inner;
  std::uint32_t layers;
  std::uint32_t heads;
  std::uint32_t key_heads;
  std::uint32_t head;
};

double rope_base(const model_config& config) {
  return config.positive("rope_theta", 10'000);
}

/// Llama 3's divisor for each RoPE frequency: 1 for high frequencies, `factor` for low ones, and a blend
/// between.
std::vector<float> llama3_rope_divisors(const model_config& config, std::uint32_t head) {
  const auto factor = config.positive("factor");
  const auto low = config.positive("low_freq_factor");
  const auto high = config.positive("high_freq_factor");
  const auto context = config.positive("original_max_position_embeddings");
  config.require(low <= high, "its low_freq_factor is above its high_freq_factor");
  std::vector<float> divisors;
  for (std::uint32_t i = 0; i < head; i += 2) {
    const auto wavelength = 2 * std::numbers::pi * std::pow(rope_base(config), static_cast<double>(i) / head);
    const auto blend = std::clamp((context / wavelength - low) / (high - low), 0.0, 1.0);
    divisors.push_back(static_cast<float>(1 / ((1 - blend) / factor + blend)));
  }
  return divisors;
}

void plan_rope_scaling(const model_config& config, const std::string& architecture, std::uint32_t head,
                       network_plan& plan) {
  const auto& type = config.rope("rope_type").is_null() ? config.rope("type") : config.rope("rope_type");
  if (type == "llama3" && architecture == "llama") {
    plan.tensors.push_back(
        {.target = {"rope_freqs.weight", {head / 2}}, .computed = llama3_rope_divisors(config, head)});
  } else {
    config.require(type.is_null() || type == "default", "it scales positions by " + to_text(type));
  }
}

void plan_layer(const std::string& architecture, const network_sizes& size, std::uint32_t layer,
                network_plan& plan) {
  const auto add = [&](std::string_view source, std::string_view target, std::vector<std::uint64_t> shape,
                       std::uint64_t interleaved = 0) {
    plan.tensors.push_back({{fmt::format("blk.{}.{}", layer, target), std::move(shape)},
                            fmt::format("model.layers.{}.{}", layer, source),
                            interleaved});
  };
  const auto queries = std::uint64_t{size.heads} * size.head;
  const auto keys = std::uint64_t{size.key_heads} * size.head;
  const auto interleaved = architecture == "llama" ? size.head : 0;
  add("input_layernorm.weight", "attn_norm.weight", {size.width});
  add("self_attn.q_proj.weight", "attn_q.weight", {queries, size.width}, interleaved);
  add("self_attn.k_proj.weight", "attn_k.weight", {keys, size.width}, interleaved);
  add("self_attn.v_proj.weight", "attn_v.weight", {keys, size.width});
  add("self_attn.o_proj.weight", "attn_output.weight", {size.width, queries});
  add("post_attention_layernorm.weight", "ffn_norm.weight", {size.width});
  add("mlp.gate_proj.weight", "ffn_gate.weight", {size.inner, size.width});
  add("mlp.up_proj.weight", "ffn_up.weight", {size.inner, size.width});
  add("mlp.down_proj.weight", "ffn_down.weight", {size.width, size.inner});
  if (architecture == "qwen2") {
    add("self_attn.q_proj.bias", "attn_q.bias", {queries});
    add("self_attn.k_proj.bias", "attn_k.bias", {keys});
    add("self_attn.v_proj.bias", "attn_v.bias", {keys});
  }
  if (architecture == "qwen3") {
    add("self_attn.q_norm.weight", "attn_q_norm.weight", {size.head});
    add("self_attn.k_norm.weight", "attn_k_norm.weight", {size.head});
  }
}

}  // namespace

network_plan plan_network(const std::filesystem::path& folder) {
  constexpr std::uint32_t mostly_q8_0 = 7;
  const model_config config{folder};
  const auto name = supported_architecture(config);
  const network_sizes size{config};

  network_plan plan{.vocabulary_size = config.count("vocab_size")};
  plan.metadata = {
      {"general.architecture", name},
      {"general.file_type", mostly_q8_0},
      {"general.quantization_version", 2U},
      {name + ".context_length", config.count("max_position_embeddings")},
      {name + ".embedding_length", size.width},
      {name + ".feed_forward_length", size.inner},
      {name + ".block_count", size.layers},
      {name + ".attention.head_count", size.heads},
      {name + ".attention.head_count_kv", size.key_heads},
      {name + ".attention.key_length", size.head},
      {name + ".attention.value_length", size.head},
      {name + ".attention.layer_norm_rms_epsilon", static_cast<float>(config.positive("rms_norm_eps", 1e-6))},
      {name + ".rope.dimension_count", size.head},
      {name + ".rope.freq_base", static_cast<float>(rope_base(config))},
  };
  plan_rope_scaling(config, name, size.head, plan);
  plan.tensors.push_back(
      {{"token_embd.weight", {plan.vocabulary_size, size.width}}, "model.embed_tokens.weight"});
  for (std::uint32_t layer = 0; layer < size.layers; ++layer) {
    plan_layer(name, size, layer, plan);
  }
  plan.tensors.push_back({{"output_norm.weight", {size.width}}, "model.norm.weight"});
  if (config["tie_word_embeddings"] != true) {
    plan.tensors.push_back({{"output.weight", {plan.vocabulary_size, size.width}}, "lm_head.weight"});
  }
  return plan;
}

}  // namespace understudy::models
