#include "models/encoders/matrix.hpp"

#include <cstdlib>
#include <new>

namespace understudy::encoders {

matrix::matrix(std::size_t rows, std::size_t columns) : storage_{nullptr, std::free} {
  // An odd number of cache lines in a row spreads a column over all of the cache's sets.
  const auto row_step = whole_groups(columns) | column_group;
  // A block that starts in the middle of a group may run one group past the last row.
  const auto size = (rows * row_step + column_group) * sizeof(float);
  storage_.reset(static_cast<float*>(std::aligned_alloc(column_group * sizeof(float), size)));
  if (!storage_) {
    throw std::bad_alloc{};
  }
  std::memset(storage_.get(), 0, size);
  all_ = {storage_.get(), rows, columns, row_step};
}

}  // namespace understudy::encoders
