#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "config/experiment.hpp"
#include "net/server.hpp"
#include "simulation/study.hpp"
#include "store/journal.hpp"

namespace understudy::daemon {

/// A data file as it was sent to us. The copy is deleted with this object.
struct upload {
  std::filesystem::path file;
  std::string digest;

  explicit upload(std::filesystem::path path) : file{std::move(path)} {}
  upload(const upload&) = delete;
  upload& operator=(const upload&) = delete;
  ~upload();
};

/// By their names under `[data]`, and pictures by their `upload_name`.
using uploaded_data = std::map<std::string, std::shared_ptr<const upload>>;

/// The data as a study reads it. Throws `input_error` if a file that the experiment names was not sent.
simulation::data_files files_of(const config::experiment& experiment, const uploaded_data& data);

/// Holds data files from when they arrive until a request uses them. Thread-safe.
class upload_spool {
public:
  /// An upload that is unused for this long is deleted when the next one arrives.
  static constexpr std::chrono::hours lifetime{1};

  /// Empties the folder of whatever a crash left there.
  upload_spool(std::filesystem::path folder, const store::journal& journal);

  /// Copies the request's body to disk, and returns its id. A large body is refused if the store's disk is
  /// nearly full.
  std::string receive(uid_t owner, net::exchange& request);
  /// Each upload can be taken once. Throws `input_error`.
  std::shared_ptr<const upload> take(uid_t owner, const std::string& id);
  /// Lets these be taken once more.
  void put_back(uid_t owner, const uploaded_data& data);

private:
  struct waiting {
    std::shared_ptr<const upload> data;
    std::chrono::steady_clock::time_point since;
  };

  std::filesystem::path folder_;
  const store::journal& journal_;
  std::mutex mutex_;
  std::map<std::pair<uid_t, std::string>, waiting> waiting_;
};

}  // namespace understudy::daemon
