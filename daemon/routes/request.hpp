#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <string>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/progress.hpp"
#include "net/server.hpp"
#include "net/url.hpp"

namespace understudy::daemon {

class not_found : public input_error {
public:
  using input_error::input_error;
};

class forbidden : public input_error {
public:
  using input_error::input_error;
};

/// In a pattern such as "/v1/runs/*", a star stands for any one segment.
bool path_matches(std::string_view pattern, const std::vector<std::string>& path);

class method_not_allowed : public input_error {
public:
  method_not_allowed(const std::string& message, std::string methods)
      : input_error{message}, allowed{std::move(methods)} {}

  /// The value for an Allow header.
  std::string allowed;
};

/// One request to the control API. The reply is one JSON document, unless it has been made a stream: then
/// it is JSON lines, of which the last has `result` or `error`, or else bytes, which an error cuts short.
class api_request {
public:
  static constexpr std::size_t body_bytes_max = 32 << 20;

  api_request(net::exchange& exchange, uid_t owner);

  net::exchange& exchange() const { return exchange_; }
  /// The user whose runs, keys and answers the request may use.
  uid_t owner() const { return owner_; }
  const std::vector<std::string>& path() const { return target_.segments; }
  /// "" if absent.
  std::string query(const std::string& name) const;
  bool has_query(const std::string& name) const { return target_.query.contains(name); }
  /// A JSON object, or null if there is no body. Throws `input_error`.
  json read_body();

  /// Sends one line, and so makes the reply a stream.
  void send_line(const json& line);
  /// Sends part of a file in a stream: as it is after a line that gives its size, if the client accepts
  /// `api::raw_pieces_type`, and otherwise within a line.
  void send_file_piece(std::string_view file, std::string_view piece);
  /// Sends part of a reply as it is. What the handler returns is then ignored.
  void send_bytes(std::string_view media_type, std::string_view piece);
  /// Sends progress as lines if the client accepts application/x-ndjson. It throws `net::peer_gone`
  /// once the client has left.
  progress_sink progress_reporter();

  void succeed(const json& result);
  void fail(const std::exception& error);

  /// If set, it is called once `succeed` has sent the reply.
  std::function<void()> after_reply;

private:
  enum class form { document, lines, bytes };

  bool accepts(std::string_view media_type) const;
  /// Does nothing if the reply is already a stream.
  void begin_stream(form kind, std::string_view media_type);
  void finish(int status, const json& document, http_headers headers = {});

  net::exchange& exchange_;
  uid_t owner_;
  net::target_parts target_;
  form reply_ = form::document;
  std::string last_step_;
  std::chrono::steady_clock::time_point last_progress_;
};

}  // namespace understudy::daemon
