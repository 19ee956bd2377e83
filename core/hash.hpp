#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace understudy {

/// An incremental SHA-256 hash.
class sha256 {
public:
  sha256();

  sha256& add(std::string_view bytes);
  /// Adds the length too, so that ("ab", "c") and ("a", "bc") differ.
  sha256& add_field(std::string_view bytes);
  /// The digest as 64 hexadecimal digits. Nothing may be added afterwards.
  std::string finish();

private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

/// A uniformly distributed number that depends only on the seed and the labels, on every platform.
/// All of a study's randomness comes from here, so the order in which work happens never matters.
std::uint64_t seeded_number(std::uint64_t seed, std::initializer_list<std::string_view> labels);

/// Unpredictable hexadecimal digits, for ids and secrets.
std::string random_hex(std::size_t digits);

}  // namespace understudy
