#include "models/encoders/architecture.hpp"

#include <map>

#include "core/error.hpp"
#include "core/json.hpp"
#include "models/encoders/model_json.hpp"

namespace understudy::encoders {
namespace {

constexpr std::int64_t extent_max = 1 << 22;

family read_family(const json& config, const std::filesystem::path& file) {
  static const std::map<std::string, family> families{{"bert", family::bert},
                                                      {"distilbert", family::distilbert},
                                                      {"roberta", family::roberta},
                                                      {"xlm-roberta", family::roberta}};
  const auto type = text_at(config, "model_type");
  if (!families.contains(type)) {
    refuse_unsupported(file, fmt::format("its model_type is \"{}\"", type));
  }
  for (const auto& [key, supported] : {std::pair{"hidden_act", "gelu"}, std::pair{"activation", "gelu"},
                                       std::pair{"position_embedding_type", "absolute"}}) {
    if (const auto value = text_at(config, key); !value.empty() && value != supported) {
      refuse_unsupported(file, fmt::format(R"(its {} is "{}", and we run only "{}")", key, value, supported));
    }
  }
  if (flag_at(config, "is_decoder")) {
    refuse_unsupported(file, "it is a decoder");
  }
  return families.at(type);
}

}  // namespace

architecture read_architecture(const std::filesystem::path& folder, std::optional<std::size_t> layer) {
  const auto file = folder / "config.json";
  const auto config = read_settings(file);
  const auto kind = read_family(config, file);
  const bool distilled = kind == family::distilbert;
  const auto extent = [&](std::string_view key) {
    const auto value = count_at(config, key).value_or(0);
    if (value == 0 || value > extent_max) {
      refuse_damaged(file, fmt::format("{} is missing or out of range", key));
    }
    return static_cast<std::size_t>(value);
  };
  const auto& epsilon = member(config, "layer_norm_eps");
  architecture shape{.kind = kind,
                     .layers = extent(distilled ? "n_layers" : "num_hidden_layers"),
                     .width = extent(distilled ? "dim" : "hidden_size"),
                     .inner_width = extent(distilled ? "hidden_dim" : "intermediate_size"),
                     .heads = extent(distilled ? "n_heads" : "num_attention_heads"),
                     .vocabulary_size = extent("vocab_size"),
                     .positions = extent("max_position_embeddings"),
                     .token_types = distilled ? 0 : extent("type_vocab_size"),
                     .epsilon = epsilon.is_number() && !distilled ? epsilon.get<float>() : 1e-12f};
  if (kind == family::roberta) {
    shape.padding =
        static_cast<std::uint32_t>(std::min(count_at(config, "pad_token_id").value_or(1), extent_max));
  }
  if (shape.width % shape.heads != 0 || shape.positions < shape.first_position() + 2) {
    refuse_damaged(file, "its sizes do not fit together");
  }
  if (layer > shape.layers) {
    throw input_error{"{} describes a model without a layer {}. Choose one from 0 to {}.", file.string(),
                      *layer, shape.layers};
  }
  shape.layers = layer.value_or(shape.layers);
  return shape;
}

}  // namespace understudy::encoders
