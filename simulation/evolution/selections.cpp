#include "simulation/evolution/selections.hpp"

#include <algorithm>

namespace understudy::evolution {
namespace {

std::vector<candidate> merged(std::vector<candidate> members, std::vector<offspring> children) {
  for (auto& each : children) {
    members.push_back(std::move(each.child));
  }
  return members;
}

class truncation_selection final : public selection {
public:
  explicit truncation_selection(truncation_settings settings) : settings_{settings} {}

  std::vector<mating> choose_parents(const std::vector<candidate>& members, seeded_rng& rng) const override {
    std::vector<mating> matings(settings_.children);
    for (auto& each : matings) {
      const auto first = rng.below(members.size());
      const auto second = rng.below(members.size());
      each.parent = members[second].fitness() > members[first].fitness() ? second : first;
      if (members.size() > 1 && rng.uniform() < settings_.crossover) {
        each.mate = (each.parent + 1 + rng.below(members.size() - 1)) % members.size();
        draw_more_mates(each, members.size(), rng);
      }
    }
    return matings;
  }

  std::vector<candidate> survivors(std::vector<candidate> members,
                                   std::vector<offspring> children) const override {
    auto all = merged(std::move(members), std::move(children));
    std::ranges::sort(all, {}, [&](const candidate& each) {
      return std::tuple{settings_.takes_latest ? SIZE_MAX - each.generation : 0, -each.fitness(),
                        each.generation, each.id};
    });
    all.resize(std::min(all.size(), settings_.population));
    return all;
  }

  const candidate* rival(const std::vector<candidate>& members, const mating& /*parents*/) const override {
    return settings_.takes_latest || members.size() < settings_.population
               ? nullptr
               : &*std::ranges::min_element(members, {}, &candidate::fitness);
  }

private:
  void draw_more_mates(mating& parents, std::size_t members, seeded_rng& rng) const {
    if (settings_.parents > 2) {
      auto others = rng.permutation(members);
      std::erase_if(others,
                    [&](std::size_t index) { return index == parents.parent || index == parents.mate; });
      others.resize(std::min(others.size(), settings_.parents - 2));
      parents.more_mates = std::move(others);
    }
  }

  truncation_settings settings_;
};

class tournament_selection final : public selection {
public:
  std::vector<mating> choose_parents(const std::vector<candidate>& members, seeded_rng& rng) const override {
    if (members.size() == 1) {
      return {{}};
    }
    const auto order = rng.permutation(members.size());
    std::vector<mating> matings;
    for (std::size_t i = 0; i + 1 < order.size(); i += 2) {
      const bool second_wins = members[order[i + 1]].fitness() > members[order[i]].fitness();
      matings.push_back({.parent = order[second_wins ? i + 1 : i], .loser = order[second_wins ? i : i + 1]});
    }
    return matings;
  }

  std::vector<candidate> survivors(std::vector<candidate> members,
                                   std::vector<offspring> children) const override {
    for (auto& [parents, child] : children) {
      (parents.loser ? members[*parents.loser] : members.emplace_back()) = std::move(child);
    }
    return members;
  }
};

/// For each candidate, the examples on which none scores higher.
std::vector<std::vector<std::size_t>> fronts_of(const std::vector<candidate>& all) {
  std::vector<std::vector<std::size_t>> fronts(all.size());
  for (std::size_t example = 0; example < all.front().measured.by_example.size(); ++example) {
    const auto score_of = [&](const candidate& each) { return each.measured.by_example[example]; };
    const auto best = score_of(*std::ranges::max_element(all, {}, score_of));
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (score_of(all[i]) == best) {
        fronts[i].push_back(example);
      }
    }
  }
  return fronts;
}

class pareto_selection final : public selection {
public:
  explicit pareto_selection(std::size_t children) : children_{children} {}

  std::vector<mating> choose_parents(const std::vector<candidate>& members, seeded_rng& rng) const override {
    std::vector<double> weights;
    for (const auto& fronts : fronts_of(members)) {
      weights.push_back(static_cast<double>(fronts.size()));
    }
    std::vector<mating> matings(children_);
    for (auto& each : matings) {
      each.parent = rng.by_weight(weights);
    }
    return matings;
  }

  /// Drops a candidate if another is also best on each of its examples. The least fit, then the oldest, go
  /// first.
  std::vector<candidate> survivors(std::vector<candidate> members,
                                   std::vector<offspring> children) const override {
    auto all = merged(std::move(members), std::move(children));
    std::ranges::sort(
        all, {}, [](const candidate& each) { return std::tuple{each.fitness(), each.generation, each.id}; });
    const auto fronts = fronts_of(all);
    std::vector<std::size_t> holders(all.front().measured.by_example.size());
    for (const auto& examples : fronts) {
      std::ranges::for_each(examples, [&](std::size_t example) { ++holders[example]; });
    }
    std::vector<candidate> needed;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (std::ranges::all_of(fronts[i], [&](std::size_t example) { return holders[example] > 1; })) {
        std::ranges::for_each(fronts[i], [&](std::size_t example) { --holders[example]; });
      } else {
        needed.push_back(std::move(all[i]));
      }
    }
    return needed;
  }

private:
  std::size_t children_;
};

}  // namespace

std::unique_ptr<selection> truncation(truncation_settings settings) {
  return std::make_unique<truncation_selection>(settings);
}

std::unique_ptr<selection> tournament() {
  return std::make_unique<tournament_selection>();
}

std::unique_ptr<selection> pareto_fronts(std::size_t children) {
  return std::make_unique<pareto_selection>(children);
}

}  // namespace understudy::evolution
