#pragma once

#include <cstddef>
#include <limits>

namespace understudy::metrics {

/// The ratio estimator, in constant space. It predicts the total of an amount from the total of a size that
/// is known for everybody. Neither may be negative.
class ratio_estimator {
public:
  void add(double size, double amount);

  std::size_t count() const { return count_; }
  /// The sum of the amounts over the sum of the sizes, or 1 if the sizes are all 0.
  double ratio() const { return sizes_ > 0 ? amounts_ / sizes_ : 1; }
  /// In about the share `level` of samples, the ratio among `others` more members lies between `ratio()`
  /// divided by this factor and multiplied by it. It is at most 4.
  double margin(double level, double others = std::numeric_limits<double>::infinity()) const;

private:
  std::size_t count_ = 0;
  double sizes_ = 0;
  double amounts_ = 0;
  double squared_sizes_ = 0;
  double squared_amounts_ = 0;
  double products_ = 0;
};

}  // namespace understudy::metrics
