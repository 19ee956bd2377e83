#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "core/picture.hpp"
#include "gateway/billing/picture_tokens.hpp"
#include "tests/gateway/routes.hpp"

namespace understudy::gateway {
namespace {

request request_with_picture(std::string digest = "abc", std::string label = "Option 1:") {
  const picture shown{std::move(digest),
                      "image/png",
                      64,
                      64,
                      3,
                      std::move(label),
                      std::make_shared<const std::string>("QUJD")};
  return request_of({{role::system, "Be Ann."}, {role::user, "Which?", {shown}}});
}

TEST(pictures_on_the_wire, each_api_gets_the_label_the_picture_and_then_the_text) {
  const auto request = request_with_picture();
  const auto chat = json::parse(R"([{"type": "text", "text": "Option 1:"},
      {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}},
      {"type": "text", "text": "Which?"}])");
  for (const auto* model : {"openai/gpt-4.1", "gemini/gemini-3.5-flash", "ollama/llava"}) {
    EXPECT_EQ(body_for(route_to(model), request).at("messages").at(1).at("content"), chat);
  }
  EXPECT_EQ(body_for(route_to("openai/gpt-5.5-pro"), request).at("input").at(1).at("content"),
            json::parse(R"([{"type": "input_text", "text": "Option 1:"},
      {"type": "input_image", "image_url": "data:image/png;base64,QUJD", "detail": "auto"},
      {"type": "input_text", "text": "Which?"}])"));
  EXPECT_EQ(body_for(route_to("anthropic/claude-haiku-5-5"), request).at("messages").at(0).at("content"),
            json::parse(R"([{"type": "text", "text": "Option 1:"},
      {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}},
      {"type": "text", "text": "Which?"}])"));
}

TEST(pictures_on_the_wire, merged_turns_keep_their_pictures) {
  const auto messages = body_for(route_to("ollama/gemma3"), request_with_picture("abc", "")).at("messages");
  ASSERT_EQ(messages.size(), 1);
  EXPECT_EQ(messages.at(0).at("content").at(0).at("type"), "image_url");
  EXPECT_EQ(messages.at(0).at("content").at(1).at("text"), "Be Ann.\n\nWhich?");
}

TEST(pictures_on_the_wire, the_call_key_covers_the_digest_and_the_label) {
  const auto key = call_key({}, request_with_picture(), {});
  EXPECT_NE(key, call_key({}, request_with_picture("abd"), {}));
  EXPECT_NE(key, call_key({}, request_with_picture("abc", "Option 2:"), {}));
  EXPECT_EQ(key, call_key({}, json(request_with_picture()).get<request>(), {}));
}

TEST(picture_billing, the_likely_tokens_are_those_of_the_vendors_examples) {
  const auto likely = [](const char* model, std::int64_t width, std::int64_t height) {
    return tokens_of({.width = width, .height = height}, route_to(model).rules.picture_tokens).likely;
  };
  EXPECT_EQ(likely("openai/gpt-4o", 1024, 1024), 765);
  EXPECT_EQ(likely("openai/gpt-4o", 1000, 2000), 1105);
  EXPECT_EQ(likely("openai/gpt-4o-mini", 1024, 1024), 25'501);
  EXPECT_EQ(likely("openai/gpt-4.1-mini", 1024, 1024), 1659);
  EXPECT_EQ(likely("gemini/gemini-2.5-flash", 960, 540), 6 * 258);
  EXPECT_EQ(likely("gemini/gemini-3.5-flash", 960, 540), 1120);
  EXPECT_NEAR(static_cast<double>(likely("anthropic/claude-sonnet-4-5", 1000, 1000)), 1334, 30);
}

/// The vendors' formulas, as functions of the short and the long side.
using documented_formula = std::function<double(double, double)>;

documented_formula by_tiles(double base, double per_tile) {
  return [=](double low, double high) {
    const auto scale = std::min(768 / low, 2048 / high);
    const auto tiles = [&](double by) {
      return std::ceil(std::floor(low * by) / 512) * std::ceil(std::floor(high * by) / 512);
    };
    return base + per_tile * std::max(tiles(scale), tiles(std::min(scale, 1.0)));
  };
}

documented_formula by_patches(double pixels, double patches_max, double factor) {
  return [=](double low, double high) {
    return factor * std::min(std::ceil(low / pixels) * std::ceil(high / pixels), patches_max);
  };
}

TEST(picture_billing, the_bound_covers_each_documented_formula_and_an_unknown_models_covers_all) {
  const std::map<std::string, documented_formula> formulas{
      {"openai/gpt-4o", by_tiles(85, 170)},
      {"openai/gpt-4o-mini", by_tiles(2833, 5667)},
      {"openai/o3", by_tiles(75, 150)},
      {"openai/gpt-5.1", by_tiles(70, 140)},
      {"openai/o4-mini", by_patches(32, 1536, 1.72)},
      {"openai/gpt-4.1-nano", by_patches(32, 1536, 2.46)},
      {"openai/gpt-5-mini", by_patches(32, 1536, 1.62)},
      {"openai/gpt-5.4-nano", by_patches(32, 10'000, 2.46)},
      {"openai/gpt-6-luna", by_patches(32, 30'000, 1.2)},
      {"anthropic/claude-opus-5", by_patches(28, 4784, 1)},
      {"anthropic/claude-haiku-4-5",
       [](double low, double high) { return std::min(low * high / 750, 1640.0); }},
      {"gemini/gemini-3.5-flash", [](double, double) { return 2240; }},
      {"gemini/gemini-2.5-pro", [](double low, double high) {
         const auto crop = std::floor(low / 1.5);
         return 258 * (high <= 384 ? 1 : std::ceil(low / crop) * std::ceil(high / crop));
       }}};
  const auto unknown = route_to("ollama/unheard-of").rules.picture_tokens;
  for (const auto& [model, documented] : formulas) {
    const auto known = route_to(model).rules.picture_tokens;
    for (auto high = picture_side_max; high >= picture_side_min; high -= 41) {
      for (auto low = picture_side_min; low <= high; low += 37) {
        const picture shown{.width = high, .height = low};
        ASSERT_GE(std::min(tokens_of(shown, known).max, tokens_of(shown, unknown).max),
                  documented(static_cast<double>(low), static_cast<double>(high)))
            << model << ' ' << high << " by " << low;
      }
    }
  }
}

}  // namespace
}  // namespace understudy::gateway
