#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/progress.hpp"
#include "models/conversion.hpp"

namespace understudy::models {

/// The small files that a `converter` reads, where a model has them.
inline constexpr std::array model_description_files{"config.json",         "generation_config.json",
                                                    "tokenizer.json",      "tokenizer_config.json",
                                                    "chat_template.jinja", "model.safetensors.index.json"};

/// Converts a folder in Transformers' layout to a Q8_0 GGUF, with one row of weights in memory at a time. The
/// same files always give the same bytes. An unsupported model throws `input_error`.
class converter {
public:
  /// Reads and checks the `model_description_files`. The weights need not be there yet.
  explicit converter(std::filesystem::path folder);

  const std::vector<std::string>& weight_files() const { return weight_files_; }
  std::uint64_t output_bytes() const;

  /// Writes the file atomically, and returns its SHA-256.
  std::string write(const std::filesystem::path& gguf, const progress_sink& report) const;

private:
  std::filesystem::path folder_;
  network_plan plan_;
  std::vector<std::string> weight_files_;
  std::string head_;
};

}  // namespace understudy::models
