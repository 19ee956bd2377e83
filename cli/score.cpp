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

json order_for(const arguments& given) {
  json order{{"name", given.file.string()},
             {"metrics", given.metrics.empty() ? json() : json(given.metrics)}};
  for (const auto& [name, value] : given.scoring) {
    order[name] = value.empty() ? json() : json(value);
  }
  for (const auto& [name, column] : given.columns) {
    if (!column.empty()) {
      order["columns"][name] = column;
    }
  }
  order["bertscore_layer"] = given.bertscore_layer ? json(*given.bertscore_layer) : json();
  if (const auto model = text_at(order, "embedding_model"); !model.empty() && !is_local_model(model)) {
    order["embedding_model"] = "local/" + model;
  }
  make_model_portable(order, "embedding_model", ".");
  make_model_portable(order, "bertscore_model", ".", setting_kind::encoder_model);
  return order;
}

std::string describe_scores(const json& found) {
  text_table table{{"metric", "mean", "95% interval", "n", found.at("models").empty() ? "" : "model"}};
  for (const auto& [metric, estimate] : found.at("summary").items()) {
    table.push_back({metric, report::format_score(estimate.at("mean")),
                     report::format_interval(estimate.at("ci95")), to_text(estimate.at("n")),
                     text_at(found.at("models"), metric)});
  }
  return format_table(table);
}

}  // namespace

exit_status score(session& cli, const arguments& given) {
  std::optional<atomic_file> out;
  if (std::error_code absent;
      !given.folder.empty() && (is_directory(given.folder) || equivalent(given.folder, given.file, absent))) {
    throw input_error{"--out {} is a folder, or the file that is being scored. Name a new file.",
                      given.folder.string()};
  }
  if (!given.folder.empty()) {
    make_folder(absolute(given.folder).parent_path());
    out.emplace(given.folder);
  }
  auto order = order_for(given);
  order["upload"] = cli.daemon().upload(given.file == "-" ? "/dev/stdin" : given.file,
                                        [&](const progress& made) { cli.out.show_progress(made); });

  report::csv_writer spreadsheet;
  auto rows = json::array();
  auto found =
      cli.daemon().post("/v1/score", order, [&, show_progress = cli.progress_lines()](const json& line) {
        const auto& row = member(line, "row");
        if (row.is_null()) {
          show_progress(line);
          return;
        }
        if (out) {
          out->write(ascii_lower(given.folder.extension().string()) == ".csv" ? spreadsheet.line(row)
                                                                              : to_text(row) + '\n');
        }
        if (cli.out.prints_json()) {
          rows.push_back({{"line", row.at("line")}, {"scores", row.at("scores")}});
        }
      });
  if (out) {
    out->commit();
  }
  if (found.at("empty_texts") > 0 || found.at("empty_references") > 0) {
    cli.out.say(fmt::format("Empty or missing, and scored all the same: {} and {}.",
                            counted(found.at("empty_texts"), "text"),
                            counted(found.at("empty_references"), "reference")));
  }
  found["rows"] = std::move(rows);
  cli.out.result(found, describe_scores(found));
  return exit_status::done;
}

}  // namespace understudy::cli
