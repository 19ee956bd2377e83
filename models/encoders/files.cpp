#include "models/encoders/files.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "models/encoders/architecture.hpp"
#include "models/encoders/known_models.hpp"
#include "models/encoders/model_json.hpp"
#include "models/encoders/tokenizer_files.hpp"
#include "models/encoders/weights.hpp"
#include "models/hub.hpp"
#include "models/model_folder.hpp"

namespace understudy::encoders {
namespace {

/// Part of every digest. Raise it when a code change makes the same files give different scores.
constexpr std::string_view encoder_revision = "1";

bool is_settings_file(std::string_view file) {
  constexpr std::array<std::string_view, 5> names{"added_tokens.json", "config_sentence_transformers.json",
                                                  "modules.json", "sentence_bert_config.json",
                                                  "tokenizer_config.json"};
  return std::ranges::count(names, file) > 0 ||
         (file.ends_with("_Pooling/config.json") && std::ranges::count(file, '/') == 1);
}

models::model_name parse_encoder_name(const std::string& model) {
  const auto name = full_model_name(model);
  if (!name.starts_with('/') && !models::is_repository_name(name)) {
    throw input_error{
        "\"{}\" names no model. Write a Hugging Face repository as owner/name, or a folder's full path.",
        printable(model)};
  }
  return models::parse_model_name(name);
}

/// Fetches the small files first, so that an unsupported model is refused before its weights are downloaded.
void choose_encoder_files(const encoder_name& name, const models::file_sizes& listed,
                          const models::file_fetcher& fetch_files) {
  const auto has = [&](const std::string& file) { return listed.contains(file); };
  if (!has("config.json")) {
    refuse_unsupported(name.model, "it has no config.json");
  }
  read_architecture(fetch_files({"config.json"}), name.layer);
  const auto weights = choose_weights_file(name.model, has);
  auto small = choose_vocabulary_files(name.model, has);
  for (const auto& [file, size] : listed) {
    if (is_settings_file(file)) {
      small.push_back(file);
    }
  }
  fetch_files(small);
  fetch_files({weights});
}

encoder_files describe_encoder(const encoder_name& name, const models::model_folder& folder) {
  const auto layer = name.layer ? std::to_string(*name.layer) : "all";
  return {.folder = folder.path,
          .layer = name.layer,
          .digest = sha256{}.add_field(encoder_revision).add_field(folder.digest).add_field(layer).finish(),
          .downloaded = !name.model.starts_with('/')};
}

}  // namespace

encoder_files fetch_encoder(const encoder_name& name, const progress_sink& report) {
  const auto choose = [&](const auto& listed, const auto& fetch_files) {
    choose_encoder_files(name, listed, fetch_files);
  };
  const auto folder = models::fetch_folder(parse_encoder_name(name.model), choose, report);
  read_architecture(folder.path, name.layer);  // It may have been fetched for another layer.
  return describe_encoder(name, folder);
}

std::optional<encoder_files> cached_encoder(const encoder_name& name) {
  const auto folder = models::cached_folder(parse_encoder_name(name.model));
  return folder ? std::optional{describe_encoder(name, *folder)} : std::nullopt;
}

}  // namespace understudy::encoders
