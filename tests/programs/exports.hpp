#pragma once

#include <re2/re2.h>

#include "core/files.hpp"
#include "core/version.hpp"
#include "report/export_file.hpp"
#include "tests/programs/binary_files.hpp"
#include "tests/programs/fixture.hpp"

namespace understudy::testing {

using files_by_name = std::map<std::string, std::string>;

/// Reads an export, with placeholders for values that differ between runs or releases. Skips the calls, and
/// the manifest, whose checksums depend on the run's id and times. A binary file is given as text, as
/// NAME.txt.
inline files_by_name read_export(const std::filesystem::path& folder, const json& status) {
  const auto created = text_at(status, "created");
  files_by_name files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
    if (entry.is_regular_file() && entry.path().filename() != "calls.jsonl" &&
        entry.path().filename() != ".understudy-export.json") {
      const auto name = relative(entry.path(), folder).string();
      const bool is_binary = report::is_binary_file(name);
      auto& text = files[fmt::format("export/{}{}", name, is_binary ? ".txt" : "")] =
          is_binary ? binary_file_as_text(entry.path()) : read_file(entry.path());
      for (const auto& [value, placeholder] : {std::pair{text_at(status, "id"), "RUN"},
                                               {created, "TIME"},
                                               {created.substr(0, 10), "DATE"},
                                               {std::string{version()}, "VERSION"}}) {
        RE2::GlobalReplace(&text, RE2::QuoteMeta(value), placeholder);
      }
      // Which texts share a request for embeddings depends on timing, and so do these counts.
      RE2::GlobalReplace(&text, R"re(("(?:sent|reused)": |It sent |and reused )\d+)re", "\\1COUNT");
      RE2::GlobalReplace(&text, R"(("tokens": ?)\d+)", "\\1TOKENS");
      RE2::GlobalReplace(&text, R"(<td>\d+(</td><td>\$))", "<td>TOKENS\\1");
    }
  }
  return files;
}

}  // namespace understudy::testing
