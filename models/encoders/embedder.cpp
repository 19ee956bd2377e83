#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/json.hpp"
#include "core/text.hpp"
#include "models/encoders/encoder.hpp"
#include "models/encoders/models.hpp"
#include "models/encoders/unicode.hpp"

namespace understudy::encoders {
namespace {

using feature_values = std::span<const float>;

/// A way to reduce one feature's values over all of a text's tokens to one number.
struct pooling {
  std::string_view name;
  std::string_view flag;
  double (*pool)(feature_values);
};

double feature_sum(feature_values values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double position_weighted_mean(feature_values values) {
  double total = 0;
  double position = 0;
  for (const auto value : values) {
    total += ++position * value;
  }
  return total / (position * (position + 1) / 2);
}

constexpr pooling mean_pooling{"mean", "pooling_mode_mean_tokens", [](feature_values x) {
                                 return feature_sum(x) / static_cast<double>(x.size());
                               }};

/// In the order in which sentence-transformers concatenates them.
constexpr std::array poolings{
    pooling{"cls", "pooling_mode_cls_token", [](feature_values x) -> double { return x.front(); }},
    pooling{"max", "pooling_mode_max_tokens", [](feature_values x) -> double { return std::ranges::max(x); }},
    mean_pooling,
    pooling{"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens",
            [](feature_values x) { return feature_sum(x) / std::sqrt(x.size()); }},
    pooling{"weightedmean", "pooling_mode_weightedmean_tokens", position_weighted_mean},
    pooling{"lasttoken", "pooling_mode_lasttoken", [](feature_values x) -> double { return x.back(); }},
};

struct embedding_steps {
  std::vector<pooling> pools;
  bool normalises = false;
};

std::vector<pooling> read_poolings(const std::filesystem::path& file) {
  const auto settings = read_settings(file);
  std::vector<pooling> enabled;
  std::ranges::copy_if(poolings, std::back_inserter(enabled), [&](const pooling& each) {
    return flag_at(settings, each.flag) || text_at(settings, "pooling_mode") == each.name;
  });
  if (enabled.empty()) {
    refuse_damaged(file, "it is missing, or names no way of pooling");
  }
  return enabled;
}

/// A model without sentence-transformers' files gets mean pooling, as it does in that package.
embedding_steps read_embedding_steps(const std::filesystem::path& folder) {
  if (const auto file = folder / "config_sentence_transformers.json";
      !text_at(read_settings(file), "default_prompt_name").empty()) {
    refuse_unsupported(file, "it puts a prompt before each text");
  }
  const auto file = folder / "modules.json";
  embedding_steps steps{{mean_pooling}};
  for (const auto& module : read_settings(file)) {
    const auto type = text_at(module, "type");
    const auto path = text_at(module, "path");
    if (type.ends_with(".Pooling") && path.ends_with("_Pooling") && !contains(path, "/")) {
      steps.pools = read_poolings(folder / path / "config.json");
    } else if (type.ends_with(".Normalize")) {
      steps.normalises = true;
    } else if (!type.ends_with(".Transformer") || !path.empty()) {
      refuse_unsupported(file, fmt::format("we do not run its step {} in \"{}\"", type, path));
    }
  }
  return steps;
}

std::vector<float> sentence_vector(const embedding_steps& steps, const block& states) {
  std::vector<double> pooled;
  for (const auto& each : steps.pools) {
    for (std::size_t row = 0; row < states.rows; ++row) {
      pooled.push_back(each.pool({states.row(row), states.columns}));
    }
  }
  const auto length = std::sqrt(std::inner_product(pooled.begin(), pooled.end(), pooled.begin(), 0.0));
  const auto divisor = steps.normalises ? std::max(length, 1e-12) : 1;
  std::vector<float> vector(pooled.size());
  std::ranges::transform(pooled, vector.begin(), [&](double x) { return static_cast<float>(x / divisor); });
  return vector;
}

}  // namespace

struct embedder::parts {
  explicit parts(const encoder_files& files)
      : steps{read_embedding_steps(files.folder)}, model{files, tokenizer_style::standard} {
    const auto settings = read_settings(files.folder / "sentence_bert_config.json");
    lower_case = flag_at(settings, "do_lower_case");
    tokens_max =
        std::clamp<std::size_t>(count_at(settings, "max_seq_length").value_or(model.tokens.tokens_max()), 2,
                                model.layers.shape().tokens_max());
  }

  embedding_steps steps;
  encoder model;
  bool lower_case = false;
  std::size_t tokens_max = 0;
};

embedder::embedder(const encoder_files& files) : parts_{std::make_shared<const parts>(files)} {}

std::vector<std::vector<float>> embedder::embed(std::span<const std::string> texts) const {
  std::vector<token_list> tokens;
  for (const auto& text : texts) {
    const auto valid = valid_utf8(text);
    tokens.push_back(
        parts_->model.tokens.encode(strip(parts_->lower_case ? lower(valid) : valid), parts_->tokens_max));
  }
  std::vector<std::vector<float>> vectors(texts.size());
  parts_->model.layers.run(tokens, [&](std::size_t index, const block& states) {
    vectors[index] = sentence_vector(parts_->steps, states);
  });
  return vectors;
}

}  // namespace understudy::encoders
