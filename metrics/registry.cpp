#include "metrics/registry.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "metrics/rouge.hpp"

namespace understudy::metrics {
namespace {

struct named_metric {
  std::string_view name;
  double (*measure)(std::string_view text, std::string_view reference);
};

constexpr std::array known_metrics{named_metric{"rouge-1", rouge_1}, named_metric{"rouge-2", rouge_2},
                                   named_metric{"rouge-l", rouge_l}};

}  // namespace

std::vector<std::string> metric_names() {
  std::vector<std::string> names(known_metrics.size());
  std::ranges::transform(known_metrics, names.begin(), &named_metric::name);
  return names;
}

double score(std::string_view metric, std::string_view text, std::string_view reference) {
  const auto entry = std::ranges::find(known_metrics, metric, &named_metric::name);
  if (entry == known_metrics.end()) {
    throw input_error{"There is no metric \"{}\". {}", metric, suggest(metric, metric_names())};
  }
  return entry->measure(text, reference);
}

}  // namespace understudy::metrics
