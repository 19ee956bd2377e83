#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "datasets/field_picker.hpp"
#include "datasets/headings.hpp"

// What separated values and sheets share: rows of cells, of which the first may be titles and headings.
namespace understudy::datasets {

inline constexpr std::size_t title_rows_max = 30;

/// Higher for a likelier header. In order: its rows of headings, what its cells suggest, the rows that are as
/// wide as it, its nearness to the top, and its cells.
using header_rank = std::tuple<std::size_t, std::tuple<std::size_t, bool, bool, std::ptrdiff_t>,
                               std::ptrdiff_t, std::size_t, std::size_t>;

struct header_choice {
  std::size_t line = 1;
  header_rank rank;
};

/// Chooses among a file's first rows. If none names a required column, the first that has several cells is
/// the header, for the message to quote.
header_choice find_header(std::span<const grid_row> rows, const field_picker& picker);

/// Turns rows into records, starting with the header.
class grid_reader {
public:
  grid_reader(const data_file& file, field_picker& picker, const record_visitor& visit)
      : file_{file}, picker_{picker}, visit_{visit} {}

  /// The arguments are as in a `grid_row`. The first rows are held back until the headings are known.
  void add(std::size_t line, std::span<const std::string> cells, std::size_t width);
  void finish();

private:
  void take_headings();
  void visit_row(std::size_t line, std::span<const std::string> cells, std::size_t width) const;

  const data_file& file_;
  field_picker& picker_;
  const record_visitor& visit_;
  std::vector<grid_row> first_rows_;
  /// How many of `first_rows_` are headings, or 0 until that is known.
  std::size_t heading_rows_ = 0;
  std::vector<std::string> names_;
  std::size_t width_ = 0;
  std::size_t width_needed_ = 0;
};

}  // namespace understudy::datasets
