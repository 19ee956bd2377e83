#pragma once

#include <cstddef>

#include "models/encoders/kernels.hpp"

namespace understudy::encoders {

template <std::size_t Lanes>
struct floats_of {
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attribute on an alias.
  typedef float type __attribute__((vector_size(Lanes * sizeof(float))));
};

/// A vector register's worth of floats, with arithmetic by element.
template <std::size_t Lanes>
using floats = floats_of<Lanes>::type;

#ifdef __x86_64__
template <class Kernel, class... Arguments>
[[gnu::target("avx512f,fma")]] void run_with_avx512(const Arguments&... arguments) {
  Kernel::template run<16>(arguments...);
}

template <class Kernel, class... Arguments>
[[gnu::target("avx2,fma")]] void run_with_avx2(const Arguments&... arguments) {
  Kernel::template run<8>(arguments...);
}
#endif

/// Calls `Kernel::run<lanes>`, which must always be inlined so that it is compiled for each instruction set.
template <class Kernel, class... Arguments>
void run_kernel([[maybe_unused]] instruction_set instructions, const Arguments&... arguments) {
#ifdef __x86_64__
  if (instructions == instruction_set::avx512) {
    run_with_avx512<Kernel>(arguments...);
    return;
  }
  if (instructions == instruction_set::avx2) {
    run_with_avx2<Kernel>(arguments...);
    return;
  }
#endif
  Kernel::template run<4>(arguments...);
}

}  // namespace understudy::encoders
