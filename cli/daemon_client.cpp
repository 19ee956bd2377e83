#include "cli/daemon_client.hpp"

#include "api/media_types.hpp"
#include "cli/folder_archive.hpp"
#include "core/files.hpp"
#include "core/picture.hpp"
#include "core/settings.hpp"
#include "net/url.hpp"

namespace understudy::cli {
namespace {

/// A request may have to download a model or build a server. A daemon that dies closes the socket.
constexpr std::chrono::hours request_time_max{24};

[[noreturn]] void throw_reported(const json& error) {
  const auto message = text_at(error, "message");
  if (error.contains("setting")) {
    throw setting_error{text_at(error, "setting"), message};
  }
  if (error.contains("pictures")) {
    throw pictures_needed{error.at("pictures").get<std::vector<picture_reference>>()};
  }
  if (error.contains("reason")) {
    throw no_answer{message, text_at(error, "reason")};
  }
  if (count_at(error, "status") == 404) {
    throw not_found{message};
  }
  if (count_at(error, "status").value_or(500) < 500) {
    throw input_error{message};
  }
  throw std::runtime_error{message.empty() ? "The daemon's reply makes no sense." : message};
}

/// Removes a stream's first line, once all of it has come. A raw piece that follows it becomes its `text`.
std::optional<json> take_line(std::string& unread, bool has_raw_pieces) {
  const auto end = unread.find('\n');
  if (end == std::string::npos) {
    return std::nullopt;
  }
  auto line = parse_own_json(std::string_view{unread}.substr(0, end));
  const std::size_t bytes = has_raw_pieces ? count_at(line, "bytes").value_or(0) : 0;
  if (unread.size() - end - 1 < bytes) {
    return std::nullopt;
  }
  if (bytes > 0) {
    line["text"] = unread.substr(end + 1, bytes);
  }
  unread.erase(0, end + 1 + bytes);
  return std::make_optional(std::move(line));
}

}  // namespace

std::string daemon_client::log_hint() const {
  if (home_.is_shared) {
    return "`journalctl -u understudy` has its log.";
  }
  return exists(home_.log_file()) ? fmt::format("Its log is {}.", home_.log_file().string())
                                  : "Under systemd, `journalctl --user -u understudy` has its log.";
}

json daemon_client::get(const std::string& target, const line_sink& on_line) {
  return exchange({"GET", target}, {}, on_line);
}

json daemon_client::post(const std::string& target, const json& body, const line_sink& on_line) {
  return exchange({"POST", target, {{"Content-Type", "application/json"}}, to_text(body)}, {}, on_line);
}

json daemon_client::remove(const std::string& target) {
  return exchange({"DELETE", target}, {}, {});
}

std::string daemon_client::upload(const std::filesystem::path& file, const progress_sink& report) {
  const auto source = is_directory(file) ? pack_folder(file) : open_to_read(file);
  progress sent{"Sending " + file.filename().string(), 0, is_regular_file(file) ? file_size(file) : 0};
  net::send_options options;
  options.next_body_piece = [&] {
    std::string piece(std::size_t{1} << 18, '\0');
    piece.resize(std::fread(piece.data(), 1, piece.size(), source.get()));
    if (std::ferror(source.get()) != 0) {
      throw_errno("Cannot read " + file.string());
    }
    sent.bytes_done += piece.size();
    report(sent);
    return piece;
  };
  return exchange({"POST", "/v1/uploads"}, std::move(options), {}).at("id");
}

void daemon_client::download(const std::string& target, const std::function<void(std::string_view)>& take) {
  fetch({"GET", target}, {.on_body = [&](const auto&, std::string_view piece) {
          take(piece);
          return true;
        }});
}

void daemon_client::fetch(http_request request, net::send_options options) {
  options.timeout = request_time_max;
  const auto response =
      http_.fetch({"http://understudy", "", home_.socket()}, std::move(request), std::move(options));
  if (!response) {
    throw daemon_gone{"The daemon has stopped answering. " + log_hint()};
  }
  if (!response->ok()) {
    throw_reported(member(parse_json(response->body).value_or(json{}), "error"));
  }
}

json daemon_client::exchange(http_request request, net::send_options options, const line_sink& on_line) {
  std::string unread;
  std::optional<json> last_line;
  bool streamed = false;
  options.on_body = [&](const http_response& head, std::string_view piece) {
    const auto type = header_value(head.headers, "content-type");
    streamed = type == "application/x-ndjson" || type == api::raw_pieces_type;
    unread += piece;
    while (auto line = streamed ? take_line(unread, type == api::raw_pieces_type) : std::nullopt) {
      if (line->contains("result") || line->contains("error")) {
        last_line = std::move(line);
      } else {
        on_line(*line);
      }
    }
    return true;
  };
  if (on_line) {
    request.headers.emplace_back("Accept", fmt::format("application/x-ndjson, {}", api::raw_pieces_type));
  }

  fetch(std::move(request), std::move(options));
  if (streamed && !last_line) {
    throw daemon_gone{"The daemon has stopped answering. " + log_hint()};
  }
  if (streamed && last_line->contains("error")) {
    throw_reported(last_line->at("error"));
  }
  return streamed ? last_line->at("result") : parse_own_json(unread);
}

std::string run_target(std::string_view run, std::string_view rest) {
  return fmt::format("/v1/runs/{}{}", net::percent_encode(run), rest);
}

json keys_for(const api::check_reply& needs) {
  auto keys = json::object();
  for (const auto& variable : needs.key_variables) {
    if (const auto value = environment_value(variable)) {
      keys[variable] = *value;
    }
  }
  return keys;
}

}  // namespace understudy::cli
