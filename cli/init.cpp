#include <algorithm>

#include "cli/commands.hpp"
#include "cli/examples.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::cli {

exit_status init(session& cli, const arguments& args) {
  const auto examples = shipped_examples();
  if (!examples.contains(args.study)) {
    std::vector<std::string> studies;
    std::ranges::transform(examples, std::back_inserter(studies),
                           [](const auto& example) { return example.first; });
    throw input_error{"There is no study \"{}\". {}", args.study, suggest(args.study, studies)};
  }

  const auto folder = args.folder.empty() ? std::filesystem::path{args.study} : args.folder;
  for (const auto& [name, bytes] : examples.at(args.study)) {
    if (exists(folder / name) && read_file(folder / name) != bytes) {
      throw input_error{"{} is already there, and is left as it is. Name another folder.",
                        (folder / name).string()};
    }
  }
  make_folder(folder);
  auto written = json::array();
  for (const auto& [name, bytes] : examples.at(args.study)) {
    write_file(folder / name, bytes);
    written.push_back((folder / name).string());
  }

  const auto experiment = (folder / experiment_file_name).string();
  cli.out.result(
      {{"experiment", experiment}, {"files", written}},
      fmt::format("Wrote an experiment and model-written sample data. To run it:\n  understudy run {}",
                  experiment));
  return exit_status::done;
}

}  // namespace understudy::cli
