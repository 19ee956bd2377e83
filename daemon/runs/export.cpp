#include "daemon/runs/export.hpp"

#include <functional>

#include "config/toml_text.hpp"
#include "daemon/runs/background_sink.hpp"
#include "daemon/runs/lineage.hpp"
#include "daemon/runs/read_ahead.hpp"
#include "daemon/studies.hpp"
#include "report/csv.hpp"
#include "report/page.hpp"
#include "report/samples.hpp"
#include "simulation/evolution/report/verdict.hpp"

namespace understudy::daemon {
namespace {

using report::export_file;

void export_calls(const run_view& run, const export_sink& sink) {
  export_file calls{"calls.jsonl", sink};
  run.journal().for_each_calling_unit(run.record().id, [&](std::string_view unit) {
    for (const auto& use : run.journal().calls(run.record().id, unit)) {
      calls.write_line(to_text(run.call(unit, use)));
    }
  });
  calls.flush();
}

/// Writes results.jsonl and results.csv during the passes that a summary makes anyway, since parsing the rows
/// is most of an export's work. It needs two: the spreadsheet's headings come first, and any row may add one.
/// The writing is done by the thread that reads ahead, while the study's report has the other.
class results_export {
public:
  /// All three must outlive it, and `sink` must be thread-safe.
  results_export(const run_view& run, report::sample_picker& samples, const export_sink& sink)
      : run_{run}, samples_{samples}, jsonl_{"results.jsonl", sink}, csv_{"results.csv", sink} {}

  /// A `run_view::row_source`.
  void operator()(std::string_view file, const std::function<void(const json&)>& visit) {
    const auto pass = file.empty() ? ++passes_ : 0;
    const auto write = [&](std::string_view text, const json& row) {
      jsonl_.write_line(text);
      csv_.write(spreadsheet_.line(row));
    };
    if (pass == 1) {
      // The summary's other thread is reading the units, so reading ahead would gain nothing.
      run_.journal().for_each_row(run_.record().id, file, [&](std::string_view, const json& row) {
        spreadsheet_.observe(row);
        samples_.offer(row);
        visit(row);
      });
    } else {
      for_each_row_read_ahead(run_.journal(), run_.record().id, file, pass == 2 ? write : row_preview{},
                              visit);
    }
  }

  /// Makes any pass that the summary did not.
  void finish() {
    while (passes_ < 2) {
      (*this)("", [](const json&) {});
    }
    jsonl_.flush();
    csv_.flush();
  }

private:
  const run_view& run_;
  report::sample_picker& samples_;
  export_file jsonl_;
  export_file csv_;
  report::csv_writer spreadsheet_;
  int passes_ = 0;
};

void export_study_file(const run_view& run, const report::result_schema& schema, const std::string& name,
                       const export_sink& sink) {
  export_file file{name, sink};
  if (const auto lineage = evolution::lineage_schema::of(schema); lineage && name == lineage->file) {
    for_each_candidate(run.journal(), run.record().id, schema,
                       [&](const json& row) { file.write_line(to_text(row)); });
  } else {
    run.journal().for_each_row_text(run.record().id, name,
                                    [&](std::string_view row) { file.write_line(row); });
  }
  file.flush();
}

/// Writes what `to_text(value, 2)` gives, without ever holding all of it.
void write_indented(export_file& file, const json& value, const std::string& margin) {
  if (!value.is_structured() || value.empty()) {
    file.write(to_text(value));
    return;
  }
  const auto inner_margin = margin + "  ";
  const auto* before = value.is_object() ? "{\n" : "[\n";
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    file.write(std::exchange(before, ",\n"));
    file.write(inner_margin);
    if (value.is_object()) {
      file.write(to_text(entry.key()) + ": ");
    }
    write_indented(file, *entry, inner_margin);
  }
  file.write(fmt::format("\n{}{}", margin, value.is_object() ? '}' : ']'));
}

/// The text of an experiment file that repeats the run, if each prompt is saved beside it under its name.
std::string repeatable_experiment(const report::run_details& run) {
  auto experiment = run.experiment;
  for (const auto& prompt : experiment.at("prompts").items()) {
    prompt.value() = fmt::format("{}.mustache", prompt.key());
  }
  if (const auto& budget = run.status.at("budget_usd"); !budget.is_null()) {
    experiment["budget_usd"] = budget;
  }
  return config::as_toml(experiment);
}

/// `samples` has been offered the results.
run_figures figures_from(const run_view& run, const report::result_schema& schema,
                         const report::run_summary& summary, report::sample_picker& samples) {
  if (!schema.compared_file.empty()) {
    run.journal().for_each_row(run.record().id, schema.compared_file,
                               [&](std::string_view, const json& row) { samples.offer(row); });
  }
  run_figures figures{.units_done = run.status().units.done, .version = run.version()};
  figures.page =
      report::render_page(summary, run.study_report(), samples.people(), repeatable_experiment(summary.run));
  figures.report = to_text(run.terminal_report(summary));
  figures.summary = to_text(summary);
  return figures;
}

}  // namespace

run_figures compute_figures(const run_view& run) {
  const auto schema = run.schema();
  report::sample_picker samples{schema};
  bool has_sampled = false;
  const auto for_each_row = [&](std::string_view file, const std::function<void(const json&)>& visit) {
    const bool is_sampling = !std::exchange(has_sampled, true);
    run.journal().for_each_row(run.record().id, file, [&](std::string_view, const json& row) {
      if (is_sampling) {
        samples.offer(row);
      }
      visit(row);
    });
  };
  return figures_from(run, schema, run.summarise(for_each_row, nullptr), samples);
}

run_figures export_run(const run_view& run, bool with_calls, const export_sink& destination) {
  background_sink sender{destination};
  const export_sink sink = std::ref(sender);
  const auto schema = run.schema();
  report::sample_picker samples{schema};
  results_export results{run, samples, sink};
  const auto summary = run.summarise(std::ref(results), sink);
  results.finish();
  for (const auto& name : schema.files) {
    export_study_file(run, schema, name, sink);
  }
  auto figures = figures_from(run, schema, summary, samples);
  sink("report.html", figures.page);
  if (const auto prompt = evolution::prompt_to_export(summary);
      prompt && !prompt->empty() && evolution::lineage_schema::of(schema).value().by.empty()) {
    sink("best_prompt.txt", *prompt + '\n');
  }
  if (const auto* study = find_study(text_at(run.record().experiment, "study"));
      study != nullptr && study->exports_character) {
    sink("character.json", to_text(run.character_file(""), 2) + '\n');
  }
  if (with_calls) {
    export_calls(run, sink);
  }
  export_file summary_file{"summary.json", sink};
  write_indented(summary_file, summary, "");
  summary_file.write("\n");
  summary_file.flush();
  sender.finish();
  return figures;
}

}  // namespace understudy::daemon
