#include "daemon/store_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "store/journal.hpp"

namespace understudy::daemon {

namespace fs = std::filesystem;

scratch_folder::scratch_folder(const config::home& home) : path{home.uploads() / random_hex(16)} {
  make_folder(path);
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  remove_all(path, ignored);
}

json hold_spending(const fs::path& store_folder, const std::string& why) {
  store::journal journal{store_folder};
  const auto stored = journal.latest();
  store::transaction changes;
  auto paused = json::array();
  const auto runs = stored.runs();
  for (const auto& run : runs) {
    if (auto state_record = stored.state_record(run.id).value(); state_record.state == run_state::running) {
      state_record.state = run_state::paused;
      state_record.cause = {pause_reason::user, why};
      changes.put_state_record(run.id, state_record);
      paused.push_back(run.id);
    }
  }
  auto services = stored.services();
  for (auto& service : services) {
    service["is_held"] = true;
    changes.put_service(service.at("port"), service);
  }
  journal.commit(std::move(changes));
  const auto is_other_users = [owner = stored.owner()](const auto& run) { return run.owner != owner; };
  return {{"runs", runs.size()},
          {"other_users_runs", std::ranges::count_if(runs, is_other_users)},
          {"paused_runs", paused},
          {"held_services", services.size()}};
}

void chown_to_owner_of(const fs::path& folder) {
  struct stat info{};
  if (stat(folder.c_str(), &info) != 0 || info.st_uid == geteuid()) {
    return;
  }
  for (const auto& entry : fs::recursive_directory_iterator{folder}) {
    if (lchown(entry.path().c_str(), info.st_uid, info.st_gid) != 0 && errno != ENOENT) {
      throw_errno("Cannot change the owner of " + entry.path().string());
    }
  }
}

}  // namespace understudy::daemon
