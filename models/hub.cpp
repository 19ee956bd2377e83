#include "models/hub.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/hub_request.hpp"
#include "net/url.hpp"

namespace understudy::models {
namespace {

constexpr int listing_pages_max = 50;

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_safe_relative_path(std::string_view path) {
  return std::ranges::none_of(split(path, '/'), [](std::string_view part) {
    return part.empty() || part == "." || part == ".." || part.find('\0') != std::string_view::npos;
  });
}

std::string encode_path(std::string_view path) {
  std::string encoded;
  for (const auto part : split(path, '/')) {
    encoded += '/' + net::percent_encode(part);
  }
  return encoded;
}

/// Takes only the query from the Link header, so that a reply cannot send our token to another host.
std::string next_page_query(const http_response& page) {
  const auto link = header_value(page.headers, "Link");
  const auto end = link.find(R"(>; rel="next")");
  const auto start = link.rfind('?', end);
  return std::string{end == std::string_view::npos || start > end ? "" : link.substr(start, end - start)};
}

std::runtime_error bad_reply_error(const std::string& repository, std::string_view what) {
  return std::runtime_error{
      fmt::format("The hub's reply for {} {}. Check HF_ENDPOINT, and try again.", repository, what)};
}

std::filesystem::path partial_path(const std::filesystem::path& file) {
  return file.string() + ".part";
}

std::uint64_t size_or_zero(const std::filesystem::path& file) {
  return exists(file) ? file_size(file) : 0;
}

}  // namespace

bool is_repository_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_./";
  return std::ranges::count(name, '/') == 1 && is_safe_relative_path(name) &&
         ascii_lower(name).find_first_not_of(allowed) == std::string::npos;
}

hub_repository::hub_repository(std::string name, const std::filesystem::path& folder, progress_sink report)
    : name_{std::move(name)}, report_{std::move(report)} {
  ensure(is_repository_name(name_), "a repository's name is checked before use");
  const auto status = [&] { return progress{"Looking up " + name_}; };
  const auto reply = send_hub_request({name_, "/api/models/" + name_ + "/revision/main", status}, report_);
  commit_ = text_at(parse_json(reply.body).value_or(json{}), "sha");
  if (!is_hex(commit_, 40)) {
    throw bad_reply_error(name_, "names no commit");
  }
  folder_ = folder / commit_;
  create_directories(folder_);
  list_files();
}

void hub_repository::list_files() {
  const auto status = [&] { return progress{"Listing " + name_}; };
  std::string query = "?recursive=true";
  for (int pages = 0; !query.empty(); ++pages) {
    const auto page = send_hub_request(
        {name_, fmt::format("/api/models/{}/tree/{}{}", name_, commit_, query), status}, report_);
    const auto entries = parse_json(page.body);
    if (!entries || !entries->is_array() || pages == listing_pages_max) {
      throw bad_reply_error(name_, "is not a list of files, or is too long");
    }
    for (const auto& entry : *entries) {
      if (text_at(entry, "type") != "file") {
        continue;
      }
      const auto path = text_at(entry, "path");
      const auto size = count_at(entry, "size");
      if (!size || !is_safe_relative_path(path)) {
        throw bad_reply_error(name_, fmt::format("lists \"{}\" with a bad name or size", printable(path)));
      }
      sizes_[path] = *size;
      if (const auto digest = text_at(member(entry, "lfs"), "oid"); is_hex(digest, 64)) {
        digests_[path] = digest;
      }
    }
    query = next_page_query(page);
  }
}

std::uint64_t hub_repository::bytes_missing(std::span<const std::string> paths) const {
  std::uint64_t bytes = 0;
  for (const auto& path : paths) {
    const auto present = std::max(size_or_zero(folder_ / path), size_or_zero(partial_path(folder_ / path)));
    bytes += sizes_.at(path) - std::min(present, sizes_.at(path));
  }
  return bytes;
}

void hub_repository::download_rest(const std::string& path, const std::filesystem::path& partial) const {
  const file_handle file{std::fopen(partial.c_str(), "abe"), std::fclose};
  const auto require = [&](bool succeeded) {
    if (!succeeded) {
      throw_errno("Cannot write " + partial.string());
    }
  };
  require(file && std::setvbuf(file.get(), nullptr, _IONBF, 0) == 0);
  const auto size = sizes_.at(path);
  std::atomic<std::uint64_t> received = file_size(partial);
  bool first_piece = false;

  hub_request request{name_, fmt::format("/{}/resolve/{}{}", name_, commit_, encode_path(path))};
  request.status = [&] { return progress{"Downloading " + printable(path), received, size}; };
  request.headers = [&] {
    first_piece = true;
    // A range cannot be empty, so start again if the last attempt failed just after the final byte.
    const auto start = received < size ? received.load() : 0;
    return start == 0 ? http_headers{} : http_headers{{"Range", fmt::format("bytes={}-", start)}};
  };
  request.on_body = [&](const http_response& head, std::string_view piece) {
    if (std::exchange(first_piece, false) && head.status != 206) {  // The server ignored the range.
      require(ftruncate(fileno(file.get()), 0) == 0);
      received = 0;
    }
    if (received + piece.size() > size) {
      remove(partial);
      throw bad_reply_error(name_, "is longer than the listed size of " + printable(path));
    }
    require(std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size());
    received += piece.size();
  };
  if (received < size) {
    send_hub_request(request, report_);
  }
  require(fsync(fileno(file.get())) == 0);
}

std::string hub_repository::download(const std::string& path) const {
  const auto file = folder_ / path;
  if (exists(file) && file_size(file) == sizes_.at(path)) {
    return digests_.contains(path) ? digests_.at(path) : hash_file(file, report_);
  }
  const auto partial = partial_path(file);
  create_directories(file.parent_path());
  download_rest(path, partial);
  auto digest = hash_file(partial, report_);
  if (file_size(partial) != sizes_.at(path) || (digests_.contains(path) && digest != digests_.at(path))) {
    remove(partial);
    throw bad_reply_error(name_, "does not match the listed size and SHA-256 of " + printable(path));
  }
  rename(partial, file);
  return digest;
}

}  // namespace understudy::models
