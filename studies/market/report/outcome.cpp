#include "studies/market/report/outcome.hpp"

#include <numeric>

#include "core/cancellation.hpp"

namespace understudy::market {
namespace {

constexpr std::size_t blocks_max = 20;

std::vector<block_totals> blocks_of(std::span<const sale> sales, const scenario& rules, std::size_t people) {
  const auto count = std::min(people, blocks_max);
  const std::vector<double> by_concept(rules.terms.front()->offers.size());
  std::vector blocks(count, block_totals{.sales = by_concept, .revenues = by_concept});
  for (std::size_t who = 0; who < people; ++who) {
    ++blocks[who * count / people].people;
  }
  for (const auto& [buyer, bought, source, heard_from] : sales) {
    auto& block = blocks[buyer * count / people];
    ++block.buyers;
    ++block.sales[bought.concept_index];
    const auto price = rules.terms[bought.round]->offers[bought.concept_index].price.value_or(0);
    block.revenue += price;
    block.revenues[bought.concept_index] += price;
    if (source == channel::first_buyer) {
      ++block.first_buyers;
    } else {
      block.early_buyers += 1 - bought.round / static_cast<double>(rules.rounds());
    }
  }
  return blocks;
}

bool has_prices(const scenario& rules) {
  return std::ranges::all_of(rules.terms, [](const auto& terms) {
    return std::ranges::all_of(terms->offers,
                               [](const offer& each) { return each.price || !each.is_on_sale; });
  });
}

void measure_cascades(std::span<const sale> sales, std::size_t people, world_outcome& outcome) {
  auto roots = parents_of(sales, people);
  std::vector<std::uint32_t> depths(sales.size());
  std::vector<std::uint32_t> sizes(sales.size());
  for (std::size_t index = 0; index < sales.size(); ++index) {
    const auto parent = roots[index];
    outcome.cascades += parent == index ? 1 : 0;
    depths[index] = parent == index ? 0 : depths[parent] + 1;
    roots[index] = roots[parent];
    outcome.largest_cascade = std::max<std::size_t>(outcome.largest_cascade, ++sizes[roots[index]]);
    outcome.cascade_depth = std::max<std::size_t>(outcome.cascade_depth, depths[index]);
  }
}

}  // namespace

world_outcome world_outcome::of(std::span<const sale> sales, const scenario& rules, std::size_t people) {
  const auto concepts = rules.terms.front()->offers.size();
  world_outcome outcome{.sales = {rules.rounds(), std::vector<std::size_t>(concepts)},
                        .first_buyers = std::vector<std::size_t>(rules.rounds()),
                        .stars = std::vector<metrics::running_mean>(concepts),
                        .blocks = blocks_of(sales, rules, people)};
  for (const auto& [buyer, bought, source, heard_from] : sales) {
    ++outcome.sales[bought.round][bought.concept_index];
    ++outcome.by_channel.at(static_cast<std::size_t>(source));
    outcome.first_buyers[bought.round] += source == channel::first_buyer ? 1 : 0;
    if (bought.stars > 0) {
      outcome.stars[bought.concept_index].add(bought.stars);
    }
  }
  if (has_prices(rules)) {
    outcome.revenue =
        std::accumulate(outcome.blocks.begin(), outcome.blocks.end(), 0.0,
                        [](double sum, const block_totals& block) { return sum + block.revenue; });
  }
  measure_cascades(sales, people, outcome);
  return outcome;
}

std::size_t world_outcome::sales_of(std::size_t concept_index) const {
  return std::transform_reduce(sales.begin(), sales.end(), std::size_t{0}, std::plus{},
                               [&](const auto& round) { return round[concept_index]; });
}

std::size_t world_outcome::buyers() const {
  return std::reduce(by_channel.begin(), by_channel.end());
}

std::vector<std::uint32_t> parents_of(std::span<const sale> sales, std::size_t people) {
  std::vector<std::uint32_t> sale_of(people);
  std::vector<std::uint32_t> parents(sales.size());
  for (std::uint32_t index = 0; index < sales.size(); ++index) {
    sale_of[sales[index].buyer] = index;
    parents[index] = sales[index].source == channel::tie ? sale_of[sales[index].heard_from] : index;
  }
  return parents;
}

std::vector<sale> run_cascade(world market, double chance) {
  std::vector<sale> sales;
  for (std::size_t round = 0; round < market.rules().rounds(); ++round) {
    cancellation_point();
    const auto earlier = sales.size();
    for (const auto member : market.begin_round(round)) {
      const auto who = static_cast<person>(member);
      auto random = market.spare_draws(who, round);
      if (const auto made = decide_by_chance(market, who, round, chance, random)) {
        sales.push_back(*made);
      }
    }
    for (const auto& made : std::span{sales}.subspan(earlier)) {
      market.add_purchase(made.buyer, made.bought);
    }
  }
  return sales;
}

}  // namespace understudy::market
