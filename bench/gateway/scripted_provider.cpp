// Serves the tests' scripted provider until standard input closes, and prints how to reach it.
// Usage: scripted_provider [SETTINGS], where SETTINGS is JSON with any of answers_in_form, follows_schemas,
// latency_ms, enforced, name, per_second, period_s and stated_period_s. GET /v1/log lists what it has
// received.

#include <fmt/format.h>

#include <iostream>
#include <thread>

#include "core/hash.hpp"
#include "core/names.hpp"
#include "core/text.hpp"
#include "tests/provider/formats.hpp"
#include "tests/provider/provider.hpp"
#include "tests/provider/rate_limit.hpp"
#include "tests/support/files.hpp"

namespace understudy::testing {
namespace {

constexpr enum_names<rate_limit::kind, 3> kind_names{{"bucket", "fixed_window", "sliding_window"}};

/// Replies with a profile to a request with a schema, with numbers to one that asks for them, and otherwise
/// with the default words.
scripted_reply reply_in_form(const chat_request& request) {
  auto reply = default_reply(request);
  const auto draw = seeded_number(0, {request.digest()});
  if (request.body.contains("response_format")) {
    const auto note = abbreviate(reply.text, 60);
    reply.text = to_text(
        {{"likes", {note, note + " too"}}, {"dislikes", {std::to_string(draw)}}, {"features", {note}}});
  } else if (contains(split(request.turns().back(), '\n').back(), "numbers")) {
    reply.text = fmt::format("{}, {}, {}", draw % 6 + 1, draw / 6 % 6 + 1, draw / 36 % 6 + 1);
  } else {
    reply.text += std::to_string(draw);
  }
  return reply;
}

using reply_function = scripted_reply (*)(const chat_request&);

reply_function chosen_replies(const json& settings) {
  if (settings.value("follows_schemas", false)) {
    return reply_in_requested_format;
  }
  return settings.value("answers_in_form", false) ? reply_in_form : default_reply;
}

/// Answers calls after a delay, refuses those beyond a rate limit, and logs each arrival.
class limited_script {
public:
  explicit limited_script(const json& settings)
      : reply_to_{chosen_replies(settings)},
        latency_{settings.value("latency_ms", 0)},
        counts_tokens_{settings.value("name", "") == "tokens"},
        limit_{{kind_names.find(settings.value("enforced", "bucket")).value(),
                settings.value("per_second", 1e9), settings.value("period_s", 1.0),
                settings.value("stated_period_s", 1.0), settings.value("name", "requests")}} {}

  void receive(const received_call& call) {
    const auto amount =
        static_cast<double>(counts_tokens_ ? call.request.input_tokens() + call.request.output_cap() : 1);
    http_headers headers;
    std::unique_lock lock{mutex_};
    const rate_limit::seconds now = std::chrono::steady_clock::now().time_since_epoch();
    const bool is_admitted = limit_.admit(now, amount, headers);
    arrivals_.push_back({{"time_s", now.count()}, {"amount", amount}, {"admitted", is_admitted}});
    lock.unlock();

    if (!is_admitted) {
      call.refuse(429, "rate_limit_exceeded", "Too fast.", headers);
      return;
    }
    std::this_thread::sleep_for(latency_);
    call.answer(reply_to_(call.request), headers);
  }

  json log(const scripted_provider& provider) {
    auto requests = json::array();
    for (const auto& request : provider.requests()) {
      requests.push_back({{"method", request.method},
                          {"target", request.target},
                          {"content_type", header_value(request.headers, "content-type")},
                          {"body", request.body}});
    }
    const std::scoped_lock lock{mutex_};
    return {{"arrivals", arrivals_}, {"requests", std::move(requests)}};
  }

private:
  reply_function reply_to_;
  std::chrono::milliseconds latency_;
  bool counts_tokens_;
  std::mutex mutex_;
  rate_limit limit_;
  json arrivals_ = json::array();
};

void serve(const json& settings) {
  const scratch_folder folder;
  const auto certificate = make_certificate(folder.path());
  limited_script script{settings};
  scripted_provider provider{certificate};
  provider.set_script([&](const received_call& call) { script.receive(call); });
  provider.intercept([&](const http_request& request, net::exchange& exchange, const auto& handle) {
    exchange.respond(request.target == "/v1/log" ? json_response(200, script.log(provider)) : handle());
  });
  std::cout << to_text({{"base_url", provider.base_url()},
                        {"ca_file", certificate.ca_file},
                        {"key", scripted_provider::key}})
            << '\n'
            << std::flush;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

}  // namespace
}  // namespace understudy::testing

int main(int argc, char** argv) try {
  understudy::testing::serve(understudy::json::parse(argc > 1 ? argv[1] : "{}"));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
