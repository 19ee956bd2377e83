#pragma once

#include "daemon/routes/uploads.hpp"
#include "daemon/runs/starter.hpp"

namespace understudy::daemon {

/// By their names under `[data]`.
using uploaded_data = std::map<std::string, std::shared_ptr<const upload>>;

/// The data as a study reads it. Throws `input_error` if a file that the experiment names was not sent.
simulation::data_files files_of(const config::experiment& experiment, const uploaded_data& data);

/// Turns experiments into runs. Safe to use from any thread.
class launcher {
public:
  struct launched {
    std::string id;
    /// It is an unfinished run of the same experiment and data.
    bool continued = false;
  };

  launcher(actors::engine& engine, starter& runs) : engine_{engine}, starter_{runs} {}

  /// Whatever it throws, no call has been made and no run is left behind. A run that is continued keeps each
  /// limit that `resume` gave it, unless the experiment has since changed that limit.
  launched launch(uid_t owner, const validated_experiment& wanted, const uploaded_data& data,
                  const progress_sink& report);

private:
  std::optional<store::run_record> unfinished_twin(const store::run_record& run) const;
  void import(store::run_record& run, const validated_experiment& wanted, const uploaded_data& data);
  /// Adds what a dry run of the plan shows. Throws `input_error` if that shows that the run cannot be made.
  void complete_record(store::run_record& run, const actors::run_plan& plan);
  void store_as_running(const store::run_record& run, const actors::run_plan& plan);
  void go_on_with(const store::run_record& run, const validated_experiment& wanted);

  actors::engine& engine_;
  starter& starter_;
  std::mutex one_new_run_at_a_time_;
};

}  // namespace understudy::daemon
