#include "models/vocabulary.hpp"

#include <algorithm>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::models {
namespace {

/// Unlike our ordered `json`, this type finds a member of a large object quickly.
using sorted_json = nlohmann::json;

std::string splitting_step(const sorted_json& step) {
  const auto type = step.at("type").get<std::string>();
  if (type == "ByteLevel" && !step.value("add_prefix_space", true)) {
    return step.value("use_regex", true) ? "gpt-2 bytes" : "bytes";
  }
  if (type == "Digits" && step.value("individual_digits", false)) {
    return "digits";
  }
  if (type == "Split" && step.at("behavior") == "Isolated" && !step.value("invert", false)) {
    return step.at("pattern").value("Regex", "");
  }
  return "unknown";
}

std::vector<std::string> splitting_steps(const sorted_json& tokenizer) {
  const auto& splitter = tokenizer.at("pre_tokenizer");
  std::vector<std::string> steps;
  if (splitter.contains("pretokenizers")) {
    std::ranges::transform(splitter.at("pretokenizers"), std::back_inserter(steps), splitting_step);
  } else if (!splitter.is_null()) {
    steps.push_back(splitting_step(splitter));
  }
  if (tokenizer.at("model").value("ignore_merges", false)) {
    steps.emplace_back("whole words first");
  }
  return steps;
}

literal_token parse_literal(const sorted_json& token, std::uint64_t id) {
  return {.text = token.at("content"),
          .id = id,
          .special = token.value("special", false),
          .strips_before = token.value("lstrip", false),
          .strips_after = token.value("rstrip", false),
          .normalized = token.value("normalized", false),
          .whole_word = token.value("single_word", false)};
}

vocabulary parse_vocabulary(const sorted_json& tokenizer) {
  const auto& model = tokenizer.at("model");
  const auto* likely_kind = model.at("vocab").is_array() ? "Unigram" : "WordPiece";
  vocabulary parsed{.kind = model.value("type", model.contains("merges") ? "BPE" : likely_kind),
                    .splitting = splitting_steps(tokenizer)};
  if (const auto& normalizer = tokenizer.at("normalizer"); !normalizer.is_null()) {
    parsed.normalizer = normalizer.at("type");
    parsed.lower_case = normalizer.value("lowercase", false);
  }
  if (model.at("vocab").is_object()) {
    model.at("vocab").get_to(parsed.ids);
  }
  for (const auto& token : tokenizer.at("added_tokens")) {
    parsed.literals.push_back(parse_literal(token, token.at("id")));
  }
  if (parsed.kind == "BPE") {
    for (const auto& merge : model.at("merges")) {
      parsed.merges.push_back(merge.is_array()
                                  ? merge.at(0).get<std::string>() + ' ' + merge.at(1).get<std::string>()
                                  : merge.get<std::string>());
    }
  }
  return parsed;
}

template <class Parse>
auto read_json_with(const std::filesystem::path& file, Parse parse)
    -> expected<decltype(parse(sorted_json{})), std::string> {
  if (!exists(file)) {
    return unexpected<std::string>{"there is no such file"};
  }
  try {
    return parse(sorted_json::parse(read_file(file)));
  } catch (const sorted_json::exception& error) {
    return unexpected<std::string>{error.what()};
  }
}

}  // namespace

expected<vocabulary, std::string> read_tokenizer_json(const std::filesystem::path& file) {
  return read_json_with(file, parse_vocabulary);
}

expected<token_ids, std::string> read_token_ids(const std::filesystem::path& file) {
  return read_json_with(file, [](const sorted_json& ids) { return ids.get<token_ids>(); });
}

expected<std::vector<literal_token>, std::string> read_configured_literals(
    const std::filesystem::path& file) {
  return read_json_with(file, [](const sorted_json& settings) {
    std::vector<literal_token> literals;
    if (const auto tokens = settings.find("added_tokens_decoder"); tokens != settings.end()) {
      for (const auto& [id, token] : tokens->items()) {
        literals.push_back(parse_literal(token, sorted_json::parse(id)));
      }
    }
    return literals;
  });
}

}  // namespace understudy::models
