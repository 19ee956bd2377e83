#include <algorithm>
#include <array>
#include <map>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "models/conversion.hpp"
#include "models/vocabulary.hpp"

namespace understudy::models {
namespace {

enum token_type : std::int32_t { normal_token = 1, control_token = 3, added_token = 4, unused_token = 5 };

std::string splitting_pattern(std::string_view digits) {
  return fmt::format(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{})"
                     R"(| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
                     digits);
}

/// llama.cpp's name for the pre-tokeniser. It supports a fixed set by name, and cannot read a description.
std::string pre_tokenizer_name(const vocabulary& tokenizer, const std::filesystem::path& file) {
  static const std::map<std::vector<std::string>, std::string> names{
      {{"gpt-2 bytes"}, "gpt-2"},
      {{"digits", "gpt-2 bytes"}, "smollm"},
      {{splitting_pattern(R"(\p{N})"), "bytes"}, "qwen2"},
      {{splitting_pattern(R"(\p{N}{1,3})"), "bytes"}, "smaug-bpe"},
      {{splitting_pattern(R"(\p{N}{1,3})"), "bytes", "whole words first"}, "llama-bpe"},
  };
  if (tokenizer.kind != "BPE" || !names.contains(tokenizer.splitting) ||
      (!tokenizer.normalizer.empty() && tokenizer.normalizer != "NFC")) {
    refuse_conversion(file, "it is not a byte-level BPE tokeniser of a kind that we know");
  }
  return names.at(tokenizer.splitting);
}

struct token_table {
  std::string pre_tokenizer;
  std::vector<std::string> texts;
  std::vector<std::int32_t> types;
  std::vector<std::string> merges;
};

token_table read_token_table(const std::filesystem::path& file, std::uint32_t size) {
  auto tokenizer = read_tokenizer_json(file);
  if (!tokenizer) {
    refuse_conversion(file, tokenizer.error());
  }
  token_table table{.pre_tokenizer = pre_tokenizer_name(*tokenizer, file),
                    .merges = std::move(tokenizer->merges)};
  // The embedding matrix often has more rows than there are tokens.
  for (std::uint32_t id = 0; id < size; ++id) {
    table.texts.push_back(fmt::format("[PAD{}]", id));
    table.types.push_back(unused_token);
  }
  const auto set_token = [&](std::uint64_t id, const std::string& text, token_type type) {
    if (id >= size) {
      refuse_conversion(file, fmt::format("token {} is beyond the vocab_size in config.json", id));
    }
    table.texts[id] = text;
    table.types[id] = type;
  };
  for (const auto& [text, id] : tokenizer->ids) {
    set_token(id, text, normal_token);
  }
  for (const auto& token : tokenizer->literals) {
    set_token(token.id, token.text, token.special ? control_token : added_token);
  }
  return table;
}

json read_model_json_if_present(const std::filesystem::path& file) {
  return exists(file) ? read_model_json(file) : json{};
}

std::string read_chat_template(const std::filesystem::path& folder, const json& settings) {
  if (exists(folder / "chat_template.jinja")) {
    return read_file(folder / "chat_template.jinja");
  }
  for (const auto& named : member(settings, "chat_template")) {
    if (text_at(named, "name") == "default") {
      return text_at(named, "template");
    }
  }
  return text_at(settings, "chat_template");
}

/// The token ids for a role, "bos" or "eos": first the tokeniser's, then any more in the model's settings.
std::vector<std::uint32_t> special_ids(const std::string& role, const std::filesystem::path& folder,
                                       const json& settings, const std::vector<std::string>& texts) {
  std::vector<std::uint32_t> ids;
  const auto add = [&](std::uint64_t id) {
    if (id < texts.size() && std::ranges::count(ids, id) == 0) {
      ids.push_back(static_cast<std::uint32_t>(id));
    }
  };
  const auto& token = member(settings, role + "_token");
  add(std::ranges::find(texts, token.is_string() ? token.get<std::string>() : text_at(token, "content")) -
      texts.begin());
  for (const auto* file : {"generation_config.json", "config.json"}) {
    const auto config = read_model_json_if_present(folder / file);
    for (const auto& id : member(config, role + "_token_id")) {  // A single number iterates as itself.
      add(id.is_number_unsigned() ? id.get<std::uint64_t>() : texts.size());
    }
  }
  return ids;
}

}  // namespace

gguf_metadata describe_tokenizer(const std::filesystem::path& folder, std::uint32_t vocabulary_size) {
  const auto settings = read_model_json_if_present(folder / "tokenizer_config.json");
  const auto table = read_token_table(folder / "tokenizer.json", vocabulary_size);
  const auto chat_template = read_chat_template(folder, settings);
  if (chat_template.empty()) {
    throw input_error{
        "{} has no chat template, so it is not a chat model. Name its instruction-tuned version.",
        folder.string()};
  }
  const auto starts = special_ids("bos", folder, settings, table.texts);
  const auto ends = special_ids("eos", folder, settings, table.texts);
  if (ends.empty()) {
    refuse_conversion(folder / "tokenizer_config.json", "it names no eos_token");
  }
  gguf_metadata metadata{
      {"tokenizer.chat_template", chat_template},
      {"tokenizer.ggml.model", std::string{"gpt2"}},
      {"tokenizer.ggml.pre", table.pre_tokenizer},
      {"tokenizer.ggml.tokens", table.texts},
      {"tokenizer.ggml.token_type", table.types},
      {"tokenizer.ggml.merges", table.merges},
      {"tokenizer.ggml.bos_token_id", starts.empty() ? ends.front() : starts.front()},
      // As in Transformers, a conversation has a start token only if its template writes one.
      {"tokenizer.ggml.add_bos_token", false},
  };
  // GGUF has three keys for tokens that end a reply. llama.cpp recognises other common ones by their text.
  constexpr std::array end_roles{"eos", "eot", "eom"};
  for (std::size_t i = 0; i < std::min(ends.size(), end_roles.size()); ++i) {
    metadata.emplace_back(fmt::format("tokenizer.ggml.{}_token_id", end_roles[i]), ends[i]);
  }
  return metadata;
}

}  // namespace understudy::models
