#pragma once

#include <filesystem>

#include "config/home.hpp"
#include "core/json_fwd.hpp"

// What backing up, restoring and recovering a store share.
namespace understudy::daemon {

/// A temporary folder. It lies under the uploads, so that the next start clears what a crash leaves.
struct scratch_folder {
  explicit scratch_folder(const config::home& home);
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  std::filesystem::path path;
};

/// Pauses the runs and suspends the services of a store that may lack the latest spending, because their
/// budgets may have less left than it shows. Returns the counts for the user.
json hold_spending(const std::filesystem::path& store_folder, const std::string& why);

/// Gives the folder's contents to its owner, because an administrator may have written them.
void chown_to_owner_of(const std::filesystem::path& folder);

}  // namespace understudy::daemon
