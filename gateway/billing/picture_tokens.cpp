#include "gateway/billing/picture_tokens.hpp"

#include <algorithm>
#include <cmath>

namespace understudy::gateway {
namespace {

/// For the delimiters around a picture and its label.
constexpr std::int64_t tokens_around_picture_max = 64;

/// The squares with that side that cover a rectangle.
std::int64_t squares_over(std::int64_t width, std::int64_t height, std::int64_t side) {
  return ((width + side - 1) / side) * ((height + side - 1) / side);
}

/// OpenAI scales the short side to 768 pixels, within a long side of 2,048. It does not say whether it
/// enlarges a small picture.
picture_tokens count_tiles(std::int64_t short_side, std::int64_t long_side) {
  const auto scaled = std::min<std::int64_t>((long_side * 768 + short_side - 1) / short_side, 2048);
  const auto tiles = squares_over(768, scaled, 512);
  return {short_side < 768 ? squares_over(short_side, long_side, 512) : tiles, tiles};
}

/// Gemini 2 takes a small picture whole. It cuts any other into crops whose side is two thirds of the short
/// side and at most 768 pixels, and may add a view of the whole.
picture_tokens count_crops(std::int64_t short_side, std::int64_t long_side) {
  if (long_side <= 384) {
    return {1, 1};
  }
  const auto crops =
      squares_over(short_side, long_side, std::clamp<std::int64_t>(short_side * 2 / 3, 1, 768));
  return {crops, crops + 1};
}

}  // namespace

picture_tokens tokens_of(const picture& shown, const config::picture_formula& formula) {
  const auto [short_side, long_side] = std::minmax(shown.width, shown.height);
  const auto tiles = count_tiles(short_side, long_side);
  const auto crops = count_crops(short_side, long_side);
  const auto patches =
      std::min(squares_over(short_side, long_side, formula.patch_pixels), formula.patches_max);
  const auto certain =
      formula.base + std::llround(std::ceil(formula.per_patch * static_cast<double>(patches)));
  const std::int64_t highest = certain + formula.per_tile * tiles.max + formula.per_crop * crops.max;
  return {certain + formula.per_tile * tiles.likely + formula.per_crop * crops.likely +
              std::ssize(shown.label) / 4,
          std::max(highest, formula.reserved_min) + std::ssize(shown.label) + tokens_around_picture_max};
}

}  // namespace understudy::gateway
