#include "simulation/evolution/generation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace understudy::evolution {
namespace {

/// After so many generations in which the teacher gave nothing, more would only waste money.
constexpr std::size_t barren_generations_max = 10;
/// Fewer will do if it was the provider that gave nothing.
constexpr std::size_t unanswered_generations_max = 3;

}  // namespace

task<> generation::found(std::string first_prompt) {
  state_.first_prompt = first_prompt;
  newborn first{{.child = {.id = "0.1", .made_by = "first", .prompt = std::move(first_prompt)}}};
  first.child.measured = co_await world_.assess(ctx_, first.child.prompt);
  auto origin = birth_of(first.child, first.child, 0, 0);
  co_await plan_.varies->prepare(origin, first.child);
  state_.members = {first.child};
  record(std::move(first));

  auto founders = co_await bear_all(std::vector<mating>(plan_.varies->founders()), 2);
  for (auto& born : founders) {
    // A founder that came to nothing leaves its place to a copy of the first.
    state_.members.push_back(born.child);
    record(std::move(born));
  }
}

task<> generation::breed() {
  seeded_rng chance{plan_.seed, {plan_.name, "parents", std::to_string(number_)}};
  auto matings = plan_.selects->choose_parents(state_.members, chance);
  matings.resize(std::min(matings.size(), plan_.children_max - (number_ - 1) * matings.size()));
  auto litter = co_await bear_all(matings, 1);

  const bool is_barren =
      std::ranges::all_of(litter, [](const auto& born) { return born.met == fate::failed; });
  state_.barren = is_barren ? state_.barren + 1 : 0;
  const auto& example = litter.front();
  const auto complaint =
      fmt::format("No child has come of {} generations in a row. {}", state_.barren, example.problem);
  if (example.had_no_reply && state_.barren >= unanswered_generations_max) {
    throw simulation::no_reply{complaint};
  }
  if (state_.barren >= barren_generations_max) {
    throw simulation::unit_failure{complaint};
  }

  std::vector<offspring> assessed;
  for (const auto& born : litter) {
    if (born.met == fate::kept) {
      assessed.push_back({born.of, born.child});
    }
  }
  state_.members = plan_.selects->survivors(std::move(state_.members), std::move(assessed));
  for (auto& born : litter) {
    born.met = born.met == fate::kept && !is_member(born.child.id, &candidate::id) ? fate::dropped : born.met;
    record(std::move(born));
  }
}

birth generation::birth_of(const candidate& child, const candidate& parent, std::size_t number,
                           int redraw) const {
  return {ctx_,
          world_,
          state_,
          parent,
          nullptr,
          number,
          {"teach " + child.id, redraw},
          seeded_rng{plan_.seed, {plan_.name, child.id, std::to_string(redraw)}}};
}

task<std::vector<generation::newborn>> generation::bear_all(const std::vector<mating>& matings,
                                                            std::size_t first_place) const {
  const auto born_before = number_ == 0 ? 0 : (number_ - 1) * matings.size();
  std::vector<task<newborn>> births;
  births.reserve(matings.size());
  for (const auto& parents : matings) {
    births.push_back(bear(parents, first_place + births.size(), born_before + births.size()));
  }
  return when_all(std::move(births));
}

/// A child that has no prompt of its own has its parent's, and its parent's scores.
task<generation::newborn> generation::bear(mating parents, std::size_t place, std::size_t number) const {
  const auto& parent = state_.members[parents.parent];
  newborn born{{parents, parent}};
  born.child.id = fmt::format("{}.{}", number_, place);
  born.child.generation = number_;
  try {
    born.met = co_await draw_child(born, number);
    if (born.met == fate::kept) {
      born.child.measured = co_await world_.assess(ctx_, born.child.prompt);
    }
  } catch (const simulation::unit_failure& failure) {
    born.met = fate::failed;
    born.problem = failure.what();
    born.had_no_reply = dynamic_cast<const simulation::no_reply*>(&failure) != nullptr;
  }
  if (born.met == fate::gated) {
    born.child.measured = {};
  } else if (born.met != fate::kept) {
    born.child.prompt = parent.prompt;
    born.child.traits = parent.traits;
    born.child.training_scores = nullptr;
  }
  co_return born;
}

task<fate> generation::draw_child(newborn& born, std::size_t number) const {
  const auto& parent = state_.members[born.of.parent];
  auto& child = born.child;
  for (int redraw = 0; redraw <= plan_.redraws; ++redraw) {
    child = {child.id, number_, {parent.id}, "", parent.prompt, parent.traits, nullptr, parent.measured};
    auto of = birth_of(child, parent, number, redraw);
    of.mate = born.of.mate ? &state_.members[*born.of.mate] : nullptr;
    const bool is_promising = co_await plan_.varies->vary(of, child);
    if (is_member(child.prompt, &candidate::prompt)) {
      co_return fate::unchanged;
    }
    if (!is_promising) {
      co_return fate::gated;
    }
    const auto objection = co_await world_.objection_to(ctx_, child.prompt);
    if (objection.empty()) {
      co_return fate::kept;
    }
    born.rejected.push_back({{"prompt", child.prompt}, {"reason", objection}});
  }
  co_return fate::rejected;
}

bool generation::is_member(const std::string& field, std::string candidate::* which) const {
  return std::ranges::count(state_.members, field, which) > 0;
}

void generation::record(newborn born) {
  auto& child = born.child;
  const bool is_best = state_.best.id.empty() || child.fitness() > state_.best.fitness();
  auto row = plan_.fields;
  row.update({{"generation", number_},
              {"id", child.id},
              {"parents", child.parents},
              {"operator", child.made_by},
              {"fate", fate_names[born.met]},
              {"best", is_best},
              {"prompt", child.prompt},
              {"lines", split(child.prompt, '\n').size()},
              {"scores", {{"train", child.training_scores}, {"validation", child.measured.scores}}},
              {"problem", born.problem.empty() ? json() : json(born.problem)},
              {"rejected", std::move(born.rejected)}});
  row.update(child.measured.remarks);
  ctx_.emit_to(lineage_file, std::move(row));
  if (is_best) {
    state_.best = std::move(child);
  }
}

}  // namespace understudy::evolution
