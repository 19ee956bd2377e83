#include "models/encoders/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "models/encoders/kernels.hpp"

namespace understudy::encoders {
namespace {

/// Texts are batched up to this many tokens: enough to fill the kernels, and few enough for the cache.
constexpr std::size_t group_tokens_max = 1024;
constexpr std::size_t queries_at_once = 64;

constexpr std::array bert_layer_names{
    "attention.self.query",       "attention.self.key", "attention.self.value", "attention.output.dense",
    "attention.output.LayerNorm", "intermediate.dense", "output.dense",         "output.LayerNorm"};
constexpr std::array distilbert_layer_names{"attention.q_lin",   "attention.k_lin",  "attention.v_lin",
                                            "attention.out_lin", "sa_layer_norm",    "ffn.lin1",
                                            "ffn.lin2",          "output_layer_norm"};

void apply_dense(const weight_and_bias& dense, const block& input, const block& output,
                 bool residual = false) {
  multiply(dense.weight, input, output, {dense.bias, residual});
}

bool is_finite(const block& values) {
  for (std::size_t row = 0; row < values.rows; ++row) {
    if (!std::all_of(values.row(row), values.row(row) + values.columns,
                     [](float x) { return std::isfinite(x); })) {
      return false;
    }
  }
  return true;
}

}  // namespace

struct network::workspace {
  workspace(const architecture& shape, std::size_t tokens)
      : states{shape.width, tokens},
        queries{shape.width, tokens},
        keys{shape.width, tokens},
        values{shape.width, tokens},
        inner{shape.inner_width, tokens},
        attention{tokens, queries_at_once},
        attended{shape.width / shape.heads, queries_at_once} {}

  matrix states, queries, keys, values, inner, attention, attended;
};

network::network(const architecture& shape, weights& source)
    : shape_{shape},
      file_{source.file()},
      words_{source.table("embeddings.word_embeddings", shape.vocabulary_size, shape.width)},
      positions_{source.table("embeddings.position_embeddings", shape.positions, shape.width)},
      embedding_norm_{source.norm("embeddings.LayerNorm", shape.width)} {
  if (shape.token_types > 0) {
    types_ = source.table("embeddings.token_type_embeddings", shape.token_types, shape.width);
  }
  for (std::size_t index = 0; index < shape.layers; ++index) {
    layers_.push_back(load_layer(source, index));
  }
}

network::layer network::load_layer(weights& source, std::size_t index) const {
  const bool distilled = shape_.kind == family::distilbert;
  const auto name = [&](std::size_t part) {
    return fmt::format("{}.layer.{}.{}", distilled ? "transformer" : "encoder", index,
                       (distilled ? distilbert_layer_names : bert_layer_names).at(part));
  };
  const auto width = shape_.width;
  return {.query = source.dense(name(0), width, width),
          .key = source.dense(name(1), width, width),
          .value = source.dense(name(2), width, width),
          .attention_output = source.dense(name(3), width, width),
          .attention_norm = source.norm(name(4), width),
          .feed_forward_in = source.dense(name(5), shape_.inner_width, width),
          .feed_forward_out = source.dense(name(6), width, shape_.inner_width),
          .final_norm = source.norm(name(7), width)};
}

void network::embed_tokens(const token_list& text, const block& states) const {
  auto next_position = shape_.first_position();
  for (std::size_t token = 0; token < text.size(); ++token) {
    const auto position = text[token] == shape_.padding ? text[token] : next_position++;
    for (std::size_t i = 0; i < shape_.width; ++i) {
      const auto type = types_.data ? types_.at(0, i) : 0.0f;
      states.row(i)[token] = words_.at(text[token], i) + type + positions_.at(position, i);
    }
  }
}

/// Replaces one text's queries by their attention outputs.
void network::attend(const workspace& space, std::size_t first_token, std::size_t tokens) const {
  const auto head_width = shape_.width / shape_.heads;
  const auto scale = 1 / std::sqrt(static_cast<float>(head_width));
  for (std::size_t head = 0; head < shape_.heads; ++head) {
    const auto part = [&](const matrix& whole) {
      return whole.all().slice_rows(head * head_width, head_width).slice_columns(first_token, tokens);
    };
    for (std::size_t first = 0; first < tokens; first += queries_at_once) {
      const auto count = std::min(queries_at_once, tokens - first);
      const auto queries = part(space.queries).slice_columns(first, count);
      const auto attention = space.attention.all().slice_rows(0, tokens).slice_columns(0, count);
      const auto attended = space.attended.all().slice_columns(0, count);
      multiply(part(space.keys).view().transposed(), queries, attention);
      apply_softmax(attention, scale);
      multiply(part(space.values).view(), attention, attended);
      // Copied, because writing the product in place would overwrite the next text's first columns.
      for (std::size_t row = 0; row < head_width; ++row) {
        std::copy_n(attended.row(row), count, queries.row(row));
      }
    }
  }
}

void network::run_layer(const layer& parameters, const workspace& space,
                        std::span<const token_list> texts) const {
  const auto& states = space.states.all();
  apply_dense(parameters.query, states, space.queries.all());
  apply_dense(parameters.key, states, space.keys.all());
  apply_dense(parameters.value, states, space.values.all());
  for (std::size_t first = 0; const auto& text : texts) {
    attend(space, first, text.size());
    first += text.size();
  }
  apply_dense(parameters.attention_output, space.queries.all(), states, /*residual=*/true);
  apply_layer_norm(states, parameters.attention_norm.weight, parameters.attention_norm.bias, shape_.epsilon);
  apply_dense(parameters.feed_forward_in, states, space.inner.all());
  apply_gelu(space.inner.all());
  apply_dense(parameters.feed_forward_out, space.inner.all(), states, /*residual=*/true);
  apply_layer_norm(states, parameters.final_norm.weight, parameters.final_norm.bias, shape_.epsilon);
}

void network::run_group(std::span<const token_list> texts, std::size_t tokens,
                        const state_sink& on_states) const {
  const workspace space{shape_, tokens};
  const auto& states = space.states.all();
  for (std::size_t first = 0; const auto& text : texts) {
    embed_tokens(text, states.slice_columns(first, text.size()));
    first += text.size();
  }
  apply_layer_norm(states, embedding_norm_.weight, embedding_norm_.bias, shape_.epsilon);
  for (const auto& each : layers_) {
    run_layer(each, space, texts);
  }
  if (!is_finite(states)) {
    refuse_damaged(file_, "its weights give values that are not finite numbers");
  }
  for (std::size_t i = 0, first = 0; i < texts.size(); first += texts[i++].size()) {
    on_states(i, states.slice_columns(first, texts[i].size()));
  }
}

void network::run(std::span<const token_list> texts, const state_sink& on_states) const {
  for (std::size_t start = 0; start < texts.size();) {
    auto tokens = texts[start].size();
    auto end = start + 1;
    for (; end < texts.size() && tokens + texts[end].size() <= group_tokens_max; ++end) {
      tokens += texts[end].size();
    }
    run_group(texts.subspan(start, end - start), tokens,
              [&](std::size_t index, const block& states) { on_states(start + index, states); });
    start = end;
  }
}

}  // namespace understudy::encoders
