#include "daemon/chat/service_registry.hpp"

#include <spdlog/spdlog.h>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/routes/request.hpp"
#include "daemon/runs/views.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t token_bytes_min = 16;

/// Returns the token if it is a new one of our making.
json set_token(service_record& terms, const settings_reader& wanted) {
  if (const auto given = wanted.text("token")) {
    if (trim(*given).size() < token_bytes_min) {
      throw input_error{"The token is too easy to guess. Give one of at least {} characters.",
                        token_bytes_min};
    }
    terms.token_sha256 = sha256{}.add(trim(*given)).finish();
  } else if (terms.token_sha256.empty() || wanted.flag("new_token") == true) {
    auto token = "us-" + random_hex(40);
    terms.token_sha256 = sha256{}.add(token).finish();
    return token;
  }
  return nullptr;
}

void set_limits(service_record& terms, const settings_reader& wanted) {
  if (const auto usd = wanted.number("budget_usd", 0, money::usd_max)) {
    terms.budget = money::from_usd(*usd);
  }
  terms.requests_per_minute =
      wanted.integer("requests_per_minute", 1, 1'000'000).value_or(terms.requests_per_minute);
  terms.request_bytes_max =
      wanted.integer("max_request_bytes", 100, api_request::body_bytes_max).value_or(terms.request_bytes_max);
}

}  // namespace

service_registry::service_registry(actors::engine& engine, const run_manager& runs, config::home home)
    : engine_{engine}, runs_{runs}, home_{std::move(home)} {
  for (const auto& stored : engine_.journal().latest().services()) {
    const service_record terms = stored;
    auto& restored = by_port_[terms.port] = {std::make_shared<service_record>(terms)};
    if (member(stored, "is_held") == true) {
      restored.problem =
          "The store was restored or recovered, and may not count the latest spending. Serve it again.";
      continue;
    }
    try {
      restored.listening = listen(terms, nullptr);
    } catch (const input_error& error) {
      restored.problem = error.what();
      spdlog::warn("{}", error.what());
    }
  }
}

std::vector<std::string> service_registry::setting_names() {
  return {"host", "port", "budget_usd", "token", "new_token", "requests_per_minute", "max_request_bytes"};
}

std::unique_ptr<service> service_registry::listen(service_record terms,
                                                  std::shared_ptr<const speaker> ready) const {
  return std::make_unique<service>(std::move(terms), std::move(ready), [this](const service_record& current) {
    auto cast = casting::check(current.character, home_);
    cast.require_budget(current.pays().budget);
    return std::make_shared<speaker>(engine_, runs_, std::move(cast), current.pays(), [](const progress&) {});
  });
}

service_record service_registry::terms_for(uid_t owner, std::uint16_t port) const {
  const std::scoped_lock lock{mutex_};
  if (!by_port_.contains(port)) {
    return {.owner = owner, .port = port, .account = "service/" + random_hex(16)};
  }
  if (by_port_.at(port).terms->owner != owner) {
    throw input_error{"Somebody else serves on port {}. Give another --port.", port};
  }
  return *by_port_.at(port).terms;
}

api::service service_registry::start(uid_t owner, const json& character, const settings_reader& wanted,
                                     const progress_sink& report) {
  const std::scoped_lock change{one_change_at_a_time_};
  auto terms =
      terms_for(owner, static_cast<std::uint16_t>(wanted.integer("port", 0, 65535).value_or(usual_port)));
  auto cast = casting::check(character, home_);
  const auto named_host = wanted.text("host").value_or(terms.host);
  const auto host = named_host == "localhost" ? "127.0.0.1" : named_host;
  if (!terms.character.is_null() && (terms.character.at("name") != json(cast.name()) || host != terms.host)) {
    throw input_error{"{} is served at {}. Give another --port, or first: understudy serve --stop --port {}",
                      text_at(terms.character, "name"), terms.url(), terms.port};
  }
  terms.host = host;
  terms.character = character;
  set_limits(terms, wanted);
  const auto token = set_token(terms, wanted);
  cast.require_budget(terms.pays().budget);
  const auto ready = std::make_shared<speaker>(engine_, runs_, std::move(cast), terms.pays(), report);

  const std::scoped_lock lock{mutex_};
  const auto known = by_port_.find(terms.port);
  auto fresh = known != by_port_.end() && known->second.listening ? nullptr : listen(terms, ready);
  terms.port = fresh ? fresh->terms()->port : terms.port;
  engine_.journal().commit(std::move(store::transaction{}.put_service(terms.port, terms)));
  auto& own = by_port_[terms.port];
  if (fresh) {
    own = {nullptr, std::move(fresh)};
  } else {
    own.listening->change(std::move(terms), ready);
  }
  own.terms = own.listening->terms();
  auto described = describe(own);
  described.token.emplace(token);
  return described;
}

void service_registry::renew() {
  const std::scoped_lock lock{mutex_};
  for (const auto& [port, one] : by_port_) {
    if (one.listening) {
      one.listening->change(*one.terms, nullptr);
    }
  }
}

std::vector<api::service> service_registry::list(uid_t owner) const {
  const std::scoped_lock lock{mutex_};
  std::vector<api::service> all;
  for (const auto& [port, one] : by_port_) {
    if (one.terms->owner == owner) {
      all.push_back(describe(one));
    }
  }
  return all;
}

api::service service_registry::stop(uid_t owner, std::string_view port) {
  std::unique_lock change{one_change_at_a_time_};
  std::unique_lock lock{mutex_};
  const auto found = std::ranges::find_if(by_port_, [&](const auto& each) {
    return std::to_string(each.first) == port && each.second.terms->owner == owner;
  });
  if (found == by_port_.end()) {
    throw not_found{"Nothing is served on port {}. `understudy serve` lists what is.", port};
  }
  engine_.journal().commit(std::move(store::transaction{}.remove_service(found->first)));
  auto leaving = std::move(by_port_.extract(found).mapped());
  lock.unlock();
  change.unlock();
  // Waits for the replies that are on their way, so the spending is final.
  leaving.listening.reset();
  return describe(leaving);
}

api::service service_registry::describe(const entry& one) const {
  const auto& terms = *one.terms;
  return {spending_of(engine_.journal().latest().totals(terms.account), terms.pays().budget),
          terms.url(),
          terms.host,
          terms.port,
          text_at(terms.character, "name"),
          text_at(terms.character, "model"),
          terms.requests_per_minute,
          terms.request_bytes_max,
          one.problem};
}

}  // namespace understudy::daemon
