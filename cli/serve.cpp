#include "api/chat.hpp"
#include "cli/character_order.hpp"
#include "cli/wording.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "report/estimates.hpp"

namespace understudy::cli {
namespace {

constexpr std::string_view token_variable = "UNDERSTUDY_SERVE_TOKEN";

exit_status list_services(session& cli) {
  const std::vector<api::service> all = cli.daemon().get("/v1/services");
  text_table table{{"url", "name", "model", "spent", ""}};
  for (const auto& one : all) {
    table.push_back({one.url, one.name, one.model, spending_in_words(one), one.problem.value_or("")});
  }
  cli.out.result(all, all.empty() ? "Nothing is served. To serve a character: understudy serve RUN"
                                  : format_table(table));
  return exit_status::done;
}

exit_status stop_service(session& cli, const arguments& given) {
  api::check_reply character;
  if (!given.run.empty()) {
    character = cli.daemon().post("/v1/characters/check", character_order(cli, given));
  }
  std::vector<api::service> meant = cli.daemon().get("/v1/services");
  std::erase_if(meant, [&](const api::service& one) {
    return (given.port && one.port != *given.port) || (character.name && one.name != *character.name);
  });
  if (meant.size() != 1) {
    throw input_error{meant.empty() ? "No such character is served. `understudy serve` lists those that are."
                                    : "Several characters are served. Name one with --port."};
  }
  cli.out.show_progress(progress{"Waiting for the replies that are on their way"});
  const api::service stopped = cli.daemon().remove(fmt::format("/v1/services/{}", meant.front().port));
  cli.out.result(
      stopped, fmt::format("{} is no longer served. It spent {}.", stopped.name, spending_in_words(stopped)));
  return exit_status::done;
}

std::string token_in_words(const api::service& served, bool was_given) {
  if (served.token && served.token->is_string()) {
    return to_display_string(*served.token) + "  (shown only now)";
  }
  return was_given ? fmt::format("the value of {}", token_variable) : "as before; --new-token makes another";
}

}  // namespace

exit_status serve(session& cli, const arguments& given) {
  if (given.stops) {
    return stop_service(cli, given);
  }
  if (given.run.empty()) {
    if (given.budget_usd || given.port || given.wants_new_token || given.requests_per_minute ||
        given.request_bytes_max || !given.host.empty() || !given.model.empty()) {
      throw input_error{"Name the run or the character file to serve."};
    }
    return list_services(cli);
  }
  const auto token = given.wants_new_token ? std::nullopt : environment_value(std::string{token_variable});
  auto order = character_order(cli, given);
  order.update({{"host", given.host.empty() ? json() : json(given.host)},
                {"port", report::or_null(given.port)},
                {"token", report::or_null(token)},
                {"new_token", given.wants_new_token},
                {"requests_per_minute", report::or_null(given.requests_per_minute)},
                {"max_request_bytes", report::or_null(given.request_bytes_max)}});
  const api::service served = cli.daemon().post("/v1/services", order, cli.progress_lines());
  if (const auto& host = served.host; !host.starts_with("127.") && host != "::1") {
    cli.out.say("Other machines can reach this address, and it has no TLS. Put a TLS proxy in front of it.");
  }
  cli.out.result(
      served,
      fmt::format("The daemon serves {0}.\nBase URL: {1}\nModel:    {0}\nAPI key:  {2}\nSpent:    {3}\n"
                  "To end it: understudy serve --stop --port {4}",
                  served.name, served.url, token_in_words(served, token.has_value()),
                  spending_in_words(served), served.port));
  return exit_status::done;
}

}  // namespace understudy::cli
