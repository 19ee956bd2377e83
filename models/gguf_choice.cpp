#include "models/gguf_choice.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::models {
namespace {

/// Q8_0 is preferred up to this size: small models suffer most from four bits, and are cheap at eight.
constexpr std::uint64_t small_q8_bytes_max = std::uint64_t{2} << 30;
constexpr std::array preferred_quantisations{"q4_k_m", "q5_k_m", "q4_k_s", "q4_0", "mxfp4",
                                             "q6_k",   "q8_0",   "bf16",   "f16"};

constexpr std::string_view part_suffix = "-#####-of-#####.gguf";

std::string_view model_stem(std::string_view path) {
  const auto fits = [](char c, char pattern) { return pattern == '#' ? c >= '0' && c <= '9' : c == pattern; };
  const auto start = path.size() - std::min(path.size(), part_suffix.size());
  return path.substr(0, std::ranges::equal(path.substr(start), part_suffix, fits) ? start : path.rfind('.'));
}

/// Whether the GGUF is not a model but a vision adapter, quantisation statistics, or a draft head for
/// speculative decoding. "MTP" in the middle of a name can mark a whole model, so it does not count.
bool is_companion_file(std::string_view path) {
  const auto name = '/' + ascii_lower(path);
  return std::ranges::any_of(std::array{"mmproj", "/imatrix", "/mtp/", "/mtp-", "/eagle3-", "/dflash-"},
                             [&](const char* mark) { return contains(name, mark); });
}

/// A path for each model: its only file, or else its first part.
std::vector<std::string> list_gguf_models(const std::map<std::string, std::uint64_t>& files) {
  std::map<std::string_view, std::string> by_stem;
  for (const auto& [path, size] : files) {
    if (path.ends_with(".gguf") && !is_companion_file(path)) {
      by_stem[model_stem(path)] = gguf_parts(path).front();
    }
  }
  std::vector<std::string> models;
  std::ranges::transform(by_stem, std::back_inserter(models), [](const auto& entry) { return entry.second; });
  return models;
}

/// Keeps the models with that quantisation as a whole word: "Q4_K" must not match "Q4_K_M", nor "F16" "BF16".
std::vector<std::string> with_quantisation(std::vector<std::string> models, const std::string& quantisation) {
  std::erase_if(models, [&](const std::string& path) {
    const auto name = '/' + ascii_lower(path);
    const auto at = name.rfind(ascii_lower(quantisation));
    return at == std::string::npos || at == 0 || !contains("-._/", name.substr(at - 1, 1)) ||
           !contains("-./", name.substr(at + quantisation.size(), 1));
  });
  return models;
}

std::vector<std::string> default_choice(const std::vector<std::string>& models,
                                        const std::map<std::string, std::uint64_t>& files) {
  auto eight_bit = with_quantisation(models, "q8_0");
  if (eight_bit.size() == 1 && gguf_parts(eight_bit[0]).size() == 1 && files.contains(eight_bit[0]) &&
      files.at(eight_bit[0]) <= small_q8_bytes_max) {
    return eight_bit;
  }
  for (const auto* quantisation : preferred_quantisations) {
    if (auto matches = with_quantisation(models, quantisation); !matches.empty()) {
      return matches;
    }
  }
  return models;
}

}  // namespace

std::vector<std::string> gguf_parts(const std::string& path) {
  const auto stem = model_stem(path);
  const auto count =
      path.size() - stem.size() == part_suffix.size() ? std::stoi(path.substr(path.rfind('-') + 1)) : 0;
  std::vector<std::string> parts;
  for (int part = 1; part <= count; ++part) {
    parts.push_back(fmt::format("{}-{:05}-of-{:05}.gguf", stem, part, count));
  }
  return parts.empty() ? std::vector{path} : parts;
}

std::vector<std::string> choose_gguf(const std::map<std::string, std::uint64_t>& files,
                                     const std::string& selector, const std::string& source) {
  const auto models = list_gguf_models(files);
  if (models.empty()) {
    if (!selector.empty()) {
      throw input_error{"{} has no GGUF files. Leave out \"{}\", or name a GGUF repository.", source,
                        selector};
    }
    return {};
  }
  auto matches = selector.empty() ? default_choice(models, files) : with_quantisation(models, selector);
  if (selector.ends_with(".gguf") && files.contains(selector)) {
    matches = {selector};
  }
  if (matches.size() != 1) {
    throw input_error{
        "{} has {}. Add a slash and one of these to the model's name: {}", source,
        matches.empty() ? fmt::format("no GGUF \"{}\"", selector) : "several GGUF files that fit",
        printable(abbreviate(join(matches.empty() ? models : matches, ", "), 2000))};
  }
  auto parts = gguf_parts(matches.front());
  for (const auto& part : parts) {
    if (!files.contains(part)) {
      throw input_error{"{} lacks {}, a part of the model. Add it, or name another model.", source,
                        printable(part)};
    }
  }
  return parts;
}

}  // namespace understudy::models
