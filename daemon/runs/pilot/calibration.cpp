#include "daemon/runs/pilot/calibration.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "simulation/schema.hpp"

namespace understudy::daemon {
namespace {

/// With fewer answers than this, a broader group of calls predicts better.
constexpr std::size_t answers_in_group_min = 3;

/// Replies of different forms differ too much in length to stand in for each other.
std::string_view reply_form_of(const gateway::request& request) {
  if (request.is_embedding()) {
    return "vector";
  }
  if (request.chat.schema.empty()) {
    return "prose";
  }
  return simulation::has_free_text(request.chat.schema) ? "json with text" : "json";
}

/// Calls of the same kind, of the same role and form, and of the same model and form.
std::array<std::string, 3> groups_of(const gateway::call& call) {
  const auto form = reply_form_of(call.request);
  return {kind_of(call), fmt::format("{} {} {}", call.model, form, call.request.chat.binding),
          fmt::format("{} {}", call.model, form)};
}

double toward(gateway::estimate_bound side, double value, double margin) {
  return side == gateway::estimate_bound::low ? value / margin : value * margin;
}

/// A quote takes all its ratios at the same end, which they seldom reach together. So it holds more often
/// than each of them does.
constexpr double ratio_level = 0.9;

/// One end of the range for the mean length of the replies to calls like this one.
/// No margin takes it past `cap`.
double reply_length(const metrics::ratio_estimator& measured, double cap, const gateway::call& call,
                    gateway::estimate_bound side) {
  // Many replies are no proof of a mean, since a person is terse or wordy in all of theirs.
  constexpr double margin_min = 1.15;
  constexpr double growth_of_rewrites = 4;
  const bool may_grow = call.request.chat.is_rewrite && side == gateway::estimate_bound::high;
  const auto margin = std::max(measured.margin(ratio_level), may_grow ? growth_of_rewrites : margin_min);
  return std::min(toward(side, measured.ratio(), margin), std::max(cap, measured.ratio()));
}

}  // namespace

// A step may start with a person's id and a slash, may be numbered, and may end with a space and an item's
// id.
std::string kind_of(const gateway::call& call) {
  auto step = call.use.step.substr(call.use.step.rfind('/') + 1);
  step = step.substr(0, step.find(' '));
  std::erase_if(step, [](char each) { return each >= '0' && each <= '9'; });
  return fmt::format("{} {}/{}", call.model, call.request.chat.binding, step);
}

void calibration::learn(const gateway::call& call, const config::model_rules& rules,
                        const gateway::call_answer& answer) {
  const bool is_repair = call.use.is_repair;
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
      group.reply_bytes.add(1, static_cast<double>(answer.reply.get<chat_reply>().text.size()));
    }
  }
}

const calibration::statistics* calibration::narrowest_of(std::span<const std::string> groups) const {
  const statistics* chosen = nullptr;
  for (const auto& name : groups) {
    const auto group = by_group_.find(name);
    if (group != by_group_.end() && (chosen == nullptr || chosen->input.count() < answers_in_group_min)) {
      chosen = &group->second;
    }
  }
  return chosen;
}

const calibration::statistics* calibration::with_like_input(const gateway::call& call) const {
  return narrowest_of(groups_of(call));
}

// Another role's replies say nothing of this one's: a teacher writes pages where its pupil writes a number.
const calibration::statistics* calibration::with_like_reply(const gateway::call& call) const {
  const auto groups = groups_of(call);
  return narrowest_of(std::span{groups}.first(2));
}

gateway::measurements calibration::predict(const gateway::call& call, const config::model_rules& rules,
                                           gateway::estimate_bound side) const {
  gateway::measurements predicted{.pace = pace_of(call.model, side)};
  if (const auto* replies = with_like_reply(call)) {
    const auto& prompts = *with_like_input(call);
    const auto size = static_cast<double>(gateway::demand_of(call.request, rules).input_tokens_likely);
    const auto input = size * toward(side, prompts.input.ratio(), prompts.input.margin(ratio_level));
    const auto cached = input * prompts.cached_share.ratio();
    const auto written = input * prompts.written_share.ratio();
    predicted.usage = {std::llround(input - cached - written), std::llround(cached), std::llround(written),
                       std::llround(reply_length(replies->output,
                                                 static_cast<double>(call.request.max_tokens), call, side))};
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

std::optional<std::size_t> calibration::reply_bytes(const gateway::call& call,
                                                    gateway::estimate_bound side) const {
  const auto* replies = with_like_reply(call);
  if (replies == nullptr) {
    return std::nullopt;
  }
  const auto cap = static_cast<double>(gateway::reply_bytes_max(call.request));
  return static_cast<std::size_t>(reply_length(replies->reply_bytes, cap, call, side));
}

}  // namespace understudy::daemon
