#include "daemon/doctor.hpp"

#include <future>

#include "api/daemon.hpp"
#include "core/calendar.hpp"
#include "core/text.hpp"
#include "gateway/sending/redaction.hpp"
#include "models/inventory.hpp"
#include "models/llama.hpp"

namespace understudy::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto probe_time_max = 10s;
constexpr std::chrono::days price_age_max{120};
constexpr double free_gigabytes_warning = 2;
constexpr double free_gigabytes_min = 0.1;

json finding(std::string name, std::string status, std::string message) {
  return api::doctor_finding{std::move(name), std::move(status), std::move(message)};
}

json check_prices(const config::catalogue& catalogue) {
  const auto checked = parse_utc_time(catalogue.prices_date() + "T00:00:00");
  const bool is_old = !checked || std::chrono::system_clock::now() - *checked > price_age_max;
  return finding(
      "prices", is_old ? "warning" : "ok",
      fmt::format("{}, as of {}.{}", counted(catalogue.prices().size(), "model"), catalogue.prices_date(),
                  is_old ? " A budget is only as good as its prices: see `understudy prices import`." : ""));
}

json check_disk(const config::home& home, const store::journal& journal) {
  if (const auto failure = journal.failure()) {
    return finding("disk", "failed", *failure);
  }
  const auto free = static_cast<double>(space(home.state_folder).available) / 1e9;
  const auto message = fmt::format("{:.1f} GB are free in {}.", free, home.state_folder.string());
  if (free >= free_gigabytes_warning) {
    return finding("disk", "ok", message);
  }
  return finding("disk", free < free_gigabytes_min ? "failed" : "warning",
                 message + " Make room, or runs may pause.");
}

json check_local_models() try {
  const auto models = models::cached_repositories();
  const auto download = models::pending_llama_download();
  return finding(
      "local models", download ? "skipped" : "ok",
      fmt::format(
          "{} Downloaded: {}.",
          download ? *download : "llama-server is " + models::find_llama_server().value().string() + '.',
          models.empty() ? "none" : join(models, ", ")));
} catch (const input_error& error) {
  // Hosted models work all the same.
  return finding("local models", "warning", error.what());
}

/// Asks for the list of models, which is free and needs the key.
json check_server(net::http_client& http, const gateway::route& route, const std::string& base_url) {
  const auto name = "provider " + route.provider.name;
  // OpenRouter lists its models to anybody.
  const auto* target = route.provider.name == "openrouter" ? "/key" : "/models";
  const auto response =
      http.fetch({base_url, route.provider.ca_file}, gateway::authenticated_request(route, "GET", target),
                 {.timeout = probe_time_max});
  const auto reply = gateway::response_or_fault(response, route.api_key);
  if (reply) {
    return finding(name, "ok",
                   fmt::format("{} answers{}.", base_url, route.api_key.empty() ? "" : " and takes the key"));
  }
  if (response && (response->status == 404 || response->status == 405 || response->status == 429 ||
                   response->status == 501)) {
    return finding(name, "warning",
                   fmt::format("{} answers, but lists no models, so its path and key are unchecked. {}",
                               base_url, reply.error().message));
  }
  return finding(name, "failed", fmt::format("{}: {}", base_url, reply.error().message));
}

}  // namespace

json run_doctor(uid_t owner, const config::home& home, const keyring& keys, const store::journal& journal) {
  std::optional<config::catalogue> catalogue;
  try {
    catalogue.emplace(home);
  } catch (const input_error& error) {
    return json::array(
        {finding("settings", "failed", error.what()), check_disk(home, journal), check_local_models()});
  }
  auto findings = json::array(
      {finding("settings", "ok",
               home.config_file().string() +
                   (exists(home.config_file()) ? " is valid." : " is absent, so the defaults apply.")),
       check_prices(*catalogue), check_disk(home, journal), check_local_models()});

  net::http_client http;
  std::vector<std::future<json>> probes;
  for (const auto& [name, provider] : catalogue->providers()) {
    const bool is_configured = catalogue->is_configured(name);
    try {
      const gateway::route route{{.provider = provider}, keys.key_for(owner, provider)};
      for (const auto& url :
           is_configured || provider.needs_key() ? provider.base_urls : std::vector<std::string>{}) {
        probes.push_back(std::async(std::launch::async, check_server, std::ref(http), route, url));
      }
    } catch (const missing_key& error) {
      findings.push_back(finding("provider " + name, is_configured ? "failed" : "skipped", error.what()));
    }
  }
  for (auto& probe : probes) {
    findings.push_back(probe.get());
  }
  return findings;
}

}  // namespace understudy::daemon
