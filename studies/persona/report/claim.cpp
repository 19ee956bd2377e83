#include "studies/persona/report/claim.hpp"

#include "core/text.hpp"
#include "report/format.hpp"

namespace understudy::persona {
namespace {

template <class Test>
std::optional<Test> thinking_against_plain(const std::vector<Test>& tests) {
  const auto test = std::ranges::find_if(tests, [](const Test& each) {
    return each.method == "thinking" && each.against == "plain" && each.n > 0;
  });
  return test == tests.end() ? std::nullopt : std::optional{*test};
}

std::string_view comparison_of(const report::p_values& p, bool is_better) {
  if (!p.significant) {
    return "not significantly different from";
  }
  return is_better ? "significantly better than" : "significantly worse than";
}

std::string evidence_of(const report::p_values& p, std::size_t speakers) {
  return fmt::format("{}, {}", report::format_p(p.two_sided.holm, "p "), counted(speakers, "speaker"));
}

}  // namespace

claim_results claim_results::of(const report::run_summary& summary, const json& point,
                                const std::optional<personality_results>& personality,
                                const std::optional<blind_test_results>& blind_test) {
  claim_results claim;
  json thinking{{"method", "thinking"}};
  thinking.update(point);
  // The first is that of the first metric.
  const auto test = std::ranges::find_if(summary.tests, [&](const report::paired_test& each) {
    return each.condition == thinking && text_at(each.against, "method") == "plain";
  });
  if (test != summary.tests.end() && test->difference.n > 0) {
    claim.utterances = *test;
  }
  if (personality) {
    claim.personality = thinking_against_plain(personality->tests);
  }
  if (blind_test && blind_test->by_people) {
    claim.blind_test = thinking_against_plain(blind_test->by_people->tests);
  }
  return claim;
}

std::vector<std::string> claim_results::sentences(const report::run_summary& summary) const {
  std::vector<std::string> all;
  const auto add = [&](std::string_view measure, std::string_view comparison, const std::string& figures) {
    all.push_back(
        fmt::format("{}, training with thoughts is {} training without ({}).", measure, comparison, figures));
  };
  if (personality) {
    add("On personality", comparison_of(personality->p, personality->difference < 0),
        fmt::format("squared error {:+.2f}, {}", personality->difference.value_or(0),
                    evidence_of(personality->p, personality->n)));
  }
  if (utterances) {
    const auto& ends = utterances->difference.bounds.shown();
    add("On utterances", comparison_of(utterances->p, utterances->outcome() == report::test_outcome::higher),
        fmt::format(
            "{} {:+.4f}, {}{}", utterances->metric, utterances->difference.mean.value_or(0),
            ends ? fmt::format("{} {}, ", summary.interval_name(), report::format_interval(ends)) : "",
            evidence_of(utterances->p, utterances->difference.n)));
  }
  if (blind_test) {
    add("In the blind test", comparison_of(blind_test->p, blind_test->only_method > blind_test->only_against),
        fmt::format("{} against {} matches in one arm only, {}", blind_test->only_method,
                    blind_test->only_against, evidence_of(blind_test->p, blind_test->n)));
  }
  return all;
}

void to_json(json& out, const claim_results& claim) {
  out = {{"personality", report::or_null(claim.personality)},
         {"utterances", report::or_null(claim.utterances)},
         {"blind_test", report::or_null(claim.blind_test)}};
}

}  // namespace understudy::persona
