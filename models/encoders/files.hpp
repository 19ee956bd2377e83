#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/progress.hpp"

namespace understudy::encoders {

inline constexpr std::string_view default_sentiment_model =
    "cardiffnlp/twitter-roberta-base-sentiment-latest";

struct encoder_name {
  /// A hub repository (`owner/name`, or an old short name such as `roberta-base`), or an absolute path.
  std::string model;
  /// For BERTScore: how many of the model's layers are used. Otherwise all are.
  std::optional<std::size_t> layer{};
};

/// An encoder whose files are on the disk, ready to load.
struct encoder_files {
  std::filesystem::path folder;
  std::optional<std::size_t> layer;
  /// SHA-256 of the weights, the tokeniser, the settings and the layer. Names and paths play no part.
  std::string digest;
  /// Whether the folder is in our cache, where files never change and so can be mapped into memory.
  bool downloaded = false;
};

/// Downloads and hashes as needed, and blocks meanwhile. Any number of threads and processes may call this.
/// The user's mistakes throw `input_error`; trouble with the network or the disk, `std::runtime_error`.
encoder_files fetch_encoder(const encoder_name& name, const progress_sink& report);

/// The model if it is ready. Uses no network and reads no weights.
std::optional<encoder_files> cached_encoder(const encoder_name& name);

}  // namespace understudy::encoders
