#pragma once

#include "simulation/study.hpp"
#include "studies/evolve/example.hpp"
#include "studies/evolve/settings.hpp"

// The examples, split and stored. Test rows are stored apart, and only test units load them.
namespace understudy::evolve {

struct imported {
  task_sheet sheet;
  /// Any one of them, and whether any test row has an answer.
  example specimen;
  bool has_answers = false;
};

/// Adds what it found to the design's notes and data. A question is in one split only, which its text and the
/// seed decide. Throws `input_error`.
imported import_examples(const simulation::data_files& files, const study_settings& chosen,
                         const simulation::study_setup& given, const simulation::input_sink& store,
                         report::result_schema& found);

task_sheet load_sheet(simulation::context& ctx);
/// "train" or "validation".
std::vector<example> load_split(simulation::context& ctx, std::string_view name);
std::vector<example> load_test_group(simulation::context& ctx, std::size_t group);

}  // namespace understudy::evolve
