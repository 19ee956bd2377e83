#include <isa-l/crc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

// Debian's RocksDB is built for any processor, so it works out the CRC-32C of every journalled byte from
// tables. The linker sends those calls here instead, and ISA-L picks the processor's own instructions.
namespace understudy::store {

std::uint32_t extend_checksum(std::uint32_t so_far, const char* bytes,
                              std::size_t size) asm("__wrap_" ROCKSDB_CHECKSUM_SYMBOL);

std::uint32_t extend_checksum(std::uint32_t so_far, const char* bytes, std::size_t size) {
  constexpr std::size_t piece_bytes_max = 1 << 20;
  auto* const readable = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes));
  auto state = ~so_far;
  for (std::size_t done = 0; done < size; done += piece_bytes_max) {
    state = crc32_iscsi(readable + done, static_cast<int>(std::min(size - done, piece_bytes_max)), state);
  }
  return ~state;
}

}  // namespace understudy::store
