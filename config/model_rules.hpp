#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/settings.hpp"

namespace understudy::config {

/// The names of the reasoning efforts, in ascending order.
std::vector<std::string> reasoning_efforts();

/// When a model accepts `temperature`. The same rule applies to `top_p`.
enum class temperature_rule { accepted, refused, only_without_reasoning, not_with_top_p };
enum class system_rule { system, developer, user };
enum class cache_rule { none, key, breakpoint, cache_control };

/// How a picture is billed: the sum of these terms. The default is for a model whose formula is not known.
struct picture_formula {
  std::int64_t base = 0;
  /// For each of OpenAI's tiles of 512 pixels.
  std::int64_t per_tile = 0;
  /// For each of the crops that Gemini 2 makes.
  std::int64_t per_crop = 0;
  double per_patch = 1;
  std::int64_t patch_pixels = 28;
  /// A picture with more patches is scaled down.
  std::int64_t patches_max = INT32_MAX;
  /// At least this much is reserved. The default is above what any known formula gives within the limits on a
  /// picture's size.
  std::int64_t reserved_min = 50'000;
};

/// What a model's API accepts and requires. docs/providers.md describes each rule.
struct model_rules {
  /// The model that it is a deployment of, or "".
  std::string same_as;
  std::string output_cap = "max_tokens";
  temperature_rule temperature = temperature_rule::accepted;
  /// The efforts that it takes. Empty: any is passed on.
  std::vector<std::string> reasoning_efforts;
  bool refuses_reasoning_effort = false;
  /// Whether it takes pictures. Unset if that is not known.
  std::optional<bool> pictures;
  /// Sent when the experiment names no effort.
  std::string default_effort;
  /// Tokens that it may reason for, and bill, on top of the output cap.
  std::int64_t uncapped_reasoning_tokens = 0;
  /// Whether it takes `stop`. Replies are cut there either way.
  bool stop = true;
  /// Whether it takes `frequency_penalty` and `presence_penalty`, where it takes a temperature.
  bool penalties = true;
  /// Whether it is reached through OpenAI's Responses API.
  bool responses = false;
  /// The role that instructions are sent under.
  system_rule system_role = system_rule::system;
  /// Whether turns are merged so that instructions come first, and the user and the assistant then alternate.
  bool alternates_roles = true;
  /// Whether to send a `seed`, made from the call's label.
  bool seed = false;
  /// Whether it takes a JSON Schema. If not, the schema is put in the prompt.
  bool json_schema = true;
  /// A router is sent our highest price per token, and the cost that it reports for a call is used.
  bool router = false;
  /// How shared text is marked for the provider's prompt cache.
  cache_rule cache_marks = cache_rule::none;
  /// If set, it is named in every call, so that an account's costlier default cannot apply.
  std::string service_tier;
  /// Input tokens that its chat template adds to every call, at most.
  std::int64_t overhead_tokens = 64;
  /// The formats of picture that it takes, as in their media types after "image/".
  std::vector<std::string> picture_formats{"png", "jpeg", "webp", "gif"};
  picture_formula picture_tokens;

  /// Whether its usage counts all of a prompt, so that a low count shows that the prompt was cut.
  bool counts_whole_prompt = true;
  /// What its listed price is multiplied by.
  std::optional<double> price_factor;

  /// The effort to send for the experiment's. As argument and as result, "" means no effort.
  std::string effort_for(const std::string& requested) const;
  /// Whether `temperature` or `top_p` has any effect when the experiment names this effort.
  bool takes_sampling(const std::string& effort) const;

  /// Overrides the rules that one `[models."PATTERN"]` table sets. Throws `setting_error`.
  void apply(const std::string& key, const json& values);
};

}  // namespace understudy::config
