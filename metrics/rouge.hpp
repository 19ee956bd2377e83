#pragma once

#include <string_view>

// ROUGE F-measures, from 0 to 1, exactly as Google's rouge-score gives them without stemming.
// That package sees only a-z and 0-9. So if the reference is written in another script,
// both texts are tokenised by Unicode's rules instead. Thread-safe.
namespace understudy::metrics {

double rouge_1(std::string_view text, std::string_view reference);

/// Compares pairs of adjacent words, so a text of one word scores 0.
double rouge_2(std::string_view text, std::string_view reference);

double rouge_l(std::string_view text, std::string_view reference);

}  // namespace understudy::metrics
