#include "models/encoders/tokenizer_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::encoders {
namespace {

struct special_role {
  std::string_view key, in_bert, in_roberta;
};

constexpr special_role opening_role{"cls_token", "[CLS]", "<s>"};
constexpr special_role closing_role{"sep_token", "[SEP]", "</s>"};
constexpr special_role unknown_role{"unk_token", "[UNK]", "<unk>"};
constexpr special_role padding_role{"pad_token", "[PAD]", "<pad>"};
constexpr special_role mask_role{"mask_token", "[MASK]", "<mask>"};

template <class Value>
Value value_or_refuse(expected<Value, std::string> parsed, const std::filesystem::path& file) {
  if (!parsed) {
    refuse_damaged(file, parsed.error());
  }
  return std::move(*parsed);
}

std::vector<std::string> read_lines(const std::filesystem::path& file) {
  const auto text = read_file(file);
  std::vector<std::string> lines;
  for (const auto line : split(text, '\n')) {
    lines.emplace_back(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
  }
  if (lines.back().empty()) {
    lines.pop_back();
  }
  return lines;
}

/// Refuses other tokeniser classes. Some, such as BERTweet's, have the same file names but different rules.
void require_known_class(const json& settings, const std::filesystem::path& file) {
  constexpr std::array<std::string_view, 6> known{"BertTokenizer",       "DistilBertTokenizer",
                                                  "PreTrainedTokenizer", "RobertaTokenizer",
                                                  "TokenizersBackend",   "XLMRobertaTokenizer"};
  const auto name = text_at(settings, "tokenizer_class");
  if (!name.empty() && std::ranges::none_of(known, [&](auto each) { return name.starts_with(each); })) {
    refuse_unsupported(file, fmt::format("its tokeniser is a {}", name));
  }
  if (!flag_at(settings, "do_basic_tokenize", true) || !member(settings, "never_split").empty()) {
    refuse_unsupported(file, "it changes how text is cut into words");
  }
}

models::vocabulary read_whole_tokenizer(const std::filesystem::path& file) {
  auto parsed = value_or_refuse(models::read_tokenizer_json(file), file);
  const bool byte_level = parsed.kind == "BPE" && parsed.normalizer.empty() &&
                          parsed.splitting == std::vector<std::string>{"gpt-2 bytes"};
  if (!byte_level && (parsed.kind != "WordPiece" || parsed.normalizer != "BertNormalizer")) {
    refuse_unsupported(file,
                       "it is not BERT's or RoBERTa's tokeniser, and there is no sentencepiece.bpe.model");
  }
  return parsed;
}

models::vocabulary read_vocabulary(const std::filesystem::path& file) {
  if (file.filename() == "tokenizer.json") {
    return read_whole_tokenizer(file);
  }
  if (file.filename() == "vocab.json") {
    models::vocabulary parsed{.kind = "BPE",
                              .ids = value_or_refuse(models::read_token_ids(file), file),
                              .merges = read_lines(file.parent_path() / "merges.txt")};
    std::erase_if(parsed.merges,
                  [](const std::string& line) { return line.empty() || line.starts_with("#version"); });
    return parsed;
  }
  models::vocabulary parsed{.kind = "WordPiece", .lower_case = true};
  for (std::uint64_t id = 0; auto& token : read_lines(file)) {
    parsed.ids[std::move(token)] = id++;
  }
  return parsed;
}

void add_literal(models::vocabulary& vocabulary, const models::literal_token& token) {
  if (!token.text.empty() &&
      std::ranges::count(vocabulary.literals, token.text, &models::literal_token::text) == 0) {
    vocabulary.literals.push_back(token);
  }
}

void add_listed_literals(models::vocabulary& vocabulary, const std::filesystem::path& folder) {
  if (const auto file = folder / "tokenizer_config.json"; exists(file)) {
    for (const auto& token : value_or_refuse(models::read_configured_literals(file), file)) {
      add_literal(vocabulary, token);
    }
  }
  if (const auto file = folder / "added_tokens.json"; exists(file)) {
    for (const auto& [text, id] : value_or_refuse(models::read_token_ids(file), file)) {
      add_literal(vocabulary, {.text = text, .id = id, .normalized = true});
    }
  }
}

std::uint32_t add_special(models::vocabulary& vocabulary, const special_role& role, const json& settings,
                          const std::filesystem::path& file) {
  const auto& named = member(settings, role.key);
  auto text = named.is_string() ? named.get<std::string>() : text_at(named, "content");
  if (text.empty()) {
    text = vocabulary.kind == "WordPiece" ? role.in_bert : role.in_roberta;
  }
  if (const auto entry = vocabulary.ids.find(text); entry != vocabulary.ids.end()) {
    add_literal(vocabulary, {.text = text,
                             .id = entry->second,
                             .special = true,
                             .strips_before = flag_at(named, "lstrip", role.key == mask_role.key)});
  }
  const auto literal = std::ranges::find(vocabulary.literals, text, &models::literal_token::text);
  if (literal == vocabulary.literals.end()) {
    refuse_damaged(file, fmt::format("it lacks the token {}", text));
  }
  return static_cast<std::uint32_t>(literal->id);
}

void check_vocabulary(const models::vocabulary& vocabulary, std::size_t size,
                      const std::filesystem::path& file) {
  const auto check_id = [&](std::uint64_t id) {
    if (id >= size) {
      refuse_damaged(file, fmt::format("token {} is beyond the vocab_size in config.json", id));
    }
  };
  for (const auto& [text, id] : vocabulary.ids) {
    check_id(id);
  }
  for (const auto& token : vocabulary.literals) {
    check_id(token.id);
    if (token.text.empty() || token.whole_word ||
        (token.normalized && !token.special && vocabulary.lower_case)) {
      refuse_unsupported(file, fmt::format("its added token \"{}\" has rules of its own", token.text));
    }
  }
}

}  // namespace

std::vector<std::string> choose_vocabulary_files(const std::filesystem::path& model, const file_test& has) {
  for (const auto& files : std::initializer_list<std::vector<std::string>>{
           {"sentencepiece.bpe.model"}, {"vocab.json", "merges.txt"}, {"vocab.txt"}, {"tokenizer.json"}}) {
    if (std::ranges::all_of(files, has)) {
      return files;
    }
  }
  refuse_unsupported(
      model, "it has no vocab.txt, vocab.json and merges.txt, sentencepiece.bpe.model or tokenizer.json");
}

tokenizer_parts read_tokenizer_parts(const std::filesystem::path& folder, const json& settings,
                                     std::size_t vocabulary_size, bool as_python) {
  require_known_class(settings, folder / "tokenizer_config.json");
  require_known_class(read_settings(folder / "config.json"), folder / "config.json");
  const auto file = folder / choose_vocabulary_files(folder, present_in(folder)).front();
  tokenizer_parts parts;
  models::vocabulary vocabulary;
  if (file.extension() == ".model") {
    auto pieces = read_sentence_pieces(file, as_python);
    parts.split = std::move(pieces.split);
    vocabulary = {.kind = "Unigram", .ids = std::move(pieces.ids)};
  } else {
    vocabulary = read_vocabulary(file);
  }
  vocabulary.lower_case =
      vocabulary.kind == "WordPiece" && flag_at(settings, "do_lower_case", vocabulary.lower_case);

  add_listed_literals(vocabulary, folder);
  parts.opening = add_special(vocabulary, opening_role, settings, file);
  parts.closing = add_special(vocabulary, closing_role, settings, file);
  const auto unknown = add_special(vocabulary, unknown_role, settings, file);
  add_special(vocabulary, padding_role, settings, file);
  add_special(vocabulary, mask_role, settings, file);
  check_vocabulary(vocabulary, vocabulary_size, file);

  parts.byte_level = vocabulary.kind == "BPE";
  if (parts.byte_level) {
    parts.split = byte_pair_splitter(vocabulary, file);
  } else if (vocabulary.kind == "WordPiece") {
    parts.split =
        word_piece_splitter(std::move(vocabulary.ids),
                            {.lower_case = vocabulary.lower_case,
                             .strip_accents = flag_at(settings, "strip_accents", vocabulary.lower_case),
                             .isolate_ideographs = flag_at(settings, "tokenize_chinese_chars", true),
                             .as_python = as_python,
                             .unknown = unknown});
  }
  parts.literals = std::move(vocabulary.literals);
  return parts;
}

}  // namespace understudy::encoders
