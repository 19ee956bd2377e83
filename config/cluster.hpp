#pragma once

#include "config/address.hpp"
#include "core/certificates.hpp"

namespace understudy::config {

/// Where a coordinator listens for workers, and this machine's certificates.
struct cluster : address {
  certificate_files certificates;

  /// Returns nullopt if `host_and_port` is malformed.
  static std::optional<cluster> at(std::string_view host_and_port, const std::filesystem::path& certificates);
};

}  // namespace understudy::config
