#include "simulation/evolution/report/lineage_view.hpp"

#include <gtest/gtest.h>

namespace understudy::evolution {
namespace {

TEST(lineage, a_diff_goes_by_sentences) {
  std::string marked;
  for (const auto& piece : sentence_diff("1. Stay. Go.\n猫。犬。", "1. Stay. Come.\n猫。")) {
    marked += piece.added ? "+" : "";
    marked += piece.removed ? "-" : "";
    marked += piece.text;
  }
  EXPECT_EQ(marked, "1. Stay. -Go.\n+Come.\n猫。-犬。");
}

}  // namespace
}  // namespace understudy::evolution
