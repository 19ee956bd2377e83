#include "api/chat.hpp"
#include "cli/character_request.hpp"
#include "cli/describe.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "report/estimates.hpp"

namespace understudy::cli {
namespace {

constexpr std::string_view token_variable = "UNDERSTUDY_SERVE_TOKEN";

exit_status list_services(session& cli) {
  const std::vector<api::service> all = cli.daemon().get("/v1/services");
  text_table table{{"url", "name", "model", "spent", ""}};
  for (const auto& service : all) {
    table.push_back(
        {service.url, service.name, service.model, describe_spending(service), service.problem.value_or("")});
  }
  cli.out.result(all, all.empty() ? "Nothing is served. To serve a character: understudy serve RUN"
                                  : format_table(table));
  return exit_status::done;
}

exit_status stop_service(session& cli, const arguments& args) {
  const auto name = args.run.empty() ? "" : character_name(cli, args);
  std::vector<api::service> matches = cli.daemon().get("/v1/services");
  std::erase_if(matches, [&](const api::service& service) {
    return (args.port && service.port != *args.port) || (!name.empty() && service.name != name);
  });
  if (matches.size() != 1) {
    throw input_error{matches.empty()
                          ? "No such character is served. `understudy serve` lists those that are."
                          : "Several characters are served. Name one with --port."};
  }
  cli.out.show_progress(progress{"Waiting for the replies that are on their way"});
  const api::service stopped = cli.daemon().remove(fmt::format("/v1/services/{}", matches.front().port));
  cli.out.result(
      stopped, fmt::format("{} is no longer served. It spent {}.", stopped.name, describe_spending(stopped)));
  return exit_status::done;
}

std::string describe_token(const api::service& served, bool is_from_environment) {
  if (served.token && served.token->is_string()) {
    return to_display_string(*served.token) + "  (shown only now)";
  }
  return is_from_environment ? fmt::format("the value of {}", token_variable)
                             : "as before; --new-token makes another";
}

}  // namespace

exit_status serve(session& cli, const arguments& args) {
  if (args.stop_serving) {
    return stop_service(cli, args);
  }
  if (args.run.empty()) {
    if (args.budget_usd || args.port || args.wants_new_token || args.requests_per_minute ||
        args.request_bytes_max || !args.host.empty() || !args.model.empty() || !args.user_name.empty()) {
      throw input_error{"Name the run or the character file to serve."};
    }
    return list_services(cli);
  }
  const auto token = args.wants_new_token ? std::nullopt : environment_value(std::string{token_variable});
  auto request = character_request(cli, args);
  request.update({{"host", args.host.empty() ? json() : json(args.host)},
                  {"port", report::or_null(args.port)},
                  {"token", report::or_null(token)},
                  {"new_token", args.wants_new_token},
                  {"requests_per_minute", report::or_null(args.requests_per_minute)},
                  {"max_request_bytes", report::or_null(args.request_bytes_max)}});
  const api::service served = cli.daemon().post("/v1/services", request, cli.progress_lines());
  if (const auto& host = served.host; !host.starts_with("127.") && host != "::1") {
    cli.out.say("Other machines can reach this address, and it has no TLS. Put a TLS proxy in front of it.");
  }
  cli.out.result(
      served,
      fmt::format("The daemon serves {0}.\nBase URL: {1}\nModel:    {0}\nAPI key:  {2}\nSpent:    {3}\n"
                  "To end it: understudy serve --stop --port {4}",
                  served.name, served.url, describe_token(served, token.has_value()),
                  describe_spending(served), served.port));
  return exit_status::done;
}

}  // namespace understudy::cli
