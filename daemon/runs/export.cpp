#include "daemon/runs/export.hpp"

#include <set>

#include "daemon/runs/lineage.hpp"
#include "daemon/studies.hpp"
#include "report/csv.hpp"
#include "report/page.hpp"
#include "report/samples.hpp"
#include "report/trec.hpp"
#include "report/verdict.hpp"

namespace understudy::daemon {
namespace {

using report::export_file;

void export_calls(const run_view& run, const export_sink& sink) {
  export_file calls{"calls.jsonl", sink};
  run.journal().for_each_calling_unit(run.record().id, [&](std::string_view unit) {
    for (const auto& use : run.journal().calls(run.record().id, unit)) {
      calls.write(to_text(run.call(unit, use)) + '\n');
    }
  });
  calls.flush();
}

/// Reads the rows twice, since the spreadsheet's headings come first and any row may add one.
void export_results(const run_view& run, report::sample_picker& samples, const export_sink& sink) {
  export_file jsonl{"results.jsonl", sink};
  report::csv_writer spreadsheet;
  std::map<std::string, export_file> others;
  report::trec_writer trec{run.record().design, [&](const std::string& name, std::string_view lines) {
                             others.try_emplace(name, name, sink).first->second.write(lines);
                           }};
  run.journal().for_each_row(run.record().id, "", [&](std::string_view, const json& row) {
    jsonl.write(to_text(row) + '\n');
    spreadsheet.observe(row);
    trec.add(row);
    samples.offer(row);
  });
  jsonl.flush();
  for (auto& [name, file] : others) {
    file.flush();
  }
  export_file csv{"results.csv", sink};
  run.journal().for_each_row(run.record().id, "",
                             [&](std::string_view, const json& row) { csv.write(spreadsheet.line(row)); });
  csv.flush();
}

void export_study_file(const run_view& run, const std::string& name, const export_sink& sink) {
  export_file file{name, sink};
  const auto write = [&](const json& row) { file.write(to_text(row) + '\n'); };
  if (name == text_at(member(run.record().design, "lineage"), "file")) {
    for_each_candidate(run.journal(), run.record(), write);
  } else {
    run.journal().for_each_row(run.record().id, name, [&](std::string_view, const json& row) { write(row); });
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

}  // namespace

void export_run(const run_view& run, bool with_calls, const export_sink& sink) {
  const auto& design = run.record().design;
  report::sample_picker samples{design};
  export_results(run, samples, sink);
  for (const std::string name : member(design, "files")) {
    export_study_file(run, name, sink);
  }
  if (const auto file = text_at(design, "compared_file"); !file.empty()) {
    run.journal().for_each_row(run.record().id, file,
                               [&](std::string_view, const json& row) { samples.offer(row); });
  }

  auto summary = run.summary(sink);
  sink("report.html", report::render_page(summary, run.study_report(), samples.people()));
  if (const auto best = report::prompt_to_export(summary);
      !best.empty() && design.at("lineage").at("by").empty()) {
    sink("best_prompt.txt", best + '\n');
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
}

}  // namespace understudy::daemon
