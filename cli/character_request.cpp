#include "cli/character_request.hpp"

#include "cli/paths.hpp"
#include "config/document.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

constexpr std::uintmax_t character_file_bytes_max = 30 << 20;

/// The file that `name` refers to, unless it is a run's id. An export's folder means its character.json.
std::optional<std::filesystem::path> character_file_named(const std::string& name) {
  if (std::error_code absent; std::filesystem::is_directory(name, absent)) {
    const auto exported = std::filesystem::path{name} / "character.json";
    // The folder of a run's results has the run's name.
    return exists(exported) || contains(name, "/") ? std::optional{exported} : std::nullopt;
  }
  std::error_code absent;
  const bool is_path = name.find_first_of("./") != std::string::npos || std::filesystem::exists(name, absent);
  return is_path ? std::optional{name} : std::nullopt;
}

json read_character(const std::filesystem::path& file) {
  auto character = parse_json(config::read_edited_text(file, character_file_bytes_max)).value_or(nullptr);
  if (!character.is_object()) {
    throw input_error{"{} is not valid JSON. Name a run, or the character.json that its export holds.",
                      file.string()};
  }
  make_model_portable(character, "model", file.parent_path());
  make_model_portable(character, "embedding_model", file.parent_path());
  return character;
}

}  // namespace

json character_request(session& cli, const arguments& args) {
  const auto file = character_file_named(args.run);
  auto request = file ? json{{"character", read_character(*file)}} : json{{"run", args.run}};
  for (const auto& [field, text] : {std::pair{"as", &args.person}, {"model", &args.model}}) {
    request[field] = text->empty() ? json() : json(*text);
  }
  make_model_portable(request, "model", ".");
  try {
    const api::check_reply needs = cli.daemon().post("/v1/characters/check", request);
    for (const auto& warning : needs.warnings) {
      cli.out.say(warning);
    }
    request["keys"] = keys_for(needs);
  } catch (const setting_error& error) {
    const bool is_the_files = file && (error.key() != "model" || args.model.empty());
    throw input_error{"{}{}", is_the_files ? file->string() + ": " : "", error.what()};
  }
  request["budget_usd"] = args.budget();
  return request;
}

}  // namespace understudy::cli
