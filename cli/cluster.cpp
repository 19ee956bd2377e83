#include "config/cluster.hpp"

#include <pwd.h>
#include <unistd.h>

#include "cli/commands.hpp"
#include "core/error.hpp"

namespace understudy::cli {
namespace {

/// The shared daemon has a user of its own, who could not read a key that root has written.
void give_to_shared_daemon(const certificate_files& files) {
  const auto* const user = getpwnam("understudy");
  if (!user || geteuid() != 0) {
    return;
  }
  for (const auto& path :
       {files.ca_file, files.certificate_file, files.key_file, files.key_file.parent_path()}) {
    if (lchown(path.c_str(), user->pw_uid, user->pw_gid) != 0) {
      throw_errno("Cannot change the owner of " + path.string());
    }
  }
}

}  // namespace

exit_status make_certificates(session& cli, const arguments& args) {
  constexpr std::chrono::days lifetime{5 * 365};
  const auto home = cli.home();
  const auto folder = args.folder.empty() ? home.cluster() : absolute(args.folder);
  const auto coordinator = folder / "coordinator";
  const auto worker = folder / "worker";
  if (exists(coordinator) || exists(worker)) {
    throw input_error{
        "{} already has certificates, and is left as it is. To shut out those who hold them, delete it "
        "first.",
        folder.string()};
  }
  const certificate_authority authority{lifetime};
  const auto coordinators_files = authority.issue(coordinator, tls_side::server);
  if (home.is_shared) {
    give_to_shared_daemon(coordinators_files);
  }
  authority.issue(worker, tls_side::client);
  cli.out.result({{"coordinator", coordinator}, {"worker", worker}},
                 fmt::format("Wrote certificates for five years. Add this to {}, and restart the daemon:\n"
                             "  [cluster]\n  listen = \"0.0.0.0:7642\"\n  certificates = {}\n"
                             "Copy the folder {} to each other machine, and there run:\n"
                             "  understudyd --join THIS_HOST:7642 --certificates FOLDER",
                             home.config_file().string(), to_text(coordinator), worker.string()));
  return exit_status::done;
}

}  // namespace understudy::cli
