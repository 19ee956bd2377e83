#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

namespace understudy {

/// The PEM files that one end of a TLS connection needs.
struct certificate_files {
  std::filesystem::path ca_file;
  std::filesystem::path certificate_file;
  std::filesystem::path key_file;

  /// The default file names in `folder`.
  static certificate_files in(const std::filesystem::path& folder) {
    return {folder / "ca.pem", folder / "certificate.pem", folder / "key.pem"};
  }
};

enum class tls_side { server, client };

/// Why the files cannot be used for that side, such as a missing file or an expired certificate; or "".
std::string certificate_problem(const certificate_files& files, tls_side side);

/// A new certificate authority, whose private key is never written to disk.
class certificate_authority {
public:
  explicit certificate_authority(std::chrono::days lifetime);
  ~certificate_authority();

  /// Writes a certificate that is valid only for that side, into a folder that only its owner can read.
  /// `alt_names` is in OpenSSL's form, such as "IP:127.0.0.1", or "".
  certificate_files issue(const std::filesystem::path& folder, tls_side side,
                          const std::string& alt_names = "") const;

private:
  struct identity;

  std::chrono::days lifetime_;
  std::unique_ptr<identity> root_;
};

}  // namespace understudy
