#include "cli/character_request.hpp"

#include <fstream>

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

bool is_png_file(const std::filesystem::path& file) {
  std::string start(4, ' ');
  std::error_code absent;
  return is_regular_file(file, absent) && std::ifstream{file, std::ios::binary}.read(start.data(), 4) &&
         start == "\x89PNG";
}

/// The character file that the daemon makes of a card.
json read_card(session& cli, const std::filesystem::path& file, const arguments& args) {
  const auto upload = cli.daemon().upload(file, [&](const progress& step) { cli.out.show_progress(step); });
  const auto imported =
      cli.daemon().post("/v1/characters/import", {{"upload", upload}, {"name", file.string()}});
  if (args.model.empty() && !args.stop_serving) {
    throw input_error{"{} is a character card, which names no model. Give one with --model.", file.string()};
  }
  for (const auto& note : imported.at("notes")) {
    cli.out.say(to_display_string(note));
  }
  return imported.at("character");
}

json read_character(session& cli, const std::filesystem::path& file, const arguments& args) {
  if (is_png_file(file)) {
    return read_card(cli, file, args);
  }
  auto character = parse_json(config::read_edited_text(file, character_file_bytes_max)).value_or(nullptr);
  if (!character.is_object()) {
    throw input_error{
        "{} is not valid JSON. Name a run, the character.json that its export holds, or a card as PNG or "
        "JSON.",
        file.string()};
  }
  if (!character.contains("format")) {
    return read_card(cli, file, args);
  }
  make_model_portable(character, "model", file.parent_path());
  make_model_portable(character, "embedding_model", file.parent_path());
  return character;
}

}  // namespace

std::string character_name(session& cli, const arguments& args) {
  const auto file = character_file_named(args.run);
  return text_at(file ? read_character(cli, *file, args)
                      : cli.daemon().post("/v1/characters/check", character_request(cli, args)),
                 "name");
}

json character_request(session& cli, const arguments& args) {
  const auto file = character_file_named(args.run);
  auto request = file ? json{{"character", read_character(cli, *file, args)}} : json{{"run", args.run}};
  if (!args.embedding_model.empty()) {
    if (!file) {
      throw input_error{"A run has its own embedding model. Leave out --embedding-model."};
    }
    request["character"]["embedding_model"] = args.embedding_model;
    make_model_portable(request["character"], "embedding_model", ".");
  }
  for (const auto& [field, text] :
       {std::pair{"as", &args.person}, {"model", &args.model}, {"user_name", &args.user_name}}) {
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
