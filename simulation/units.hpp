#pragma once

#include <optional>

#include "simulation/context.hpp"

// Helpers to run a short list of units, and to read their results.
namespace understudy::simulation {

/// Each unit gets an actor of its own.
inline task<> run_all(context& ctx, std::vector<unit> units) {
  const auto count = units.size();
  co_await ctx.map(
      {count, [all = std::move(units)](std::size_t member) { return std::vector{all[member]}; }});
}

/// Returns the unit's result, or null if it failed.
inline task<json> run_alone(context& ctx, unit work) {
  co_await run_all(ctx, {work});
  co_return ctx.result_of(work.id);
}

/// That unit's result, or nothing unless it is done.
template <class Result>
std::optional<Result> typed_result_of(context& ctx, const std::string& unit) {
  const auto stored = ctx.result_of(unit);
  return stored.is_null() ? std::nullopt : std::optional{stored.get<Result>()};
}

}  // namespace understudy::simulation
