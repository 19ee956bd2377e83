#pragma once

#include <string>
#include <vector>

#include "api/document.hpp"

// The documents about the daemon itself. openapi.json describes each member.
namespace understudy::api {

struct worker {
  std::string name;
  std::int64_t evaluators = 0;
  std::int64_t texts = 0;
};
UNDERSTUDY_API_DOCUMENT(worker, name, evaluators, texts)

struct daemon_status {
  bool running = true;
  std::int64_t pid = 0;
  std::string version;
  std::string home;
  bool shared = false;
  bool systemd = false;
  bool stopping = false;
  std::vector<std::string> restored_runs;
  std::vector<worker> workers;
};
UNDERSTUDY_API_DOCUMENT(daemon_status, running, pid, version, home, shared, systemd, stopping, restored_runs,
                        workers)

struct doctor_finding {
  std::string name;
  std::string status;
  std::string message;
};
UNDERSTUDY_API_DOCUMENT(doctor_finding, name, status, message)

}  // namespace understudy::api
