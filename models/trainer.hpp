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

/// As `find_trainer`, but installs the packages into the cache if needed. Throws `input_error`.
std::filesystem::path ensure_trainer(const progress_sink& report);

class training_failure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// One fine-tuning of a base model.
struct training_job {
  /// The job's own folder, for its data, log and checkpoints, and finally the adapter and the model.
  std::filesystem::path folder;
  /// A hub repository or a folder, in Transformers' layout.
  std::string base;
  tuning_request order;

  std::filesystem::path model_file() const { return folder / "model.gguf"; }
  /// The trainer's summary (trained.json), or null until the model is ready.
  json result() const;
  /// Trains from the last checkpoint, unless the model is ready, and returns `result`. Jobs with the same
  /// parent folder run one at a time. Blocks, and throws `training_failure`.
  json run(const progress_sink& report) const;
};

}  // namespace understudy::models
