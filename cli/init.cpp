#include <algorithm>

#include "cli/commands.hpp"
#include "cli/examples.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

/// Writes nothing if a file of one of these names has other contents. Returns the paths.
json write_new_files(const std::filesystem::path& folder, const resource_map& files) {
  for (const auto& [name, bytes] : files) {
    if (exists(folder / name) && read_file(folder / name) != bytes) {
      throw input_error{"{} is already there, and is left as it is. Name another folder.",
                        (folder / name).string()};
    }
  }
  make_folder(folder);
  auto written = json::array();
  for (const auto& [name, bytes] : files) {
    write_file(folder / name, bytes);
    written.push_back((folder / name).string());
  }
  return written;
}

}  // namespace

exit_status init(session& cli, const arguments& args) {
  const auto examples = shipped_examples();
  if (!examples.contains(args.study)) {
    std::vector<std::string> studies;
    std::ranges::transform(examples, std::back_inserter(studies),
                           [](const auto& example) { return example.first; });
    throw input_error{"There is no study \"{}\". {}", args.study, suggest(args.study, studies)};
  }

  const auto folder = args.folder.empty() ? std::filesystem::path{args.study} : args.folder;
  const auto written = write_new_files(folder, examples.at(args.study));
  const auto experiment = (folder / experiment_file_name).string();
  cli.out.result(
      {{"experiment", experiment}, {"files", written}},
      fmt::format("Wrote an experiment and model-written sample data. To run it:\n  understudy run {}",
                  experiment));
  return exit_status::done;
}

exit_status import_questionnaire(session& cli, const arguments& args) {
  if (is_directory(args.file)) {
    throw input_error{"{} is a folder. Name a .qsf file.", args.file.string()};
  }
  open_to_read(args.file);
  const auto upload =
      cli.daemon().upload(args.file, [&](const progress& step) { cli.out.show_progress(step); });
  const auto reply = cli.daemon().post("/v1/import", {{"upload", upload}, {"name", args.file.string()}});

  const auto stem = (args.file.extension() == ".gz" ? args.file.stem() : args.file).stem();
  const auto folder = args.folder.empty() ? stem : args.folder;
  const auto text = text_at(reply, "experiment");
  const auto written = write_new_files(folder, {{experiment_file_name, text}});

  const std::vector<std::string> notes = reply.at("notes");
  const auto experiment = (folder / experiment_file_name).string();
  cli.out.result(
      {{"experiment", experiment}, {"files", written}, {"notes", notes}},
      fmt::format(
          "{0}Wrote {1}. Its people and its model are placeholders. Edit them, and then:\n"
          "  understudy estimate {1}",
          notes.empty() ? "" : fmt::format("Not carried over as it was:\n  {}\n", join(notes, "\n  ")),
          experiment));
  return exit_status::done;
}

}  // namespace understudy::cli
