#include "daemon/prometheus.hpp"

#include <spdlog/spdlog.h>

#include "core/text.hpp"
#include "core/version.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t scrapers_max = 16;
constexpr std::chrono::seconds scraper_timeout{120};

class exposition {
public:
  using labels = std::vector<std::pair<std::string_view, std::string>>;

  /// Starts a metric family, to which the following samples belong.
  exposition& family(std::string_view name, std::string_view type, std::string_view help) {
    family_ = fmt::format("understudy_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_, help, type);
    return *this;
  }

  void sample(const labels& of, auto value, std::string_view suffix = "") {
    std::vector<std::string> pairs;
    for (const auto& [name, text] : of) {
      pairs.push_back(fmt::format("{}=\"{}\"", name, escaped(text)));
    }
    text_ +=
        fmt::format("{}{}{} {}\n", family_, suffix, of.empty() ? "" : '{' + join(pairs, ",") + '}', value);
  }

  const std::string& text() const { return text_; }

private:
  static std::string escaped(std::string_view text) {
    std::string safe;
    for (const char c : valid_utf8(text)) {
      safe += c == '\\' || c == '"' || c == '\n' ? "\\" : "";
      safe += c == '\n' ? 'n' : c;
    }
    return safe;
  }

  std::string family_;
  std::string text_;
};

void add_traffic(exposition& page, const gateway::traffic& traffic) {
  const auto for_each_model = [&](std::string_view name, std::string_view type, std::string_view help,
                                  auto member) {
    page.family(name, type, help);
    for (const auto& [model, reading] : traffic) {
      page.sample({{"model", model}}, reading.*member);
    }
  };
  for_each_model("calls_answered_total", "counter", "Requests that were answered.",
                 &gateway::model_traffic::answers);
  for_each_model("calls_waiting", "gauge", "Calls that wait for their turn, pace or money.",
                 &gateway::model_traffic::waiting);
  for_each_model("calls_in_flight", "gauge", "Requests on their way.", &gateway::model_traffic::in_flight);
  for_each_model("input_tokens_total", "counter", "Tokens read, as reported.",
                 &gateway::model_traffic::input_tokens);
  for_each_model("output_tokens_total", "counter", "Tokens written, as reported.",
                 &gateway::model_traffic::output_tokens);

  page.family("call_errors_total", "counter", "Attempts that got no answer.");
  for (const auto& [model, reading] : traffic) {
    for (std::size_t i = 0; i < reading.faults.size(); ++i) {
      page.sample({{"model", model}, {"kind", std::string{gateway::fault::kind_names.names.at(i)}}},
                  reading.faults.at(i));
    }
  }
}

void add_latency(exposition& page, const gateway::traffic& traffic) {
  page.family("call_duration_seconds", "histogram", "From a request's turn until its answer is on disk.");
  for (const auto& [model, reading] : traffic) {
    for (std::size_t i = 0; i < reading.answers_within.size(); ++i) {
      page.sample(
          {{"model", model}, {"le", fmt::format("{}", gateway::model_traffic::duration_bounds_s.at(i))}},
          reading.answers_within.at(i), "_bucket");
    }
    page.sample({{"model", model}, {"le", "+Inf"}}, reading.answers, "_bucket");
    page.sample({{"model", model}}, reading.answering_time.count(), "_sum");
    page.sample({{"model", model}}, reading.answers, "_count");
  }
}

void add_money(exposition& page, const store::reader& journal) {
  const auto totals = journal.totals_of_all_days();
  page.family("spent_usd_total", "counter", "What reported usage has cost.").sample({}, totals.spent.usd());
  page.family("unconfirmed_usd_total", "counter", "What may have been billed without a report.")
      .sample({}, totals.unconfirmed.usd());
  page.family("reserved_usd", "gauge", "The most that calls in flight and in batches can cost.")
      .sample({}, (totals.reserved + totals.in_batches).usd());
}

void add_runs(exposition& page, const store::reader& journal) {
  std::map<run_state, int> by_state;
  std::map<pause_reason, int> by_reason;
  std::int64_t in_batches = 0;
  for (const auto& run : journal.runs()) {
    const auto state_record = journal.state_record(run.id).value();
    ++by_state[state_record.state];
    by_reason[state_record.cause.reason] += state_record.state == run_state::paused ? 1 : 0;
    in_batches += journal.totals(run.id).calls_in_batches;
  }
  page.family("runs", "gauge", "Runs in the store.");
  for (const auto& state : run_state_names.all()) {
    page.sample({{"state", state}}, by_state[run_state_names.find(state).value()]);
  }
  page.family("runs_paused", "gauge", "Runs that wait for somebody to act.");
  for (const auto& reason : pause_reason_names.all()) {
    page.sample({{"reason", reason}}, by_reason[pause_reason_names.find(reason).value()]);
  }
  page.family("calls_in_batches", "gauge", "Calls that wait in providers' batches.").sample({}, in_batches);
}

}  // namespace

std::string prometheus_page(const actors::engine& engine) {
  exposition page;
  page.family("build_info", "gauge", "The daemon's version.")
      .sample({{"version", std::string{version()}}}, 1);
  const auto traffic = engine.traffic();
  add_traffic(page, traffic);
  add_latency(page, traffic);

  const auto& journal = engine.journal();
  const auto now = journal.snapshot();
  add_money(page, now);
  add_runs(page, now);
  page.family("store_bytes", "gauge", "The size of the store.").sample({}, journal.bytes_on_disk());
  page.family("store_writable", "gauge", "0 if its disk is nearly full, or a write has failed.")
      .sample({}, journal.failure() || journal.disk_space_warning() ? 0 : 1);
  return page.text();
}

std::unique_ptr<net::http_server> serve_metrics(const config::address& address,
                                                const actors::engine& engine) try {
  auto server = std::make_unique<net::http_server>(
      net::tcp_port{.port = address.port,
                    .host = address.host == "localhost" ? "127.0.0.1" : address.host,
                    .connections_max = scrapers_max,
                    .timeout = scraper_timeout},
      [&engine](net::exchange& exchange) {
        const bool is_scrape =
            exchange.head().method == "GET" && split(exchange.head().target, '?').front() == "/metrics";
        exchange.respond({is_scrape ? 200 : 404,
                          {{"Content-Type", std::string{prometheus_media_type}}},
                          is_scrape ? prometheus_page(engine) : "Only /metrics is here.\n"});
      });
  spdlog::info("metrics are on port {}", server->port());
  return server;
} catch (const std::system_error& error) {
  throw input_error{
      "Cannot offer metrics on {} port {}: {}. In config.toml, give metrics.listen a free port and an IP "
      "address of this machine.",
      address.host, address.port, error.code().message()};
}

}  // namespace understudy::daemon
