#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simulation/people/cohort.hpp"
#include "simulation/study.hpp"

// The cohort as a run stores it: in small pieces, so that a unit reads only its own.
namespace understudy::people {

/// Item descriptions can run to pages, and every call would pay for them.
inline constexpr std::size_t description_bytes_max = 1000;

/// The part of an item's reviews that other users' reviews are sampled from.
struct review_pool {
  /// Starts the names under which its samples are stored.
  std::string prefix;
  std::function<bool(const review&)> excludes = [](const review&) { return false; };
};

/// Stores the consumers and items, and a sample of each item's reviews if `sample_size` is set.
void store_cohort(const cohort& selected, const simulation::input_sink& store,
                  std::optional<std::size_t> sample_size = std::nullopt);

/// Stores a sample of a popular item's reviews, so that a unit need not read them all.
void store_sample(const item& product, std::size_t size, const simulation::input_sink& store,
                  const review_pool& pool = {});

/// With only the last `history` reviews before the held-out one: a sweep may have stored more.
consumer load_consumer(simulation::context& ctx, const std::string& id, std::size_t history);
/// What a prompt may say of an item: `item`, `title`, `brand` and `description`.
json load_item_details(simulation::context& ctx, const std::string& item);
/// Other users' reviews of the item that `target` reviews, or a sample of `count_max` of them. Copies of
/// `target` and of the held-out review are left out.
std::vector<std::string> load_other_reviews(simulation::context& ctx, const consumer& who,
                                            const review& target, std::optional<std::size_t> count_max,
                                            const review_pool& pool = {});

}  // namespace understudy::people
