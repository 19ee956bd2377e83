#include "cli/experiment_file.hpp"
#include "core/calendar.hpp"
#include "core/money.hpp"

namespace understudy::cli {
namespace {

template <class Format>
std::string range_in_words(const json& range, Format format) {
  const std::string low = format(range.at("low"));
  const std::string high = format(range.at("high"));
  return low == high ? low : low + " to " + high;
}

std::string describe_prompt(const json& messages) {
  std::string text;
  for (const auto& turn : messages) {
    text += fmt::format("[{}]\n{}\n\n", text_at(turn, "role"), text_at(turn, "content"));
  }
  return text.empty() ? "" : "One prompt, as it would be sent:\n\n" + text;
}

std::string verdict_on_limits(const json& found) {
  const auto& cost = found.at("cost_usd");
  const auto& budget = found.at("budget_usd");
  if (found.at("max_calls").is_number() && found.at("max_calls") < found.at("calls")) {
    return "max_calls will not reach the end.";
  }
  if (cost.at("worst") == 0) {
    return "Nothing has to be paid for.";
  }
  if (budget.is_null()) {
    return "Set budget_usd before running it.";
  }
  const auto its_budget = "The budget of " + format_usd(budget);
  if (budget < cost.at("high")) {
    return its_budget + (budget < cost.at("low") ? " will not reach the end." : " may not reach the end.");
  }
  const bool needs_rounds = found.at("batch") == true && budget < cost.at("worst");
  return its_budget + (needs_rounds ? " should do, but below the worst case batches go one after another."
                                    : " should do.");
}

}  // namespace

exit_status estimate(session& cli, const arguments& given) {
  const auto found = experiment_file{given}.submit(cli, "/v1/estimate");
  for (const std::string note : found.at("notes")) {
    cli.out.say(note);
  }
  const auto count = [](const json& value) { return to_text(value); };
  const auto& reused = found.at("reused_calls");
  const text_table table{
      {"units", count(found.at("units"))},
      {"calls", count(found.at("calls")) +
                    (reused > 0 ? fmt::format(", besides {} already answered", count(reused)) : "")},
      {"input tokens", range_in_words(found.at("input_tokens"), count)},
      {"output tokens", range_in_words(found.at("output_tokens"), count)},
      {"likely cost", range_in_words(found.at("cost_usd"), format_usd)},
      {"worst case", format_usd(found.at("cost_usd").at("worst")) + ", before any retries"},
      {"time",
       range_in_words(found.at("time_s"),
                      [](double length) { return format_duration(std::chrono::duration<double>{length}); })},
  };
  cli.out.result(found, describe_prompt(member(found, "prompt")) + format_table(table) + "\n\n" +
                            verdict_on_limits(found));
  return exit_status::done;
}

}  // namespace understudy::cli
