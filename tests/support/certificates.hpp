#pragma once

#include "core/certificates.hpp"

namespace understudy::testing {

using test_certificate = certificate_files;

/// Writes a server certificate, signed by a new certificate authority, into `folder`.
inline test_certificate make_certificate(const std::filesystem::path& folder,
                                         std::string_view alt_names = "IP:127.0.0.1,DNS:localhost") {
  return certificate_authority{std::chrono::days{30}}.issue(folder, tls_side::server, std::string{alt_names});
}

}  // namespace understudy::testing
