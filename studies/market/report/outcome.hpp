#pragma once

#include "metrics/statistics.hpp"
#include "studies/market/sale.hpp"

namespace understudy::market {

/// What some of the people did in one world.
struct block_totals {
  double people = 0;
  double buyers = 0;
  double first_buyers = 0;
  /// The mean over the rounds of how many had decided to buy.
  double early_buyers = 0;
  double revenue = 0;
  /// These two are by concept.
  std::vector<double> sales;
  std::vector<double> revenues;
};

/// What happened in one world.
struct world_outcome {
  /// By round and concept.
  std::vector<std::vector<std::size_t>> sales;
  /// By round.
  std::vector<std::size_t> first_buyers;
  std::array<std::size_t, channel_names.names.size()> by_channel{};
  /// By concept.
  std::vector<metrics::running_mean> stars;
  /// Absent unless every concept that is on sale has a price.
  std::optional<double> revenue;
  /// The people in up to twenty blocks, which are the same in every world.
  std::vector<block_totals> blocks;
  /// A cascade is a buyer whom no tie told, and everybody who bought on their word, directly or not.
  std::size_t cascades = 0;
  std::size_t largest_cascade = 0;
  /// The most ties that any word passed along.
  std::size_t cascade_depth = 0;

  /// `sales` is in the order of rounds.
  static world_outcome of(std::span<const sale> sales, const scenario& rules, std::size_t people);

  std::size_t sales_of(std::size_t concept_index) const;
  std::size_t buyers() const;
};

/// For each sale, the index of the sale that it followed from, or its own index.
std::vector<std::uint32_t> parents_of(std::span<const sale> sales, std::size_t people);

/// Runs the world with no model. Whoever hears something new buys with that chance, and takes any of the
/// concepts that they know. This is an independent cascade, with the simulation's own draws of who hears
/// what.
std::vector<sale> run_cascade(world market, double chance);

}  // namespace understudy::market
