#include "simulation/evolution/generation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace understudy::evolution {
namespace {

/// Evolution stops after this many generations in a row in which every child failed.
constexpr std::size_t failed_generations_max = 10;
/// The same limit, when the cause is that the provider did not reply.
constexpr std::size_t unanswered_generations_max = 3;

/// At its high end an estimate takes each candidate for the best so far, and none for perfect. A child's
/// prompt, which may be longer than the first, is then bred from, and needs a test of its own.
assessment as_assumed(assessment measured, const population& others) {
  if (measured.placeholder_kind == placeholder::expensive) {
    measured.fitness = std::min(others.best.fitness() + 1e-9, 1.0);
  }
  return measured;
}

}  // namespace

task<> generation::initialise(std::string first_prompt) {
  state_.first_prompt = first_prompt;
  child_record first{{.child = {.id = id_for(1), .made_by = "first", .prompt = std::move(first_prompt)}}};
  first.child.measured = as_assumed(co_await environment_.assess(ctx_, first.child.prompt), state_);
  auto input = input_for(first.child, first.child, 0, 0);
  co_await plan_.variation_operator->prepare(input, first.child);
  state_.members = {first.child};
  record(std::move(first));

  auto founders = co_await make_children(std::vector<mating>(plan_.variation_operator->founders()), 2);
  for (auto& entry : founders) {
    // A founder that failed joins as a copy of the first prompt.
    state_.members.push_back(entry.child);
    record(std::move(entry));
  }
}

void generation::admit_fittest_of(const population& neighbour) {
  const auto& migrant = *std::ranges::max_element(neighbour.members, {}, &candidate::fitness);
  if (is_member(migrant.prompt, &candidate::prompt)) {
    return;
  }
  auto& members = state_.members;
  const std::size_t least_fit = std::ranges::min_element(members, {}, &candidate::fitness) - members.begin();
  members = plan_.selection_operator->survivors(std::move(members), {{{.loser = least_fit}, migrant}});
}

task<> generation::breed() {
  seeded_rng rng{plan_.seed, {plan_.name, "parents", std::to_string(number_) + plan_.island_name(island_)}};
  auto matings = plan_.selection_operator->choose_parents(state_.members, rng);
  matings.resize(std::min(matings.size(), plan_.children_max - (number_ - 1) * matings.size()));
  auto children = co_await make_children(matings, 1);

  const bool all_failed = std::ranges::all_of(
      children, [](const auto& entry) { return entry.status == candidate_status::failed; });
  state_.failed_generations = all_failed ? state_.failed_generations + 1 : 0;
  const auto& first_child = children.front();
  const auto message = fmt::format("Every child has failed for {} generations in a row. {}",
                                   state_.failed_generations, first_child.problem.value_or(""));
  if (first_child.had_no_reply && state_.failed_generations >= unanswered_generations_max) {
    throw simulation::no_reply{message};
  }
  if (state_.failed_generations >= failed_generations_max) {
    throw simulation::unit_failure{message};
  }

  std::vector<offspring> assessed;
  for (const auto& entry : children) {
    if (entry.status == candidate_status::kept) {
      assessed.push_back({entry.parents, entry.child});
    }
  }
  state_.members = plan_.selection_operator->survivors(std::move(state_.members), std::move(assessed));
  for (auto& entry : children) {
    if (entry.status == candidate_status::kept && !is_member(entry.child.id, &candidate::id)) {
      entry.status = candidate_status::dropped;
    }
    record(std::move(entry));
  }
}

variation_input generation::input_for(const candidate& child, const candidate& parent, std::size_t number,
                                      int redraw) const {
  return {ctx_,
          environment_,
          state_,
          parent,
          nullptr,
          number,
          {"teach " + child.id, redraw},
          seeded_rng{plan_.seed, {plan_.name, child.id, std::to_string(redraw)}}};
}

task<std::vector<generation::child_record>> generation::make_children(const std::vector<mating>& matings,
                                                                      std::size_t first_index) const {
  const auto earlier_children = number_ == 0 ? 0 : ((number_ - 1) * plan_.islands + island_) * matings.size();
  std::vector<task<child_record>> pending;
  pending.reserve(matings.size());
  for (const auto& parents : matings) {
    pending.push_back(make_child(parents, first_index + pending.size(), earlier_children + pending.size()));
  }
  return when_all(std::move(pending));
}

