#include "core/hash.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <charconv>
#include <span>
#include <vector>

#include "core/error.hpp"

namespace understudy {
namespace {

std::string to_hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  for (auto* next = text.data(); const auto byte : bytes) {
    *next++ = digits[byte / 16];
    *next++ = digits[byte % 16];
  }
  return text;
}

}  // namespace

sha256::sha256() : state_{EVP_MD_CTX_new(), EVP_MD_CTX_free} {
  // Looking the algorithm up costs more than hashing a short text.
  static const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> algorithm{EVP_MD_fetch(nullptr, "SHA256", nullptr),
                                                                    EVP_MD_free};
  ensure(EVP_DigestInit_ex(state_.get(), algorithm.get(), nullptr) == 1, "OpenSSL offers SHA-256");
}

sha256& sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
  return *this;
}

sha256& sha256::add_field(std::string_view bytes) {
  return add(std::to_string(bytes.size()) + ':').add(bytes);
}

std::string sha256::finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr);
  return to_hex(digest);
}

std::uint64_t seeded_number(std::uint64_t seed, std::initializer_list<std::string_view> labels) {
  sha256 hash;
  hash.add_field(std::to_string(seed));
  for (const auto label : labels) {
    hash.add_field(label);
  }
  const auto digits = hash.finish();
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + 2 * sizeof number, number, 16);
  return number;
}

std::string random_hex(std::size_t digits) {
  std::vector<unsigned char> bytes((digits + 1) / 2);
  ensure(RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1, "the system gives random bytes");
  return to_hex(bytes).substr(0, digits);
}

}  // namespace understudy
