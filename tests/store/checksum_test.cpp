#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <string>

namespace understudy::store {

std::uint32_t linked_checksum(std::uint32_t, const char*, std::size_t) asm(ROCKSDB_CHECKSUM_SYMBOL);
std::uint32_t original_checksum(std::uint32_t, const char*,
                                std::size_t) asm("__real_" ROCKSDB_CHECKSUM_SYMBOL);

namespace {

TEST(checksum, is_rocksdbs_own_at_every_size_and_alignment) {
  std::mt19937 chance{1};
  std::string bytes(3 << 20, '\0');
  for (auto& byte : bytes) {
    byte = static_cast<char>(chance());
  }
  for (std::size_t size = 0; size < bytes.size() - 64; size += 1 + size / 64) {
    const auto so_far = static_cast<std::uint32_t>(chance());
    const auto* const start = &bytes[chance() % 64];
    ASSERT_EQ(linked_checksum(so_far, start, size), original_checksum(so_far, start, size)) << size;
  }
}

}  // namespace
}  // namespace understudy::store
