#pragma once

#include <span>

#include "core/settings.hpp"

namespace understudy::survey {

/// The share of the panel that is to have each value of an attribute.
struct quota {
  std::string attribute;
  std::vector<std::string> values;
  /// They sum to 1.
  std::vector<double> shares;

  /// The place of the value that a cell spells, or of the range, such as "18-34" or "55+", that holds its
  /// number.
  std::optional<std::size_t> place_of(std::string_view cell) const;
  /// The place of each of `size` people's value. A longer list starts with a shorter one, and wherever the
  /// shares come to whole numbers of people, the list up to there has exactly those.
  std::vector<std::uint32_t> deal(std::size_t size, std::uint64_t seed) const;
};

/// Those in the table's `quotas`. Throws `setting_error`.
std::vector<quota> parse_quotas(const settings_reader& table, std::optional<std::size_t> size);

/// For each quota, the place of somebody's value.
using quota_cell = std::vector<std::size_t>;

struct applicant {
  /// Their place in the draw.
  std::uint64_t lot = 0;
  double weight = 1;
  /// A place among the cells.
  std::uint32_t cell = 0;
  std::uint32_t line = 0;
  bool is_chosen = false;
};

/// Keeps `size` of them, in their order. The sample grows by one at a time, so a larger one holds a smaller
/// one: each time by the first who fits every quota, or else who overfills the fewest. Returns whether each
/// quota is met to within one person.
bool fill_quotas(std::vector<applicant>& people, std::size_t size, std::span<const quota> quotas,
                 std::span<const quota_cell> cells);

/// Scales the weights until each quota's shares hold, as far as they can. Returns the largest gap that is
/// left.
double rake(std::vector<applicant>& people, std::span<const quota> quotas, std::span<const quota_cell> cells);

}  // namespace understudy::survey
