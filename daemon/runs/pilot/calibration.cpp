#include "daemon/runs/pilot/calibration.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace understudy::daemon {
namespace {

/// With fewer answers than this, a broader group of calls predicts better.
constexpr std::size_t answers_in_group_min = 3;

/// The groups that the call belongs to, the narrowest first.
std::array<std::string, 3> groups_of(const gateway::call& call) {
  const auto& chat = call.request.chat;
  const auto* const reply_form = chat.schema.empty() ? "prose" : "json";
  const auto* const form = call.request.is_embedding() ? "vector" : reply_form;
  return {kind_of(call), fmt::format("{} {} {}", call.model, form, chat.binding),
          fmt::format("{} {}", call.model, form)};
}

double toward(gateway::estimate_bound side, double value, double margin) {
  return side == gateway::estimate_bound::low ? value / margin : value * margin;
}

}  // namespace

// A step may start with a person's id, and may be numbered.
std::string kind_of(const gateway::call& call) {
  auto step = call.use.step.substr(call.use.step.rfind('/') + 1);
  std::erase_if(step, [](char each) { return each >= '0' && each <= '9'; });
  return fmt::format("{} {}/{}", call.model, call.request.chat.binding, step);
}

void calibration::learn(const gateway::call& call, const config::model_rules& rules,
                        const gateway::call_answer& answer, bool is_repair) {
  const auto& usage = answer.usage;
  if (usage.all_input() == 0) {
    return;
  }
  const auto size = static_cast<double>(gateway::demand_of(call.request, rules).input_tokens_likely);
  const auto input = static_cast<double>(usage.all_input());
  for (const auto& name : groups_of(call)) {
    auto& group = by_group_[name];
    group.input.add(is_repair ? 0 : size, input);
    group.output.add(is_repair ? 0 : 1, static_cast<double>(usage.output));
    group.cached_share.add(input, static_cast<double>(usage.cached_input));
    group.written_share.add(input, static_cast<double>(usage.cache_write));
    if (!call.request.is_embedding()) {
      group.reply_bytes.add(static_cast<double>(answer.reply.get<chat_reply>().text.size()));
    }
  }
}

const calibration::statistics* calibration::most_like(const gateway::call& call) const {
  const statistics* largest = nullptr;
  for (const auto& name : groups_of(call)) {
    const auto group = by_group_.find(name);
    if (group != by_group_.end() && (largest == nullptr || largest->input.count() < answers_in_group_min)) {
      largest = &group->second;
    }
  }
  return largest;
}

gateway::measurements calibration::predict(const gateway::call& call, const config::model_rules& rules,
                                           gateway::estimate_bound side) const {
  gateway::measurements predicted{.pace = pace_of(call.model, side)};
  if (const auto* group = most_like(call)) {
    const auto demand = gateway::demand_of(call.request, rules);
    const auto input = static_cast<double>(demand.input_tokens_likely) *
                       toward(side, group->input.ratio(), group->input.margin());
    const auto cached = input * group->cached_share.ratio();
    const auto written = input * group->written_share.ratio();
    predicted.usage = {std::llround(input - cached - written), std::llround(cached), std::llround(written),
                       std::llround(toward(side, group->output.ratio(), group->output.margin()))};
  }
  return predicted;
}

std::optional<gateway::measured_pace> calibration::pace_of(const std::string& model,
                                                           gateway::estimate_bound side) const {
  const auto timing = timings.find(model);
  if (timing == timings.end() || timing->second.nominal_seconds == 0) {
    return std::nullopt;
  }
  const auto& [nominal, latency, busy] = timing->second;
  return gateway::measured_pace{toward(side, latency / nominal, pace_margin),
                                toward(side, busy / nominal, pace_margin)};
}

std::optional<std::size_t> calibration::mean_reply_bytes(const gateway::call& call) const {
  const auto* group = most_like(call);
  return group != nullptr ? std::optional{static_cast<std::size_t>(group->reply_bytes.mean())} : std::nullopt;
}

}  // namespace understudy::daemon
