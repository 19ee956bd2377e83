#include "daemon/routes/uploads.hpp"

#include <fstream>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace understudy::daemon {
namespace {

constexpr std::streamoff small_upload_bytes = 8 << 20;

}  // namespace

upload::~upload() {
  std::error_code ignored;
  remove(file, ignored);
}

simulation::data_files files_of(const config::experiment& experiment, const uploaded_data& data) {
  simulation::data_files files;
  for (const auto& [name, file_name] : experiment.data) {
    if (!data.contains(name)) {
      throw input_error{"data.{} was not sent. Upload it, and give its id under \"uploads\".", name};
    }
    files[name] = {data.at(name)->file, file_name};
  }
  for (const auto& [name, file] : data) {
    if (const auto slash = name.find('/'); slash != std::string::npos) {
      files[name] = {file->file, name.substr(slash + 1)};
    }
  }
  return files;
}

upload_spool::upload_spool(std::filesystem::path folder, const store::journal& journal)
    : folder_{std::move(folder)}, journal_{journal} {
  remove_all(folder_);
  create_directories(folder_);
}

std::string upload_spool::receive(uid_t owner, net::exchange& request) {
  auto id = random_hex(24);
  const auto received = std::make_shared<upload>(folder_ / id);
  std::ofstream copy{received->file, std::ios::binary};
  sha256 hash;
  std::optional<std::string> disk_space_warning;
  request.read_body_pieces([&](std::string_view piece) {
    disk_space_warning = disk_space_warning || copy.tellp() < small_upload_bytes
                             ? disk_space_warning
                             : journal_.disk_space_warning();
    if (disk_space_warning) {
      // Discard the rest: the client reads no reply until it has sent everything.
      return;
    }
    hash.add(piece);
    if (!copy.write(piece.data(), std::ssize(piece)).flush()) {
      throw_errno("Cannot copy the data into " + folder_.string());
    }
  });
  if (disk_space_warning) {
    throw input_error{"There is no room for the data. {}", *disk_space_warning};
  }
  received->digest = hash.finish();

  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{mutex_};
  std::erase_if(waiting_, [&](const auto& entry) { return now - entry.second.since > lifetime; });
  waiting_[{owner, id}] = {received, now};
  return id;
}

std::shared_ptr<const upload> upload_spool::take(uid_t owner, const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto match = waiting_.extract({owner, id});
  if (!match) {
    throw input_error{"There is no upload \"{}\". Send the file again.", id};
  }
  return match.mapped().data;
}

void upload_spool::put_back(uid_t owner, const uploaded_data& data) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, file] : data) {
    waiting_[{owner, file->file.filename().string()}] = {file, std::chrono::steady_clock::now()};
  }
}

}  // namespace understudy::daemon
