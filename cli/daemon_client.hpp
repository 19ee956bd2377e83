#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "api/runs.hpp"
#include "config/home.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/progress.hpp"
#include "net/client.hpp"

namespace understudy::cli {

/// The daemon did not answer, or went away in the middle of its answer.
class daemon_gone : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The daemon replied with status 404.
class not_found : public input_error {
public:
  using input_error::input_error;
};

/// A character or a pilot got no reply.
class no_answer : public std::runtime_error {
public:
  no_answer(const std::string& message, std::string why) : runtime_error{message}, reason{std::move(why)} {}

  /// What a run would have paused for, or "".
  std::string reason;
};

/// A client of the control API. It rethrows the daemon's errors as `setting_error`, `pictures_needed`,
/// `input_error` or else `std::runtime_error`.
class daemon_client {
public:
  /// Takes each line of a streamed reply but the last. The `text` of a file's piece may be any bytes.
  using line_sink = std::function<void(const json&)>;

  explicit daemon_client(config::home home) : home_{std::move(home)} {}

  const config::home& home() const { return home_; }

  /// A sentence that says where the daemon's log is.
  std::string log_hint() const;

  json get(const std::string& target, const line_sink& on_line = {});
  json post(const std::string& target, const json& body = json::object(), const line_sink& on_line = {});
  json remove(const std::string& target);
  /// Streams the file to the daemon, or the folder as a tar archive, and returns the upload's id.
  std::string upload(const std::filesystem::path& file, const progress_sink& report);
  /// For a reply that is no JSON. Throws unless all of it has come.
  void download(const std::string& target, const std::function<void(std::string_view)>& take);

private:
  /// Gives the body of a reply that is no error to `options.on_body`.
  void fetch(http_request request, net::send_options options);
  json exchange(http_request request, net::send_options options, const line_sink& on_line);

  config::home home_;
  net::http_client http_;
};

/// "/v1/runs/RUN" and then `rest`.
std::string run_target(std::string_view run, std::string_view rest = "");

/// The values in this process of the key variables that the reply names.
json keys_for(const api::check_reply& needs);

}  // namespace understudy::cli
