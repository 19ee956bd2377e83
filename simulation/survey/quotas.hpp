#pragma once

#include <span>

#include "core/settings.hpp"

namespace understudy::survey {

/// The index of the value that a cell holds, or of the range, such as "18-34" or "55+", that holds its
/// number.
std::optional<std::size_t> index_of_value(std::span<const std::string> values, std::string_view cell);

/// The share of the panel that is to have each value of an attribute.
struct quota {
  std::string attribute;
  std::vector<std::string> values;
  /// They sum to 1.
  std::vector<double> shares;

  std::optional<std::size_t> index_of(std::string_view cell) const { return index_of_value(values, cell); }
  /// Draws a value's index for each of `size` people. A longer list starts with a shorter one, and wherever
  /// the shares come to whole numbers of people, the list up to there has exactly those.
  std::vector<std::uint32_t> draw_values(std::size_t size, std::uint64_t seed) const;
};

/// Reads the table's `quotas`. Throws `setting_error`.
std::vector<quota> parse_quotas(const settings_reader& table, std::optional<std::size_t> size);

/// For each quota, the index of one person's value.
using quota_cell = std::vector<std::size_t>;

/// A person who may be drawn for the panel.
struct sample_candidate {
  /// The random key that orders the draw.
  std::uint64_t sort_key = 0;
  double weight = 1;
  /// An index into the quota cells.
  std::uint32_t cell = 0;
  std::uint32_t line = 0;
  bool is_selected = false;
};

/// Keeps `size` people, in their order. The sample grows by one at a time, so a larger one holds a smaller
/// one: each time by the first who fits every quota, or else who overfills the fewest. Returns whether each
/// quota is met to within one person.
bool fill_quotas(std::vector<sample_candidate>& people, std::size_t size, std::span<const quota> quotas,
                 std::span<const quota_cell> cells);

/// Scales the weights until each quota's shares hold, as far as they can. Returns the largest gap that is
/// left.
double rake(std::vector<sample_candidate>& people, std::span<const quota> quotas,
            std::span<const quota_cell> cells);

}  // namespace understudy::survey
