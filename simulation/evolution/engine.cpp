#include "simulation/evolution/engine.hpp"

#include <fmt/format.h>

#include "simulation/evolution/generation.hpp"
#include "simulation/units.hpp"

namespace understudy::evolution {
namespace {

/// Rows for the report that are no candidates. They are not exported.
constexpr std::string_view notes_file = "lineage notes";

std::string unit_id(const course& plan, std::size_t generation) {
  return fmt::format("{}/{:06}", plan.name, generation);
}

std::optional<population> population_after(simulation::context& ctx, const course& plan,
                                           std::size_t generation) {
  return simulation::typed_result_of<population>(ctx, unit_id(plan, generation));
}

/// Those that are done come first, so a resume finds its place in a few look-ups.
std::size_t generations_done(simulation::context& ctx, const course& plan) {
  std::size_t done = 0;
  for (auto undone = plan.generations + 1; done < undone;) {
    const auto middle = (done + undone) / 2;
    if (ctx.result_of(unit_id(plan, middle)).is_null()) {
      undone = middle;
    } else {
      done = middle + 1;
    }
  }
  return done;
}

/// It is saved at once, so that a run that pauses while assessing it has a prompt to export.
task<std::string> first_prompt_of(simulation::context& ctx, const course& plan, const environment& world) {
  if (const auto saved = ctx.restore(); saved.is_string()) {
    co_return saved.get<std::string>();
  }
  const auto prompt = co_await world.first_prompt(ctx);
  auto note = plan.fields;
  note["first_prompt"] = prompt;
  ctx.emit_to(notes_file, std::move(note));
  co_await ctx.checkpoint(prompt);
  co_return prompt;
}

task<> live(simulation::context& ctx, std::shared_ptr<const course> plan, std::size_t number) {
  const auto before = number == 0 ? population{} : population_after(ctx, *plan, number - 1);
  if (!before) {
    throw simulation::unit_failure{"An earlier generation failed."};
  }
  if (plan->stops_when_perfect && before->best.fitness() >= 1) {
    ctx.set_result(*before);
    co_return;
  }
  const auto world = plan->make_environment(ctx);
  generation current{ctx, *plan, *world, number, *before};
  if (number == 0) {
    co_await current.found(co_await first_prompt_of(ctx, *plan, *world));
  } else {
    co_await current.breed();
  }
  ctx.set_result(current.state());
}

}  // namespace

task<std::optional<population>> evolve(simulation::context& ctx, std::shared_ptr<const course> plan) {
  const auto first = generations_done(ctx, *plan);
  simulation::unit_group remaining{.size = plan->generations + 1 - first, .in_turn = true};
  remaining.units_of = [plan, first](std::size_t member) {
    const auto number = first + member;
    return std::vector<simulation::unit>{{unit_id(*plan, number), plan->condition,
                                          [plan, number](auto& own) { return live(own, plan, number); },
                                          plan->name, true}};
  };
  co_await ctx.map(std::move(remaining));
  co_return population_after(ctx, *plan, plan->generations);
}

void describe_lineage(report::result_schema& found, const std::string& metric,
                      const std::vector<std::string>& told_apart_by) {
  found.files.emplace_back(lineage_file);
  found.lineage = {{"file", lineage_file}, {"notes", notes_file}, {"metric", metric}, {"by", told_apart_by}};
}

void note_baseline(simulation::context& ctx, const std::string& model, const std::string& prompt,
                   const json& scores) {
  ctx.emit_to(notes_file, {{"baseline", {{"model", model}, {"prompt", prompt}, {"scores", scores}}}});
}

}  // namespace understudy::evolution
