#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"
#include "models/gguf.hpp"

// Shared by the parts of the converter from Transformers' layout to GGUF.
namespace understudy::models {

/// Throws the `input_error` for a model that we do not convert.
[[noreturn]] void refuse_conversion(const std::filesystem::path& file, std::string_view why);

json read_model_json(const std::filesystem::path& file);

struct planned_tensor {
  gguf_tensor target;
  /// Its name in the safetensors files.
  std::string source;
  /// If not 0, each head of this many rows has its two halves interleaved: Transformers rotates element
  /// `i` of a head with `i + size / 2`, and llama.cpp's Llama rotates neighbours.
  std::uint64_t interleaved_head_size = 0;
  /// The values of a tensor that is computed from the configuration, and so has no `source`.
  std::vector<float> computed;
};

struct network_plan {
  gguf_metadata metadata;
  std::vector<planned_tensor> tensors;
  std::uint32_t vocabulary_size = 0;
};

/// Plans the conversion from the folder's config.json alone.
network_plan plan_network(const std::filesystem::path& folder);

gguf_metadata describe_tokenizer(const std::filesystem::path& folder, std::uint32_t vocabulary_size);

}  // namespace understudy::models
