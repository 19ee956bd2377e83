#include "actors/first_replies.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace understudy::actors {
namespace {

std::string_view cause_and_remedy(ending commonest) {
  switch (commonest) {
    case ending::cut_off:
      return "used up max_tokens, perhaps in reasoning. Raise max_tokens or lower reasoning_effort";
    case ending::refused:
      return "were refused. Change the wording or the model";
    default:
      return "were empty or not what was asked for. Name a more capable model";
  }
}

}  // namespace

std::optional<std::string> first_replies::count(const std::string& model, ending end, bool is_usable) {
  const std::scoped_lock lock{mutex_};
  auto& seen = by_model_[model];
  if (seen.replies == replies_watched) {
    return std::nullopt;
  }
  ++seen.replies;
  if (is_usable) {
    return std::nullopt;
  }
  ++seen.unusable_by_ending[end];
  if (++seen.unusable != unusable_until_pause) {
    return std::nullopt;
  }
  const auto commonest =
      std::ranges::max_element(seen.unusable_by_ending, {}, [](const auto& entry) { return entry.second; });
  return fmt::format(
      "{} of the first {} replies from {} were unusable. Most {}, and run the experiment again.",
      seen.unusable, seen.replies, model, cause_and_remedy(commonest->first));
}

}  // namespace understudy::actors
