#pragma once

#include <cstdint>

#include "config/model_rules.hpp"
#include "core/chat.hpp"

namespace understudy::gateway {

/// The input tokens that a picture is billed as, with its label.
struct picture_tokens {
  std::int64_t likely = 0;
  /// Where a vendor's description allows several readings, this is the dearest.
  std::int64_t max = 0;
};

picture_tokens tokens_of(const picture& shown, const config::picture_formula& formula);

}  // namespace understudy::gateway
