#pragma once

#include "tests/programs/fixture.hpp"

namespace understudy::testing {

/// Runs the script in Chromium, on a page in the lab's folder and without a network. Returns the value that
/// the script last passed to `report`.
inline json run_in_browser(const lab& env, const std::string& script) {
  const auto page = env.folder.write("inspector.html",
                                     "<body><script>const report = found => document.title = [...new "
                                     "TextEncoder().encode(JSON.stringify(found))].join();\n" +
                                         script + "</script>");
  const auto dumped =
      running_command{{.command = {"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                                   "--allow-file-access-from-files", "--no-proxy-server",
                                   "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking",
                                   "--user-data-dir=" + (env.folder / "browser").string(), "--dump-dom",
                                   "file://" + page.string()}}}
          .finish();
  const auto title = dumped.out.find("<title>") + 7;
  std::string text;
  for (const int byte :
       json::parse('[' + dumped.out.substr(title, dumped.out.find("</title>") - title) + ']')) {
    text += static_cast<char>(byte);
  }
  return json::parse(text);
}

}  // namespace understudy::testing
