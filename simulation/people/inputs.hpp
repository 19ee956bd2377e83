#pragma once

#include <set>
#include <string>
#include <vector>

#include "simulation/people/cohort.hpp"
#include "simulation/people/settings.hpp"
#include "simulation/study.hpp"

// The cohort as a run stores it: in small pieces, so that a unit reads only its own.
namespace understudy::people {

/// Some sellers write pages, and every call would pay for them.
inline constexpr std::size_t description_bytes_max = 1000;

/// A draw of each of these sizes is stored too, so that a unit need not read all of a popular item's reviews.
void store_cohort(const cohort& chosen, const simulation::input_sink& store,
                  const std::set<std::size_t>& draw_sizes = {});

/// The same for `load_rivals`.
void store_rivals(const cohort& chosen, const review_settings& limits, const simulation::input_sink& store);

std::vector<std::string> load_consumer_ids(simulation::context& ctx);
/// With only the last `history` reviews before the held-out one: a sweep may have stored more.
consumer load_consumer(simulation::context& ctx, const std::string& id, std::size_t history);
/// What a prompt may say of an item: `item`, `title`, `brand` and `description`.
json load_item_details(simulation::context& ctx, const std::string& item);
/// Other users' reviews of the item that `own` is of, or a draw of `count_max` of them. Reviews get copied,
/// and neither `own` nor the held-out one may pass for somebody else's.
std::vector<std::string> load_other_reviews(simulation::context& ctx, const consumer& who, const review& own,
                                            std::optional<std::size_t> count_max);

/// The same of the held-out item, but only within the word limits, as the held-out review is. Most scores
/// depend on length, so a written review is held against these.
std::vector<std::string> load_rivals(simulation::context& ctx, const review_settings& limits,
                                     const consumer& who, std::optional<std::size_t> count_max);

}  // namespace understudy::people
