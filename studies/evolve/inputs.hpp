#pragma once

#include "simulation/study.hpp"
#include "studies/evolve/example.hpp"
#include "studies/evolve/settings.hpp"

// The examples, split and stored. Test rows are stored apart, and only test units load them.
namespace understudy::evolve {

struct import_summary {
  task_spec spec;
  /// A test row, with an answer if any has one.
  example sample;
  bool has_answers = false;
};

/// Splits and stores the examples, and adds notes and counts to `schema`. Each question is in one split,
/// which its text and the seed decide. Throws `input_error`.
import_summary import_examples(const simulation::data_files& files, const study_settings& settings,
                               const simulation::study_setup& setup, const simulation::input_sink& store,
                               report::result_schema& schema);

task_spec load_spec(simulation::context& ctx);
/// "train" or "validation".
std::vector<example> load_split(simulation::context& ctx, std::string_view name);
std::vector<example> load_test_group(simulation::context& ctx, std::size_t group);

}  // namespace understudy::evolve
