#include "models/hub_request.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <future>
#include <thread>

#include "core/calendar.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "net/download.hpp"

namespace understudy::models {
namespace {

/// The most consecutive attempts that may fail without downloading a new byte.
constexpr int failures_max = 5;
constexpr std::chrono::milliseconds first_retry_delay{250};
constexpr std::chrono::seconds rate_window{300};
constexpr std::chrono::minutes stall_time_max{2};
constexpr std::chrono::hours transfer_time_max{24};

std::string hub_url() {
  auto url = environment_value("HF_ENDPOINT").value_or("https://huggingface.co");
  if (!url.starts_with("https://") && !url.starts_with("http://")) {
    throw input_error{"HF_ENDPOINT must begin with https:// or http://. Correct it, or unset it."};
  }
  url.erase(url.find_last_not_of('/') + 1);
  return url;
}

/// `HF_TOKEN`, or else the one that `hf auth login` has saved.
std::optional<std::string> hub_token() {
  if (const auto token = environment_value("HF_TOKEN")) {
    return trimmed(*token);
  }
  const auto cache =
      environment_value("XDG_CACHE_HOME").value_or(environment_value("HOME").value_or("") + "/.cache");
  const auto file = environment_value("HF_TOKEN_PATH")
                        .value_or(environment_value("HF_HOME").value_or(cache + "/huggingface") + "/token");
  const auto saved = access(file.c_str(), R_OK) == 0 ? trimmed(read_file(file)) : "";
  return saved.empty() ? std::nullopt : std::optional{saved};
}

http_headers hub_headers(const hub_request& request) {
  auto headers = request.headers ? request.headers() : http_headers{};
  if (const auto token = hub_token()) {
    headers.emplace_back("Authorization", "Bearer " + *token);
  }
  return headers;
}

/// The exchange runs on another thread, so that this one can report progress and time out a silent server.
net::response_result try_hub_once(const hub_request& request, const progress_sink& report) {
  using clock = std::chrono::steady_clock;
  std::atomic<clock::time_point> last_received = clock::now();
  net::send_options options{.timeout = transfer_time_max};
  if (request.on_body) {
    options.on_body = [&](const http_response& head, std::string_view piece) {
      request.on_body(head, piece);
      last_received = clock::now();
      return true;
    };
  }
  net::http_client client;
  auto reply = std::async(std::launch::async, [&, headers = hub_headers(request)] {
    return net::fetch_following_redirects(client, hub_url() + request.target, headers, options);
  });
  // Stops the client on every exit, before the destructor of `reply` waits for the exchange.
  const std::unique_ptr<net::http_client, void (*)(net::http_client*)> stop_guard{
      &client, [](net::http_client* running) { running->stop(); }};
  do {
    report(request.status());
    if (clock::now() - last_received.load() > stall_time_max) {
      return unexpected{
          net::transport_error{net::transport_error::kind::timeout, true, "The hub stopped responding"}};
    }
  } while (reply.wait_for(report_interval) != std::future_status::ready);
  return reply.get();
}

void throw_if_refused(const http_response& reply, const std::string& repository) {
  const auto* token_remedy = hub_token() ? "check that HF_TOKEN, or the saved login, gives access to it"
                                         : "use `hf auth login`, or set HF_TOKEN where the daemon starts";
  if (header_value(reply.headers, "X-Error-Code") == "GatedRepo") {
    throw input_error{"The model {} is gated. Accept its terms on its Hugging Face page, and {}.", repository,
                      token_remedy};
  }
  // The hub answers 401 for a repository that does not exist, so as not to reveal private ones.
  if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
    throw input_error{
        "The hub has no model {} that we may read (HTTP {}). Check the name; if it is private or gated, {}.",
        repository, reply.status, token_remedy};
  }
}

bool is_transient(const net::response_result& reply) {
  if (!reply) {
    return reply.error().cause != net::transport_error::kind::certificate;
  }
  return reply->status >= 500 || reply->status == 408 || reply->status == 429;
}

/// How long a 429 asks us to wait, from `RateLimit: "api";r=0;t=123` or else Retry-After.
std::chrono::milliseconds requested_wait(const net::response_result& reply) {
  if (!reply || reply->status != 429) {
    return {};
  }
  const auto limit = header_value(reply->headers, "RateLimit");
  const auto position = limit.find(";t=");
  const auto digits = position == std::string_view::npos ? header_value(reply->headers, "Retry-After")
                                                         : limit.substr(position + 3);
  int seconds = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
  return seconds < 0 ? rate_window / (failures_max - 1)
                     : std::min(std::chrono::seconds{seconds}, rate_window);
}

}  // namespace

http_response send_hub_request(const hub_request& request, const progress_sink& report) {
  auto furthest = request.status().bytes_done;
  for (int failures = 0;;) {
    auto reply = try_hub_once(request, report);
    if (reply && reply->ok()) {
      return std::move(*reply);
    }
    if (reply) {
      throw_if_refused(*reply, request.repository);
    }
    auto status = request.status();
    failures = status.bytes_done > furthest ? 0 : failures + 1;
    furthest = std::max(furthest, status.bytes_done);
    if (failures == failures_max || !is_transient(reply)) {
      throw std::runtime_error{fmt::format(
          "Cannot fetch {} ({}). Check the network and HF_ENDPOINT, and try again: what has arrived is kept.",
          request.repository, reply ? fmt::format("HTTP {}", reply->status) : reply.error().message)};
    }
    const auto wait = requested_wait(reply);
    if (wait.count() > 0) {
      status.step = fmt::format("Waiting {} for the hub's rate limit", format_duration(wait));
    }
    for (auto left = std::max(wait, first_retry_delay * (1 << failures)); left.count() > 0;
         left -= report_interval) {
      report(status);
      std::this_thread::sleep_for(report_interval);
    }
  }
}

}  // namespace understudy::models
