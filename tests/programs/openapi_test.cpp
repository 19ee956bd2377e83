#include <re2/re2.h>

#include <set>

#include "core/files.hpp"
#include "net/client.hpp"
#include "simulation/schema.hpp"
#include "tests/programs/character_setup.hpp"

namespace understudy::testing {
namespace {

/// Makes a field that the description lacks an error too.
void forbid_other_members(json& schema) {
  if (schema.contains("type") && schema.contains("properties")) {
    schema.emplace("additionalProperties", false);
  }
  if (schema.is_structured()) {
    std::ranges::for_each(schema, forbid_other_members);
  }
}

/// Calls the daemon, and validates both request and reply against the daemon's OpenAPI description.
class validating_client {
public:
  explicit validating_client(const lab& env)
      : daemon_{.base_url = "http://understudy", .socket_path = env.home / "daemon.sock"},
        description_(json::parse(http_.fetch(daemon_, {"GET", "/v1/openapi.json"}).value().body)) {
    forbid_other_members(description_);
    for (const auto& [path, methods] : description_.at("paths").items()) {
      for (const auto& [method, operation] : methods.items()) {
        untried.insert(fmt::format("{} {}", method, path));
      }
    }
  }

  /// `route` is as in `untried`, with `values` for its braces. A `body` that is a string goes as bytes.
  json call(const std::string& route, const strings& values = {}, const json& body = nullptr,
            int status = 200) {
    SCOPED_TRACE(route);
    const auto parts = split(route, ' ');
    const auto& operation = description_.at("paths").at(std::string{parts[1]}).at(std::string{parts[0]});
    http_request request{std::string{parts[0]}, std::string{parts[1]} + query, headers};
    std::ranges::transform(request.method, request.method.begin(), [](char c) { return c - 'a' + 'A'; });
    for (const auto& value : values) {
      RE2::Replace(&request.target, R"(\{\w+\})", value);
    }
    if (body.is_object()) {
      expect_valid(operation.at("requestBody").at("content").at("application/json"), to_text(body));
    }
    if (!body.is_null()) {
      request.body = body.is_string() ? body.get<std::string>() : to_text(body);
    }

    const auto reply = route == "get /v1/events" ? fetch_first_line(std::move(request))
                                                 : http_.fetch(daemon_, std::move(request)).value();
    EXPECT_EQ(reply.status, status) << reply.body;
    untried.erase(status == 200 ? route : "");
    return read(reply, reply.status == 200 ? operation.at("responses").at("200")
                                           : description_.at("components").at("responses").at("Error"));
  }

  http_headers headers;
  std::string query;
  /// The routes that no call has succeeded on yet, such as "get /v1/runs/{run}".
  std::set<std::string> untried;

private:
  http_response fetch_first_line(http_request request) {
    std::string text;
    const auto until_line_ends = [&](const auto&, std::string_view piece) {
      return !(text += piece).ends_with('\n');
    };
    auto reply = http_.fetch(daemon_, std::move(request), {.on_body = until_line_ends}).value();
    reply.body = text;
    return reply;
  }

  json read(const http_response& reply, const json& described) const {
    const std::string type{split(header_value(reply.headers, "content-type"), ';').front()};
    const auto& media = described.at("content").at(type);
    if (!type.ends_with("json")) {
      return nullptr;
    }
    const auto lines = split_trimmed(reply.body, '\n');
    for (const auto& line : lines) {
      expect_valid(media, line);
    }
    const auto last = json::parse(lines.back());
    return type == "application/json" ? last : last.value("result", last);
  }

  void expect_valid(const json& media, std::string_view document) const {
    const simulation::reply_schema schema{
        {{"properties", {{"body", media.at("schema")}}}, {"components", description_.at("components")}}};
    const auto read = schema.read(fmt::format(R"({{"body": {}}})", document));
    EXPECT_TRUE(read) << read.error() << '\n' << document.substr(0, 2000);
  }

