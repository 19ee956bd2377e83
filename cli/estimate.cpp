#include "api/runs.hpp"
#include "cli/describe.hpp"
#include "cli/experiment_file.hpp"
#include "cli/follow.hpp"
#include "core/calendar.hpp"
#include "core/money.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

template <class Range, class Format>
std::string describe_range(const Range& range, Format format) {
  const std::string low = format(range.low);
  const std::string high = format(range.high);
  return low == high ? low : low + " to " + high;
}

std::string describe_prompt(const std::vector<message>& messages) {
  std::string text;
  for (const auto& turn : messages) {
    text += describe_message(turn);
    text += '\n';
  }
  return text.empty() ? "" : "One prompt, as it would be sent:\n\n" + text;
}

std::string describe_effect(const api::detectable_effect& effect) {
  const auto pairs = counted(effect.pairs, "pair");
  if (!effect.standard_deviations) {
    return fmt::format("With only {} of scores, no difference between conditions can be significant.\n",
                       pairs);
  }
  return fmt::format(
      "With {} of scores, the run has an {:.0f}% chance of finding a difference of {:.2f} standard "
      "deviations, at which the better condition wins {:.0f}% of the pairs. It may well miss a smaller "
      "one.\n",
      pairs, 100 * effect.power, *effect.standard_deviations, 100 * effect.share_won.value());
}

std::string describe_calls(const api::estimate& forecast) {
  const auto likely =
      forecast.pilot
          ? describe_range(forecast.pilot->calls_left, [](auto count) { return std::to_string(count); })
          : fmt::format("{}{}", forecast.units > 0 ? "" : "at most ", forecast.calls);
  return forecast.reused_calls > 0
             ? fmt::format("{}, besides {} already answered", likely, forecast.reused_calls)
             : likely;
}

std::string describe_pilot(const api::estimate& forecast) {
  if (!forecast.pilot) {
    return "";
  }
  const auto& pilot = *forecast.pilot;
  if (pilot.calls == 0 || (forecast.calls == 0 && pilot.spent_usd == 0)) {
    return "The pilot found no call to buy.\n";
  }
  return fmt::format(
      "The pilot has bought {} for {}{}{}. The run reuses them, and the figures above are for the rest.\n",
      counted(pilot.calls, "call"), format_usd(pilot.spent_usd),
      pilot.unconfirmed_usd > 0 ? fmt::format(" (+{} unconfirmed)", format_usd(pilot.unconfirmed_usd)) : "",
      pilot.unusable_replies > 0
          ? fmt::format(", and {} of the replies could not be used", pilot.unusable_replies)
          : "");
}

/// Suggests a pilot where it would tell the user something.
std::string suggest_pilot(const api::estimate& forecast) {
  constexpr std::int64_t calls_min = 200;
  return forecast.pilot || forecast.continues || forecast.calls < calls_min
             ? ""
             : " To narrow these ranges, add --pilot 30: the run reuses what that buys.";
}

/// Empty if `max_calls` leaves room for all calls and for some retries.
std::string describe_calls_limit(const api::estimate& forecast) {
  const auto most = std::max(forecast.calls, forecast.pilot ? forecast.pilot->calls_left.high : 0);
  const auto left = forecast.max_calls.value_or(INT64_MAX) - forecast.calls_used;
  if (!forecast.max_calls || most == 0 || left >= most + most / 10) {
    return "";
  }
  const auto used =
      forecast.calls_used > 0 ? fmt::format(", of which {} are used,", forecast.calls_used) : "";
  const auto* const verdict = left < forecast.calls_min ? "will not reach the end" : "may not reach the end";
  return fmt::format(" A max_calls of {}{} {}.", *forecast.max_calls, used,
                     left < most ? verdict : "leaves little room for retries");
}

std::string describe_budget(const api::estimate& forecast) {
  const auto& cost = forecast.cost_usd;
  const auto& budget = forecast.budget_usd;
  if (cost.worst == 0) {
    return "Nothing has to be paid for.";
  }
  if (!budget) {
    return "Set budget_usd before running it.";
  }
  const auto used = forecast.budget_used_usd;
  const auto subject = fmt::format("The budget of {}{}", format_usd(*budget),
                                   used > 0 ? fmt::format(", of which {} is used,", format_usd(used)) : "");
  const auto left = *budget - used;
  if (left < cost.high) {
    return subject + (left < cost.low ? " will not reach the end." : " may not reach the end.");
  }
  const bool needs_rounds = forecast.batch && left < cost.worst;
  return subject + (needs_rounds ? " should do, but below the worst case batches go one after another."
                                 : " should do.");
}

std::string describe_verdict(const api::estimate& forecast) {
  if (forecast.pilot && 2 * forecast.pilot->unusable_replies > forecast.pilot->replies) {
    return "A run would mostly pay for unusable replies. First check the model, max_tokens and the prompt.";
  }
  return describe_budget(forecast) + describe_calls_limit(forecast) + suggest_pilot(forecast);
}

}  // namespace

exit_status estimate(session& cli, const arguments& args) {
  if (args.pilot_people) {
    say_at_interrupt(
        "The pilot is stopped, and keeps what it has bought. Its last calls may still be paid for: "
        "`understudy estimate` shows how much of the budget is used.");
  }
  const api::estimate forecast = experiment_file{args}.submit(
      cli, "/v1/estimate", args.pilot_people ? json{{"pilot", *args.pilot_people}} : json::object());
  for (const auto& note : forecast.notes) {
    cli.out.say(note);
  }
  const auto count = [](std::int64_t value) { return std::to_string(value); };
  const bool is_size_known = forecast.units > 0;
  const text_table table{
      {"units", is_size_known ? count(forecast.units) : "as many as the answers lead to"},
      {"calls", describe_calls(forecast)},
      {"input tokens", describe_range(forecast.input_tokens, count)},
      {"output tokens", describe_range(forecast.output_tokens, count)},
      {is_size_known ? "likely cost" : "cost", describe_range(forecast.cost_usd, format_usd)},
      {"worst case", format_usd(forecast.cost_usd.worst) + ", before any retries"},
      {"time",
       describe_range(forecast.time_s,
                      [](std::int64_t length) { return format_duration(std::chrono::seconds{length}); })},
  };
  cli.out.result(forecast, describe_prompt(forecast.prompt) + format_table(table) + "\n\n" +
                               (forecast.detectable ? describe_effect(*forecast.detectable) : "") +
                               describe_pilot(forecast) + describe_verdict(forecast));
  return exit_status::done;
}

}  // namespace understudy::cli
