#include "cli/commands.hpp"
#include "cli/paths.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/local_name.hpp"
#include "core/text.hpp"
#include "report/csv.hpp"
#include "report/format.hpp"

namespace understudy::cli {
namespace {

json score_request(const arguments& args) {
  json request{{"name", args.file.string()}, {"metrics", args.metrics.empty() ? json() : json(args.metrics)}};
  for (const auto& [name, value] : args.scoring) {
    request[name] = value.empty() ? json() : json(value);
  }
  for (const auto& [name, column] : args.columns) {
    if (!column.empty()) {
      request["columns"][name] = column;
    }
  }
  request["bertscore_layer"] = args.bertscore_layer ? json(*args.bertscore_layer) : json();
  if (const auto model = text_at(request, "embedding_model"); !model.empty() && !is_local_model(model)) {
    request["embedding_model"] = "local/" + model;
  }
  make_model_portable(request, "embedding_model", ".");
  make_model_portable(request, "bertscore_model", ".", setting_kind::encoder_model);
  return request;
}

std::string describe_scores(const json& scores) {
  text_table table{{"metric", "mean", "95% interval", "n", scores.at("models").empty() ? "" : "model"}};
  for (const auto& [metric, estimate] : scores.at("summary").items()) {
    table.push_back({metric, report::format_score(estimate.at("mean")),
                     report::format_interval(estimate.at("ci95")), to_text(estimate.at("n")),
                     text_at(scores.at("models"), metric)});
  }
  return format_table(table);
}

}  // namespace

exit_status score(session& cli, const arguments& args) {
  std::optional<atomic_file> out;
  if (std::error_code absent;
      !args.folder.empty() && (is_directory(args.folder) || equivalent(args.folder, args.file, absent))) {
    throw input_error{"--out {} is a folder, or the file that is being scored. Name a new file.",
                      args.folder.string()};
  }
  if (!args.folder.empty()) {
    make_folder(absolute(args.folder).parent_path());
    out.emplace(args.folder);
  }
  auto request = score_request(args);
  request["upload"] = cli.daemon().upload(args.file == "-" ? "/dev/stdin" : args.file,
                                          [&](const progress& update) { cli.out.show_progress(update); });

  report::csv_writer spreadsheet;
  auto rows = json::array();
  auto scores =
      cli.daemon().post("/v1/score", request, [&, show_progress = cli.progress_lines()](const json& line) {
        const auto& row = member(line, "row");
        if (row.is_null()) {
          show_progress(line);
          return;
        }
        if (out) {
          out->write(ascii_lower(args.folder.extension().string()) == ".csv" ? spreadsheet.line(row)
                                                                             : to_text(row) + '\n');
        }
        if (cli.out.prints_json()) {
          rows.push_back({{"line", row.at("line")}, {"scores", row.at("scores")}});
        }
      });
  if (out) {
    out->commit();
  }
  if (scores.at("empty_texts") > 0 || scores.at("empty_references") > 0) {
    cli.out.say(fmt::format("Empty or missing, and scored all the same: {} and {}.",
                            counted(scores.at("empty_texts"), "text"),
                            counted(scores.at("empty_references"), "reference")));
  }
  scores["rows"] = std::move(rows);
  cli.out.result(scores, describe_scores(scores));
  return exit_status::done;
}

}  // namespace understudy::cli
