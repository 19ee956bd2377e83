#pragma once

#include <string>
#include <vector>

#include "models/encoders/models.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::encoders {

/// A classifier of two layers and three labels in Transformers' layout, which takes 78 tokens. Its weights
/// are random, and the same on every platform, so the reference packages' results for it can be pinned.
struct tiny_encoder {
  /// "bert", "distilbert", "roberta" or "xlm-roberta".
  explicit tiny_encoder(const std::string& type);

  models::file_contents files() const;

  json config;
  std::map<std::string, models::tiny_tensor> tensors;
  /// The tokeniser's files, and any others that a test adds.
  models::file_contents small_files;
};

/// A fixture with its own model cache.
class with_tiny_encoders : public ::testing::Test {
protected:
  /// Writes the files to a new folder, and fetches that as an encoder.
  encoder_files install(const models::file_contents& files, std::optional<std::size_t> layer = std::nullopt) {
    return fetch_encoder({models::write_files(scratch, std::to_string(++installed), files), layer},
                         models::ignore_progress);
  }

  int installed = 0;
  testing::scratch_folder scratch;
  testing::scoped_variable cache{"UNDERSTUDY_CACHE", scratch / "cache"};
};

/// Three texts. The last is too long for a tiny encoder.
std::vector<std::string> sample_texts();

}  // namespace understudy::encoders