  net::http_client http_;
  net::endpoint daemon_;
  json description_;
};

TEST(openapi, describes_the_routes_that_the_daemon_has_and_no_others) {
  const lab env;
  env.query({"daemon", "start"});
  std::set<std::string> described;
  for (auto route : validating_client{env}.untried) {
    RE2::GlobalReplace(&route, R"(\{\w+\})", "*");
    described.insert(route);
  }
  std::set<std::string> routed;
  const auto source = read_file(source_file("daemon/routes/control_api.cpp"));
  re2::StringPiece rest{source};
  for (std::string method, path;
       RE2::FindAndConsume(&rest, R"re(\{"([A-Z]+)", "(/v1/[^"]+)")re", &method, &path);) {
    routed.insert(ascii_lower(method) + ' ' + path);
  }
  EXPECT_EQ(described, routed);
}

void try_runs(validating_client& api, const lab& env, const json& keys) {
  const auto run_request = [&](int seed) {
    return json{{"experiment",
                 {{"study", "reviews"},
                  {"model", "lab/model"},
                  {"seed", seed},
                  {"budget_usd", 1},
                  {"max_calls", 1},
                  {"data", {{"reviews", "reviews.jsonl"}}},
                  {"reviews", {{"users", 2}}}}},
                {"uploads", {{"reviews", api.call("post /v1/uploads", {}, synthetic_reviews(2)).at("id")}}}};
  };
  const auto start_until_paused = [&](int seed) {
    auto body = run_request(seed);
    body["keys"] = keys;
    const std::string run = api.call("post /v1/runs", {}, body).at("id");
    EXPECT_THAT(env.command({"watch", run}), exits(3));
    return run;
  };
  api.call("post /v1/check", {}, {{"experiment", run_request(1).at("experiment")}});
  api.call("post /v1/check", {}, {{"experiment", {{"study", "revews"}}}}, 400);
  api.call("post /v1/estimate", {}, run_request(1));

  const auto run = start_until_paused(1);
  api.call("post /v1/runs/{run}/pause", {run});
  api.call("post /v1/runs/{run}/resume", {run}, {{"max_calls", 9}, {"keys", keys}});
  EXPECT_THAT(env.command({"watch", run}), exits(0));
  for (const std::string part :
       {"", "/check", "/summary", "/report", "/page", "/live", "/events", "/rows", "/units", "/export"}) {
    api.call("get /v1/runs/{run}" + part, {run});
  }
  api.query = "?cursor=&limit=1";
  api.call("get /v1/runs/{run}/units", {run});
  api.call("get /v1/runs/{run}/rows", {run});
  api.query = "";
  api.call("get /v1/events");
  api.call("get /v1/runs/{run}/units/{unit}", {run, "u0%2Fscp"});

  const auto second_run = start_until_paused(2);
  api.call("post /v1/runs/{run}/cancel", {second_run});
  api.call("get /v1/runs");
  api.call("delete /v1/runs/{run}", {second_run});
  api.call("get /v1/runs/{run}", {second_run}, nullptr, 404);
}

void try_talk(validating_client& api, const lab& env) {
  write_character_experiment(env, "", "budget_usd = 1", "");
  const json character{{"run", env.run().document().at("id")}};
  api.call("post /v1/characters/check", {}, character);
  const std::string conversation = api.call("post /v1/conversations", {}, character).at("id");
  api.call("post /v1/conversations/{conversation}/messages", {conversation}, {{"text", "ale"}});
  api.call("post /v1/conversations/{conversation}/messages", {conversation}, {{"retry", true}});
  api.call("post /v1/conversations/{conversation}/memory", {conversation});
  api.call("post /v1/conversations/{conversation}/forget", {conversation}, {{"all", true}});
  api.call("post /v1/conversations/{conversation}/undo", {conversation});
  const auto card = api.call("post /v1/uploads", {}, R"({"name": "Meg"})");
  api.call("post /v1/characters/import", {}, {{"upload", card.at("id")}});
  api.call("post /v1/conversations", {}, character);
  const auto service =
      api.call("post /v1/services", {}, {{"run", character.at("run")}, {"port", 0}, {"budget_usd", 1}});
  api.call("get /v1/services");
  api.call("post /v1/view", {}, character);
  api.call("delete /v1/view");
  api.call("delete /v1/services/{port}", {to_text(service.at("port"))});
}

TEST(openapi, every_request_and_response_matches_the_description) {
  const lab env;
  env.query({"daemon", "start"});
  validating_client api{env};
  const json keys{{"LAB_KEY", scripted_provider::key}};
  api.call("post /v1/doctor", {}, {{"keys", keys}});
  api.headers = {{"Accept", "application/x-ndjson"}};
  try_runs(api, env, keys);
  try_talk(api, env);
  const auto pairs = api.call("post /v1/uploads", {}, "id,text,reference\n7,a b,a c\n8,b,b\n");
  api.call("post /v1/score", {}, {{"upload", pairs.at("id")}});
  const auto survey =
      api.call("post /v1/uploads", {}, read_file(source_file("tests/programs/qualtrics/tea.qsf")));
  api.call("post /v1/import", {}, {{"upload", survey.at("id")}, {"name", "tea.qsf"}});
  for (const auto* route : {"get /v1/daemon", "get /v1/studies", "get /v1/openapi.json", "get /v1/metrics",
                            "get /v1/backup", "post /v1/cache/prune", "post /v1/daemon/stop"}) {
    api.call(route);
  }
  EXPECT_THAT(api.untried, IsEmpty());
}

TEST(openapi, allows_the_lenient_forms_that_the_daemon_takes) {
  const lab env;
  env.query({"daemon", "start"});
  validating_client api{env};
  api.call("post /v1/uploads");
  api.call("post /v1/runs/{run}/resume", {"none"}, {{"keys", nullptr}, {"retry_failed", nullptr}}, 404);
  api.call("post /v1/conversations/{conversation}/forget", {"none"}, {{"facts", "One fact."}}, 404);
}

}  // namespace
}  // namespace understudy::testing
