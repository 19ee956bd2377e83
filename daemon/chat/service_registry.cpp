#include "daemon/chat/service_registry.hpp"

#include <spdlog/spdlog.h>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/routes/request.hpp"
#include "daemon/runs/views.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t token_bytes_min = 16;

/// Returns the token if it was generated here, or else null.
json set_token(service_record& record, const settings_reader& settings) {
  if (const auto supplied_token = settings.text("token")) {
    if (trim(*supplied_token).size() < token_bytes_min) {
      throw input_error{"The token is too easy to guess. Give one of at least {} characters.",
                        token_bytes_min};
    }
    record.token_sha256 = sha256{}.add(trim(*supplied_token)).finish();
  } else if (record.token_sha256.empty() || settings.flag("new_token") == true) {
    auto token = "us-" + random_hex(40);
    record.token_sha256 = sha256{}.add(token).finish();
    return token;
  }
  return nullptr;
}

void set_limits(service_record& record, const settings_reader& settings) {
  if (const auto usd = settings.number("budget_usd", 0, money::usd_max)) {
    record.budget = money::from_usd(*usd);
  }
  record.requests_per_minute =
      settings.integer("requests_per_minute", 1, 1'000'000).value_or(record.requests_per_minute);
  record.request_bytes_max = settings.integer("max_request_bytes", 100, api_request::body_bytes_max)
                                 .value_or(record.request_bytes_max);
}

}  // namespace

service_registry::service_registry(actors::engine& engine, const run_manager& runs, config::home home)
    : engine_{engine}, runs_{runs}, home_{std::move(home)} {
  for (auto& stored : engine_.journal().latest().services()) {
    // Earlier releases stored none.
    stored.emplace("user_name", "");
    const service_record record = stored;
    auto& restored = by_port_[record.port] = {std::make_shared<service_record>(record)};
    if (member(stored, "is_held") == true) {
      restored.problem =
          "The store was restored or recovered, and may not count the latest spending. Serve it again.";
      continue;
    }
    try {
      restored.server = listen(record, nullptr);
    } catch (const input_error& error) {
      restored.problem = error.what();
      spdlog::warn("{}", error.what());
    }
  }
}

std::vector<std::string> service_registry::setting_names() {
  return {"host", "port", "budget_usd", "token", "new_token", "requests_per_minute", "max_request_bytes"};
}

std::unique_ptr<service> service_registry::listen(service_record record,
                                                  std::shared_ptr<const speaker> ready) const {
  return std::make_unique<service>(
      std::move(record), std::move(ready), [this](const service_record& current) {
        auto character = validated_character::check(current.character, home_);
        character.require_budget(current.billing().budget);
        return std::make_shared<speaker>(engine_, runs_, std::move(character), current.billing(),
                                         [](const progress&) {});
      });
}

service_record service_registry::record_for(uid_t owner, std::uint16_t port) const {
  const std::scoped_lock lock{mutex_};
  if (!by_port_.contains(port)) {
    return {.owner = owner, .port = port, .account = "service/" + random_hex(16)};
  }
  if (by_port_.at(port).record->owner != owner) {
    throw input_error{"Somebody else serves on port {}. Give another --port.", port};
  }
  return *by_port_.at(port).record;
}

api::service service_registry::start(uid_t owner, const json& file, const settings_reader& settings,
                                     const progress_sink& report) {
  const std::scoped_lock change{change_mutex_};
  auto record = record_for(
      owner, static_cast<std::uint16_t>(settings.integer("port", 0, 65535).value_or(default_port)));
  auto character = validated_character::check(file, home_);
  const auto named_host = settings.text("host").value_or(record.host);
  const auto host = named_host == "localhost" ? "127.0.0.1" : named_host;
  if (!record.character.is_null() &&
      (record.character.at("name") != json(character.name()) || host != record.host)) {
    throw input_error{"{} is served at {}. Give another --port, or first: understudy serve --stop --port {}",
                      text_at(record.character, "name"), record.url(), record.port};
  }
  record.host = host;
  record.character = file;
  record.user_name = user_name_in(settings).value_or(record.user_name);
  set_limits(record, settings);
  const auto token = set_token(record, settings);
  character.require_budget(record.billing().budget);
  const auto ready =
      std::make_shared<speaker>(engine_, runs_, std::move(character), record.billing(), report);

  const std::scoped_lock lock{mutex_};
  const auto existing = by_port_.find(record.port);
  auto new_server = existing != by_port_.end() && existing->second.server ? nullptr : listen(record, ready);
  record.port = new_server ? new_server->record()->port : record.port;
  engine_.journal().commit(std::move(store::transaction{}.put_service(record.port, record)));
  auto& served = by_port_[record.port];
  if (new_server) {
    served = {nullptr, std::move(new_server)};
  } else {
    served.server->change(std::move(record), ready);
  }
  served.record = served.server->record();
  auto document = describe(served);
  document.token.emplace(token);
  return document;
}

void service_registry::reload() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [port, served] : by_port_) {
    if (served.server) {
      served.server->change(*served.record, nullptr);
    }
  }
}

std::vector<api::service> service_registry::list(uid_t owner) const {
  const std::scoped_lock lock{mutex_};
  std::vector<api::service> all;
  for (const auto& [port, served] : by_port_) {
    if (served.record->owner == owner) {
      all.push_back(describe(served));
    }
  }
  return all;
}

api::service service_registry::stop(uid_t owner, std::string_view port) {
  std::unique_lock change{change_mutex_};
  std::unique_lock lock{mutex_};
  const auto match = std::ranges::find_if(by_port_, [&](const auto& each) {
    return std::to_string(each.first) == port && each.second.record->owner == owner;
  });
  if (match == by_port_.end()) {
    throw not_found{"Nothing is served on port {}. `understudy serve` lists what is.", port};
  }
  engine_.journal().commit(std::move(store::transaction{}.remove_service(match->first)));
  auto served = std::move(by_port_.extract(match).mapped());
  lock.unlock();
  change.unlock();
  // Waits for the replies in progress, so that the spending is final.
  served.server.reset();
  return describe(served);
}

api::service service_registry::describe(const entry& served) const {
  const auto& record = *served.record;
  return {spending_of(engine_.journal().latest().totals(record.account), record.billing().budget),
          record.url(),
          record.host,
          record.port,
          text_at(record.character, "name"),
          text_at(record.character, "model"),
          record.requests_per_minute,
          record.request_bytes_max,
          served.problem};
}

}  // namespace understudy::daemon
