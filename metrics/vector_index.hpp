#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace understudy::metrics {

struct vector_match {
  std::size_t entry = 0;
  std::size_t group = 0;
  /// Computed in single precision. It is 0 if either vector is all zeros.
  double cosine = 0;

  bool operator==(const vector_match&) const = default;
};

/// A nearest-neighbour index by cosine similarity. The same additions in the same order give the same
/// results. Any number of threads may search at once, while none adds. A vector of the wrong dimension, or
/// with a number that is not finite, throws `std::invalid_argument`.
class vector_index {
public:
  /// Whether an entry may be returned. It may be called more than once for an entry. An empty filter admits
  /// all.
  using filter = std::function<bool(std::size_t entry)>;

  static constexpr std::size_t exact_size_max = 50'000;
  static constexpr std::size_t default_breadth = 512;

  /// Search is exact if `expected_size` is at most `exact_up_to`, and otherwise goes through an HNSW graph,
  /// which may miss a neighbour. Either kind can grow beyond `expected_size`.
  vector_index(std::size_t dimension, std::size_t expected_size, std::size_t exact_up_to = exact_size_max);
  vector_index(vector_index&&) noexcept;
  vector_index& operator=(vector_index&&) noexcept;
  ~vector_index();

  /// Returns the entry's number: 0, then 1, and so on.
  std::size_t add(std::span<const float> vector, std::size_t group);
  std::size_t size() const;

  /// The best admitted entry of each of the `count` nearest groups, best first; the earlier entry wins a tie.
  /// There are fewer only if fewer groups are admitted. A graph search starts with `breadth` candidates,
  /// widens if few are admitted, and falls back to exact search once that would be as quick.
  std::vector<vector_match> nearest(std::span<const float> query, std::size_t count,
                                    const filter& admits = {}, std::size_t breadth = default_breadth) const;

  std::vector<vector_match> nearest_exactly(std::span<const float> query, std::size_t count,
                                            const filter& admits = {}) const;

private:
  class graph;

  struct stored_vector {
    /// Of length 1, or all zeros.
    std::vector<float> unit;
    std::size_t group = 0;
  };

  void update_best(std::size_t entry, std::span<const float> unit_query, std::size_t count,
                   std::vector<vector_match>& best) const;

  std::size_t dimension_;
  std::vector<stored_vector> entries_;
  std::unique_ptr<graph> graph_;
};

}  // namespace understudy::metrics
