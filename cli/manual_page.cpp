#include "cli/manual_page.hpp"

#include <fmt/core.h>

#include "cli/resources.hpp"
#include "core/version.hpp"

namespace understudy::cli {
namespace {

std::string in_roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '-' || c == '\\' ? "\\" : "";
    escaped += c == '\\' ? 'e' : c;
  }
  return escaped;
}

std::string roff_entry(const std::string& term, std::string_view help) {
  return fmt::format(".TP\n{}\n\\&{}.\n", term, in_roff(help));
}

std::string roff_options(const grammar& command) {
  std::string text;
  for (const auto& option : command.options) {
    if (option.name != "--help") {
      text +=
          roff_entry(fmt::format(R"(\fB{}\fP \fI{}\fP)", in_roff(option.name), option.value), option.help);
    }
  }
  return text;
}

std::string roff_commands(const grammar& parent, const std::string& words_before) {
  std::string text;
  for (const auto& command : parent.commands) {
    if (!command.commands.empty()) {
      text += roff_commands(command, words_before + command.name + ' ');
      continue;
    }
    auto usage = fmt::format(R"(\fB{}{}\fP)", words_before, command.name);
    std::string details;
    for (const auto& argument : command.arguments) {
      const auto name = fmt::format(R"(\fI{}\fP)", argument.name);
      usage += argument.is_required ? ' ' + name : " [" + name + ']';
      details += roff_entry(name, argument.help);
    }
    details += roff_options(command);
    text += roff_entry(usage, command.help) + (details.empty() ? "" : ".RS\n" + details + ".RE\n");
  }
  return text;
}

}  // namespace

std::string manual_page(const grammar& program) {
  return fmt::format(fmt::runtime(resources().at("../packaging/understudy.1.in")),
                     fmt::arg("version", version()), fmt::arg("options", roff_options(program)),
                     fmt::arg("commands", roff_commands(program, "")));
}

}  // namespace understudy::cli
