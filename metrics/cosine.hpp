#pragma once

#include <span>

namespace understudy::metrics {

/// Cosine similarity, from -1 to 1. It is 0 if either vector is all zeros. Throws `input_error` if the
/// vectors differ in size.
double cosine(std::span<const float> left, std::span<const float> right);

}  // namespace understudy::metrics
