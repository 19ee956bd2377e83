#pragma once

#include "tests/programs/fixture.hpp"

namespace understudy::testing {

/// What a page can connect to.
enum class page_network { none, loopback };

inline strings chromium_command(const lab& env, page_network network, const strings& arguments) {
  const std::string exception = network == page_network::loopback ? ", EXCLUDE 127.0.0.1" : "";
  strings command{"chromium",
                  "--headless",
                  "--no-sandbox",
                  "--disable-gpu",
                  "--allow-file-access-from-files",
                  "--no-proxy-server",
                  "--host-resolver-rules=MAP * ~NOTFOUND" + exception,
                  "--disable-background-networking",
                  "--user-data-dir=" + (env.folder / "browser").string()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

/// Opens the page in Chromium. `task` is an option such as "--dump-dom".
inline process_result run_chromium(const lab& env, const std::filesystem::path& page, const std::string& task,
                                   page_network network = page_network::none) {
  return running_command{{.command = chromium_command(env, network, {task, "file://" + page.string()})}}
      .finish();
}

/// Runs the script in Chromium, on a page in the lab's folder. Returns the value that
/// the script last passed to `report`.
inline json run_in_browser(const lab& env, const std::string& script,
                           page_network network = page_network::none) {
  const auto page = env.folder.write("inspector.html",
                                     "<body><script>const report = found => document.title = [...new "
                                     "TextEncoder().encode(JSON.stringify(found))].join();\n" +
                                         script + "</script>");
  const auto dumped = run_chromium(env, page, "--dump-dom", network);
  const auto title = dumped.out.find("<title>") + 7;
  std::string text;
  for (const int byte :
       json::parse('[' + dumped.out.substr(title, dumped.out.find("</title>") - title) + ']')) {
    text += static_cast<char>(byte);
  }
  return json::parse(text);
}

}  // namespace understudy::testing
