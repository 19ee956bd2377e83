#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/json_fwd.hpp"
#include "models/encoders/model_json.hpp"
#include "models/encoders/subwords.hpp"

namespace understudy::encoders {

std::vector<std::string> choose_vocabulary_files(const std::filesystem::path& model, const file_test& has);

/// A loaded tokeniser, independent of the format of its files.
struct tokenizer_parts {
  subword_splitter split;
  bool byte_level = false;
  std::vector<models::literal_token> literals;
  std::uint32_t opening = 0;
  std::uint32_t closing = 0;
};

/// `settings` is the folder's tokenizer_config.json. Throws `input_error` if an id could reach
/// `vocabulary_size`.
tokenizer_parts read_tokenizer_parts(const std::filesystem::path& folder, const json& settings,
                                     std::size_t vocabulary_size, bool as_python);

}  // namespace understudy::encoders
