#include "models/stored_tensor.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>

namespace understudy::models {
namespace {

template <class Number>
std::vector<Number> read_numbers(const stored_tensor& tensor, std::uint64_t row) {
  std::vector<Number> numbers(tensor.shape.empty() ? 1 : tensor.shape.back());
  const auto bytes = numbers.size() * sizeof(Number);
  const auto offset = static_cast<off_t>(tensor.offset + row * bytes);
  if (pread(fileno(tensor.file.get()), numbers.data(), bytes, offset) != static_cast<ssize_t>(bytes)) {
    throw std::runtime_error{"A file of weights could no longer be read. Check the disk, and try again."};
  }
  return numbers;
}

}  // namespace

std::shared_ptr<const void> stored_tensor::map() const {
  const auto lead = offset % static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const auto bytes =
      lead + std::accumulate(shape.begin(), shape.end(), number_bytes(type), std::multiplies{});
  auto* pages =
      mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file.get()), static_cast<off_t>(offset - lead));
  if (pages == MAP_FAILED) {
    return nullptr;
  }
  return {static_cast<const char*>(pages) + lead, [pages, bytes](const void*) { munmap(pages, bytes); }};
}

std::vector<float> stored_tensor::read_row(std::uint64_t row) const {
  if (type == number_type::f32) {
    return read_numbers<float>(*this, row);
  }
  const auto halves = read_numbers<std::uint16_t>(*this, row);
  std::vector<float> values(halves.size());
  std::transform(halves.data(), halves.data() + halves.size(), values.data(), [&](std::uint16_t bits) {
    return type == number_type::f16 ? static_cast<float>(std::bit_cast<_Float16>(bits))
                                    : std::bit_cast<float>(std::uint32_t{bits} << 16);
  });
  return values;
}

}  // namespace understudy::models