/// A child that gets no new prompt keeps its parent's prompt and scores.
task<generation::child_record> generation::make_child(mating parents, std::size_t index,
                                                      std::size_t number) const {
  const auto& parent = state_.members[parents.parent];
  child_record entry{{parents, parent}};
  entry.child.id = id_for(index);
  entry.child.generation = number_;
  try {
    entry.status = co_await draw_child(entry, number);
    if (entry.status == candidate_status::kept) {
      entry.status = co_await assess_child(entry, number);
    }
  } catch (const simulation::unit_failure& failure) {
    entry.status = candidate_status::failed;
    entry.problem = failure.what();
    entry.had_no_reply = dynamic_cast<const simulation::no_reply*>(&failure) != nullptr;
  }
  if (entry.status == candidate_status::gated) {
    entry.child.measured = {};
  } else if (entry.status != candidate_status::kept && entry.status != candidate_status::stopped) {
    entry.child.measured = parent.measured;
    entry.child.prompt = parent.prompt;
    entry.child.traits = parent.traits;
    entry.child.training_scores = nullptr;
  }
  co_return entry;
}

task<candidate_status> generation::draw_child(child_record& entry, std::size_t number) const {
  const auto& parent = state_.members[entry.parents.parent];
  auto& child = entry.child;
  for (int redraw = 0; redraw <= plan_.redraws; ++redraw) {
    child = {child.id, number_, {parent.id}, "", parent.prompt, parent.traits, nullptr, parent.measured};
    auto input = input_for(child, parent, number, redraw);
    input.mate = entry.parents.mate ? &state_.members[*entry.parents.mate] : nullptr;
    for (const auto mate : entry.parents.more_mates) {
      input.more_mates.push_back(&state_.members[mate]);
    }
    input.may_be_stopped = rival_for(entry.parents) != nullptr;
    const bool is_promising = co_await plan_.variation_operator->vary(input, child);
    if (is_member(child.prompt, &candidate::prompt)) {
      co_return candidate_status::unchanged;
    }
    if (!is_promising) {
      co_return candidate_status::gated;
    }
    const auto reason = co_await environment_.rejection_reason(ctx_, child.prompt);
    if (reason.empty()) {
      co_return candidate_status::kept;
    }
    entry.rejected.push_back({child.prompt, reason});
  }
  co_return candidate_status::rejected;
}

task<candidate_status> generation::assess_child(child_record& entry, std::size_t number) const {
  auto& child = entry.child;
  const auto* rival = rival_for(entry.parents);
  if (rival == nullptr) {
    child.measured = as_assumed(co_await environment_.assess(ctx_, child.prompt), state_);
    co_return candidate_status::kept;
  }
  // The order is the child's and not its prompt's, so a good prompt that was stopped by bad luck has another
  // chance when the teacher writes it again.
  auto [measured, is_stopped] =
      co_await environment_.assess_against(ctx_, child.prompt, {rival->measured.by_example, plan_.early_drop},
                                           {plan_.seed, {"validation", child.id}});
  child.measured = as_assumed(std::move(measured), state_);
  if (is_stopped) {
    co_return candidate_status::stopped;
  }
  if (child.fitness() > rival->fitness()) {
    auto input = input_for(child, state_.members[entry.parents.parent], number, 0);
    co_await plan_.variation_operator->describe(input, child);
  }
  co_return candidate_status::kept;
}

/// Null if the child is to be assessed in full, whatever it scores.
const candidate* generation::rival_for(const mating& parents) const {
  return plan_.early_drop > 0 && number_ > 0 ? plan_.selection_operator->rival(state_.members, parents)
                                             : nullptr;
}

std::string generation::id_for(std::size_t index) const {
  return fmt::format("{}.{}{}", number_, index, plan_.island_name(island_));
}

bool generation::is_member(const std::string& value, std::string candidate::* field) const {
  return std::ranges::count(state_.members, value, field) > 0;
}

void generation::record(child_record entry) {
  auto& child = entry.child;
  // Any other child repeats its parent, which may be a migrant that is better than this island's best.
  const bool is_assessed =
      entry.status == candidate_status::kept || entry.status == candidate_status::dropped;
  const bool is_best = state_.best.id.empty() || (is_assessed && child.fitness() > state_.best.fitness());
  auto row = plan_.fields;
  row.update(json(lineage_row{.generation = number_,
                              .id = child.id,
                              .parents = child.parents,
                              .made_by = child.made_by,
                              .status = entry.status,
                              .is_best = is_best,
                              .prompt = child.prompt,
                              .lines = split(child.prompt, '\n').size(),
                              .training_scores = child.training_scores,
                              .validation_scores = child.measured.scores,
                              .problem = std::move(entry.problem),
                              .rejected = std::move(entry.rejected)}));
  row.update(child.measured.remarks);
  if (plan_.islands > 1) {
    row["island"] = plan_.island_name(island_);
    row["fitness"] = child.measured.scores.is_null() ? json() : json(child.fitness());
  }
  ctx_.emit_to(lineage_file, std::move(row));
  if (is_best) {
    state_.best = std::move(child);
  }
}

}  // namespace understudy::evolution
