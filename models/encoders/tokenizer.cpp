#include "models/encoders/tokenizer.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json.hpp"
#include "models/encoders/unicode.hpp"

namespace understudy::encoders {

tokenizer::tokenizer(const std::filesystem::path& folder, const architecture& shape, tokenizer_style style) {
  const auto settings = read_settings(folder / "tokenizer_config.json");
  const bool for_bert_score = style == tokenizer_style::bert_score;
  parts_ = read_tokenizer_parts(folder, settings, shape.vocabulary_size, for_bert_score);
  std::ranges::sort(parts_.literals, std::greater{}, [](const auto& token) { return token.text.size(); });
  tokens_max_ = std::clamp<std::size_t>(count_at(settings, "model_max_length").value_or(shape.tokens_max()),
                                        2, shape.tokens_max());
  spaces_text_ = parts_.byte_level && for_bert_score;
  spaces_each_part_ = parts_.byte_level && !for_bert_score && flag_at(settings, "add_prefix_space");
}

const models::literal_token* tokenizer::literal_at(std::string_view text) const {
  const auto literal = std::ranges::find_if(parts_.literals, [&](const auto& token) {
    return text.front() == token.text.front() && text.starts_with(token.text);
  });
  return literal == parts_.literals.end() ? nullptr : &*literal;
}

void tokenizer::encode_plain(std::string_view text, std::size_t ids_max, token_list& ids) const {
  if (spaces_each_part_ && !text.empty() && !text.starts_with(' ')) {
    parts_.split(' ' + std::string{text}, ids_max, ids);
  } else if (!text.empty()) {
    parts_.split(text, ids_max, ids);
  }
}

token_list tokenizer::encode(std::string_view text, std::size_t tokens_max) const {
  ensure(tokens_max >= 2, "there is room for the boundaries");
  const auto spaced = (spaces_text_ && !text.empty() ? " " : "") + std::string{text};
  const auto ids_max = tokens_max - 1;
  token_list ids{parts_.opening};
  std::string_view rest = spaced;
  for (std::size_t offset = 0; offset < rest.size() && ids.size() < ids_max;) {
    const auto* literal = literal_at(rest.substr(offset));
    if (!literal) {
      ++offset;
      continue;
    }
    const auto before = rest.substr(0, offset);
    encode_plain(literal->strips_before ? strip_end(before) : before, ids_max, ids);
    ids.push_back(static_cast<std::uint32_t>(literal->id));
    rest.remove_prefix(offset + literal->text.size());
    rest = literal->strips_after ? strip_start(rest) : rest;
    offset = 0;
  }
  encode_plain(rest, ids_max, ids);
  ids.resize(std::min(ids.size(), ids_max));
  ids.push_back(parts_.closing);
  return ids;
}

}  // namespace understudy::encoders
