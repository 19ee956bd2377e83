#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "core/json_fwd.hpp"
#include "core/progress.hpp"
#include "core/tuning.hpp"

// Fine-tuning of open models, by a shipped script that the daemon supervises.
namespace understudy::models {

/// The Python that has the trainer's packages: `$UNDERSTUDY_TRAINER_PYTHON`, or else the one that we
/// installed.
std::optional<std::filesystem::path> find_trainer();

/// Installs the packages into the cache if need be. Throws `input_error`.
std::filesystem::path ensure_trainer(const progress_sink& report);

class training_failure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct training_job {
  /// Its own. It keeps the data, the log, checkpoints, and at the end the adapter and the model.
  std::filesystem::path folder;
  /// A hub repository or a folder, in Transformers' layout.
  std::string base;
  tuning_order order;

  std::filesystem::path model_file() const { return folder / "model.gguf"; }
  /// What the trainer said of its work, or null unless the model is ready.
  json result() const;
  /// Waits until no other job beside it trains, and then goes on from the last checkpoint, unless the model
  /// is ready. It blocks, and throws `training_failure`.
  json carry_out(const progress_sink& report) const;
};

}  // namespace understudy::models
