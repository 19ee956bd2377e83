#pragma once

#include <cstddef>
#include <span>

namespace understudy::metrics {

/// NDCG of a list with one relevant item, at the 1-based `rank`. It is 0 if `rank` is 0 or beyond `cutoff`.
double ndcg(std::size_t rank, std::size_t cutoff);

/// Fagin, Kumar and Sivakumar's K^(p) between two top-k lists, best first, divided by its value for disjoint
/// lists of the same lengths: from 0 to 1. `p`, from 0 to 1, is the penalty for a pair that one list wholly
/// lacks. An item counts where it first appears. One empty list scores 1, and two score 0.
double kendall_distance(std::span<const int> a, std::span<const int> b, double p = 0.5);

/// The length of the lists' longest common subsequence, divided by the length of the longer list. A missing,
/// extra or misplaced item costs the same, and only equal lists score 1.
double lcs_similarity(std::span<const int> a, std::span<const int> b);

/// The F1 of two lists as sets, ignoring order and repeats. Two empty lists score 1.
double set_f1(std::span<const int> a, std::span<const int> b);

}  // namespace understudy::metrics
