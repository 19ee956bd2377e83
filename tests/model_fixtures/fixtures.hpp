#pragma once

#include <gmock/gmock.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/json.hpp"
#include "models/servers.hpp"
#include "tests/support/files.hpp"

namespace understudy::models {

using file_contents = std::map<std::string, std::string>;

struct tiny_tensor {
  std::vector<std::uint64_t> shape;
  std::vector<float> values;
};

/// A model of one layer and two heads in Transformers' layout. Every weight is exact in all number types.
struct tiny_model {
  explicit tiny_model(const std::string& architecture = "llama");

  file_contents files(const std::string& number_type = "F32", std::size_t shards = 1) const;

  json config;
  json tokenizer;
  json tokenizer_config;
  std::map<std::string, tiny_tensor> tensors;
};

std::string safetensors_bytes(const json& header, std::string_view data);

/// A GGUF with no tensors, for a model trained on 1,024 tokens.
std::string bare_gguf(const std::string& chat_template);

/// Writes the files into `folder` within `scratch`, and returns its path.
std::filesystem::path write_files(const testing::scratch_folder& scratch, const std::string& folder,
                                  const file_contents& files);

/// Writes an executable shell script, and returns its path.
std::filesystem::path write_script(const testing::scratch_folder& scratch, const std::string& name,
                                   const std::string& body);

lease_result await_lease(model_servers& servers, const model_file& model);

inline void ignore_progress(const progress&) {}

/// What a test's progress sink throws to cancel the work.
struct abandoned {};

template <class Error = input_error>
auto fails_with(const std::string& text) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

}  // namespace understudy::models
