#include "core/case_folding.hpp"

#include <unicode/normalizer2.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy {

std::string fold_case(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    return ascii_lower(text);
  }
  auto status = U_ZERO_ERROR;
  const auto* normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
  ensure(U_SUCCESS(status) != 0, "ICU has its case-folding tables");
  std::string lower;
  icu::StringByteSink sink{&lower};
  normalizer->normalizeUTF8(0, text, sink, nullptr, status);
  return lower;
}

}  // namespace understudy
