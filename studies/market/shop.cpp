#include "studies/market/shop.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace understudy::market {

shop::shop(const scenario& rules, std::size_t groups) : rules_{rules} {
  const concept_sales none{.sold_by_group = std::vector<std::uint32_t>(rules.recommends() ? groups : 0)};
  sales_.assign(rules.rounds() + 1, std::vector(rules.terms.front()->offers.size(), none));
}

void shop::add_sale(std::size_t round, std::size_t concept_index, std::size_t group, int stars) {
  auto& counts = sales_[round + 1][concept_index];
  ++counts.sold;
  counts.ratings += stars > 0 ? 1 : 0;
  counts.stars += stars;
  if (!counts.sold_by_group.empty()) {
    ++counts.sold_by_group[group];
  }
}

void shop::open_round(std::size_t round) {
  for (; last_open_ < round; ++last_open_) {
    for (std::size_t index = 0; const auto& before : sales_[last_open_]) {
      auto& counts = sales_[last_open_ + 1][index++];
      counts.sold += before.sold;
      counts.ratings += before.ratings;
      counts.stars += before.stars;
      std::ranges::transform(counts.sold_by_group, before.sold_by_group, counts.sold_by_group.begin(),
                             std::plus{});
    }
  }
}

std::vector<shop_entry> shop::listing(std::size_t round, std::size_t group, const seeded_rng& random) const {
  const auto& [offers, talk, settings] = *rules_.terms[round];
  using rank = std::tuple<double, double, double>;
  std::vector<std::pair<rank, shop_entry>> ranked;
  for (std::size_t index = 0; index < offers.size(); ++index) {
    if (!offers[index].is_on_sale) {
      continue;
    }
    const auto& counts = sales_[std::min(round, last_open_)][index];
    const auto ratings = counts.ratings + offers[index].planted.size();
    double stars = counts.stars;
    for (const auto& planted : offers[index].planted) {
      stars += planted.stars;
    }
    const auto rating = ratings > 0 ? stars / static_cast<double>(ratings) : 0;
    // By `shop_ranking`.
    const std::array<double, 4> merits{static_cast<double>(counts.sold), rating,
                                       counts.sold_by_group.empty() ? 0.0 : counts.sold_by_group[group], 0};
    const auto merit = merits.at(static_cast<std::size_t>(settings.ranking));
    ranked.emplace_back(
        rank{merit, settings.ranking == shop_ranking::random ? 0 : counts.sold,
             random.branch(index).uniform()},
        shop_entry{index, settings.shows_sales ? counts.sold : 0, settings.shows_ratings ? ratings : 0,
                   static_cast<std::size_t>(settings.shows_ratings ? std::lround(10 * rating) : 0),
                   merit > 0});
  }
  std::ranges::sort(ranked, std::greater{}, [](const auto& entry) { return entry.first; });
  std::vector<shop_entry> entries(std::min(ranked.size(), settings.listed));
  for (std::size_t place = 0; place < entries.size(); ++place) {
    entries[place] = ranked[place].second;
  }
  return entries;
}

}  // namespace understudy::market
