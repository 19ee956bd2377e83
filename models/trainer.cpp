#include "models/trainer.hpp"

#include <spdlog/spdlog.h>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/convert.hpp"
#include "models/resources.hpp"
#include "models/step.hpp"

namespace understudy::models {
namespace {

constexpr std::chrono::hours pip_time_max{3};
constexpr std::chrono::days training_time_max{30};

std::string_view trainer_requirements() {
  return resources().at("trainer/requirements.txt");
}

std::filesystem::path trainer_folder() {
  return cache_folder() / ("trainer-" + sha256{}.add(trainer_requirements()).finish().substr(0, 8));
}

void install_trainer(const progress_sink& report) {
  const auto folder = trainer_folder();
  const auto log = folder / "install.log";
  const auto python = find_program("python3");
  const auto step = [&](const std::string& name, std::vector<std::string> command) {
    return run_step(name, {.command = std::move(command), .inherits = is_inheritable, .output_file = log},
                    pip_time_max, report);
  };
  write_file(folder / "requirements.txt", trainer_requirements());
  std::vector<std::string> pip{
      folder / "venv/bin/python", "-m", "pip", "install", "--no-compile", "--requirement",
      folder / "requirements.txt"};
  if (find_program("nvidia-smi")) {
    pip.emplace_back("bitsandbytes");
  }
  if (!python || !step("Making a Python environment", {*python, "-m", "venv", "--clear", folder / "venv"}) ||
      !step("Installing the trainer, which takes several GB", pip)) {
    throw input_error{
        "Cannot install the trainer, which needs python3 with venv and pip. Install those, or name a Python "
        "that has trl and peft in UNDERSTUDY_TRAINER_PYTHON.\n{}",
        log_tail(log)};
  }
  write_file(folder / "installed", "");
}

/// Whether the trainer inherits the variable. The hub's token is the only secret that it needs.
bool is_trainer_variable(const std::string& variable) {
  return is_inheritable(variable) || variable == "HF_TOKEN";
}

void run_trainer(const training_job& job, const progress_sink& report) {
  auto settings = json::parse(job.order.options);
  settings.update({{"base", job.base}, {"epochs", job.order.epochs}, {"seed", job.order.seed % INT32_MAX}});
  write_file(job.folder / "job.json", to_text(settings, 2));
  write_file(job.folder / "train.jsonl", job.order.training);
  write_file(job.folder / "validation.jsonl", job.order.validation);
  write_file(job.folder / "train.py", resources().at("trainer/train.py"));

  const auto log = job.folder / "train.log";
  const process_options trainer{.command = {ensure_trainer(report), "train.py"},
                                .environment = {{"HF_HUB_DISABLE_TELEMETRY", "1"}, {"PYTHONUNBUFFERED", "1"}},
                                .inherits = is_trainer_variable,
                                .folder = job.folder,
                                .output_file = log};
  spdlog::info("training: see {}", log.string());
  if (!run_step("Training", trainer, training_time_max, report) || !exists(job.folder / "trained.json")) {
    throw training_failure{fmt::format("The trainer failed. {} ends:\n{}", log.string(), log_tail(log))};
  }
}

}  // namespace

std::optional<std::filesystem::path> find_trainer() {
  if (auto program = program_named_by("UNDERSTUDY_TRAINER_PYTHON")) {
    return program;
  }
  std::error_code absent;
  return exists(trainer_folder() / "installed", absent) ? find_program(trainer_folder() / "venv/bin/python")
                                                        : std::nullopt;
}

std::filesystem::path ensure_trainer(const progress_sink& report) {
  if (!find_trainer()) {
    const auto lock = lock_folder(trainer_folder(), report);
    if (!find_trainer()) {  // The lock's last holder may have finished it.
      install_trainer(report);
    }
  }
  return find_trainer().value();
}

json training_job::result() const {
  std::error_code absent;
  return exists(model_file(), absent) ? json::parse(read_file(folder / "trained.json")) : json();
}

json training_job::run(const progress_sink& report) const try {
  if (auto ready = result(); !ready.is_null()) {
    return ready;
  }
  const auto lock = lock_folder(folder.parent_path(), report);
  make_folder(folder);
  if (!exists(folder / "trained.json") || (!exists(model_file()) && !exists(folder / "merged"))) {
    run_trainer(*this, report);
  }
  if (!exists(model_file())) {
    converter{folder / "merged"}.write(model_file(), report);
  }
  remove_all(folder / "merged");
  return result();
} catch (const input_error& error) {
  throw training_failure{error.what()};
}

}  // namespace understudy::models
