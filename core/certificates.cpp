#include "core/certificates.hpp"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"

namespace understudy {
namespace {

template <class Object>
using openssl_ptr = std::unique_ptr<Object, void (*)(Object*)>;

openssl_ptr<BIO> pem_file(const std::filesystem::path& path) {
  return {BIO_new_file(path.c_str(), "r"), BIO_free_all};
}

void write_pem(const std::filesystem::path& path, const std::function<int(BIO*)>& print) {
  const openssl_ptr<BIO> memory{BIO_new(BIO_s_mem()), BIO_free_all};
  ensure(print(memory.get()) == 1, "a new certificate can be printed");
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  write_file(path, text);
}

}  // namespace

std::string certificate_problem(const certificate_files& files, tls_side side) {
  const auto no_passphrase = [](char*, int, int, void*) { return 0; };
  const openssl_ptr<X509> certificate{
      PEM_read_bio_X509(pem_file(files.certificate_file).get(), nullptr, nullptr, nullptr), X509_free};
  const openssl_ptr<EVP_PKEY> key{
      PEM_read_bio_PrivateKey(pem_file(files.key_file).get(), nullptr, no_passphrase, nullptr),
      EVP_PKEY_free};
  const openssl_ptr<X509_STORE> trusted{X509_STORE_new(), X509_STORE_free};
  for (const auto& [is_read, file] :
       {std::pair{certificate != nullptr, files.certificate_file},
        {key != nullptr, files.key_file},
        {X509_STORE_load_file(trusted.get(), files.ca_file.c_str()) == 1, files.ca_file}}) {
    if (!is_read) {
      return file.string() + " cannot be read as PEM";
    }
  }
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return files.key_file.string() + " is not the certificate's key";
  }
  const openssl_ptr<X509_STORE_CTX> check{X509_STORE_CTX_new(), X509_STORE_CTX_free};
  X509_STORE_CTX_init(check.get(), trusted.get(), certificate.get(), nullptr);
  X509_STORE_CTX_set_purpose(check.get(),
                             side == tls_side::server ? X509_PURPOSE_SSL_SERVER : X509_PURPOSE_SSL_CLIENT);
  return X509_verify_cert(check.get()) == 1
             ? ""
             : files.certificate_file.string() + ": " +
                   X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
}

struct certificate_authority::identity {
  using extension_list = std::vector<std::pair<int, std::string>>;

  openssl_ptr<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  openssl_ptr<X509> certificate{X509_new(), X509_free};

  void certify(const identity& issuer, const std::string& role, std::chrono::days lifetime,
               const extension_list& extensions) const {
    const auto serial = random_hex(8);
    const auto name = "Understudy " + role + ' ' + serial;
    auto* const x509 = certificate.get();
    X509_set_version(x509, X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(x509), seeded_number(0, {serial}));
    // From yesterday, since clocks differ.
    X509_time_adj_ex(X509_getm_notBefore(x509), -1, 0, nullptr);
    X509_time_adj_ex(X509_getm_notAfter(x509), static_cast<int>(lifetime.count()), 0, nullptr);
    X509_set_pubkey(x509, key.get());
    X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
    X509_set_issuer_name(x509, X509_get_subject_name(issuer.certificate.get()));

    X509V3_CTX context{};
    X509V3_set_ctx(&context, issuer.certificate.get(), x509, nullptr, nullptr, 0);
    for (const auto& [id, value] : extensions) {
      const openssl_ptr<X509_EXTENSION> extension{X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()),
                                                  X509_EXTENSION_free};
      ensure(extension != nullptr, "a certificate's extensions are well formed");
      X509_add_ext(x509, extension.get(), -1);
    }
    ensure(X509_sign(x509, issuer.key.get(), EVP_sha256()) > 0, "a certificate can be signed");
  }
};

certificate_authority::certificate_authority(std::chrono::days lifetime)
    : lifetime_{lifetime}, root_{std::make_unique<identity>()} {
  root_->certify(*root_, "authority", lifetime,
                 {{NID_basic_constraints, "critical,CA:TRUE"},
                  {NID_key_usage, "critical,keyCertSign"},
                  {NID_subject_key_identifier, "hash"}});
}

certificate_authority::~certificate_authority() = default;

certificate_files certificate_authority::issue(const std::filesystem::path& folder, tls_side side,
                                               const std::string& alt_names) const {
  const std::string role = side == tls_side::server ? "server" : "client";
  identity::extension_list extensions{{NID_ext_key_usage, role + "Auth"},
                                      {NID_authority_key_identifier, "keyid"}};
  if (!alt_names.empty()) {
    extensions.emplace_back(NID_subject_alt_name, alt_names);
  }
  const identity subject;
  subject.certify(*root_, role, lifetime_, extensions);

  using std::filesystem::perms;
  make_folder(folder);
  permissions(folder, perms::owner_all);
  auto files = certificate_files::in(folder);
  write_pem(files.ca_file, [&](BIO* out) { return PEM_write_bio_X509(out, root_->certificate.get()); });
  write_pem(files.certificate_file,
            [&](BIO* out) { return PEM_write_bio_X509(out, subject.certificate.get()); });
  write_pem(files.key_file, [&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, subject.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
  permissions(files.key_file, perms::owner_read | perms::owner_write);
  return files;
}

}  // namespace understudy
