#pragma once

#include <fmt/format.h>

#include "simulation/rounds.hpp"

namespace understudy::testing {

/// Awaited by each member before it acts, so that a test can delay it or make it fail.
using gossip_hook = std::function<task<>(simulation::context&, const simulation::round_input&)>;

inline task<simulation::round_output> pass_on(simulation::context& ctx, simulation::round_input input,
                                              gossip_hook hook) {
  co_await hook(ctx, input);
  auto heard = input.state.is_null() ? json::array() : input.state.at("heard");
  for (const auto& [sender, body] : input.inbox) {
    heard.push_back(fmt::format("{}:{}", sender, body.get<std::string>()));
  }
  ctx.emit({{"heard", heard}});
  simulation::round_output output{{{"heard", heard}}};
  const auto news = fmt::format("r{}", input.round);
  if (input.member > 0) {
    output.outbox.push_back({0, news});
  }
  if (input.round == 0 && input.member == 3) {
    output.outbox.push_back({1'000'000, news});
  }
  co_return output;
}

/// A plan in which members pass messages. Members 3, 1 and 2 act first, and 3 writes to member 1000000. Every
/// other member that acts writes to member 0. Each stores the messages that it has received, as
/// "SENDER:rROUND". Units are named "ROUND/MEMBER".
inline simulation::round_plan gossip(gossip_hook hook) {
  return {.rounds = 5,
          .scheduled =
              [](std::size_t round) {
                return round == 0 ? std::vector<simulation::member_id>{3, 1, 2}
                                  : std::vector<simulation::member_id>(round == 4 ? 1 : 0, 0);
              },
          .unit_of =
              [](std::size_t round, simulation::member_id member) {
                return simulation::unit{fmt::format("{}/{}", round, member), json::object()};
              },
          .act = [hook = std::move(hook)](auto& ctx,
                                          auto input) { return pass_on(ctx, std::move(input), hook); }};
}

/// The result of unit "4/0", the last.
inline constexpr std::string_view all_gossip = R"({"heard":["1:r0","2:r0","3:r0","1000000:r1"]})";

}  // namespace understudy::testing
