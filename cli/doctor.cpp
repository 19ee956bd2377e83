#include "api/daemon.hpp"
#include "cli/commands.hpp"
#include "config/catalogue.hpp"
#include "core/error.hpp"

namespace understudy::cli {
namespace {

json keys_of_all_providers(const config::home& home) try {
  api::check_reply needs;
  const config::catalogue catalogue{home};
  for (const auto& [name, provider] : catalogue.providers()) {
    needs.key_variables.push_back(provider.api_key_env);
  }
  return keys_for(needs);
} catch (const input_error&) {
  // The daemon reports the mistake.
  return json::object();
}

std::vector<api::doctor_finding> findings_of(session& cli) try {
  cli.out.show_progress(progress{"Asking the providers"});
  return cli.daemon().post("/v1/doctor", {{"keys", keys_of_all_providers(cli.client().home())}});
} catch (const std::runtime_error& error) {
  return {{"daemon", "failed", error.what()}};
}

}  // namespace

exit_status doctor(session& cli, const arguments&) {
  const auto findings = findings_of(cli);
  text_table table{{"check", "status", ""}};
  bool is_ok = true;
  for (const auto& finding : findings) {
    table.push_back({finding.name, finding.status, finding.message});
    is_ok = is_ok && finding.status != "failed";
  }
  cli.out.result({{"ok", is_ok}, {"checks", findings}}, format_table(table));
  return is_ok ? exit_status::done : exit_status::failed;
}

}  // namespace understudy::cli
