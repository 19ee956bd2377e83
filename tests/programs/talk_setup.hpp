#pragma once

#include "net/client.hpp"
#include "tests/programs/evolve_setup.hpp"

namespace understudy::testing {

/// Writes marit.json: a character with no embedding model, and with these members too.
inline void write_marit(const lab& env, const json& more = json::object()) {
  json file{{"format", "understudy-character"},     {"version", 1},         {"name", "Marit"},
            {"description", "She runs the ferry."}, {"model", "lab/model"}, {"max_tokens", 100}};
  file.update(more);
  env.folder.write("marit.json", to_text(file));
}

inline std::string last_prompt(const lab& env) {
  return join(env.provider.chat_requests().back().turns(), "\n");
}

struct served_client {
  json service;
  std::string token = text_at(service, "token");

  http_response send(http_request request, net::send_options options = {}) const {
    request.headers.emplace_back("Authorization", "Bearer " + token);
    return net::http_client{}.fetch({service.at("url")}, std::move(request), std::move(options)).value();
  }

  http_response ask(const json& more = json::object(), net::send_options options = {}) const {
    json body{{"model", "any"}, {"messages", {{{"role", "user"}, {"content", "war war"}}}}};
    body.update(more);
    return send({"POST", "/chat/completions", {}, to_text(body)}, std::move(options));
  }
};

inline served_client serve_file(const lab& env, strings arguments = {"marit.json"}) {
  arguments.insert(arguments.begin(),
                   {"serve", "--port", "0", "--budget", "1", "--requests-per-minute", "1000"});
  return {env.query(arguments)};
}

}  // namespace understudy::testing
