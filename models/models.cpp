#include "models/models.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/convert.hpp"
#include "models/gguf_choice.hpp"
#include "models/hub.hpp"
#include "models/model_name.hpp"

namespace understudy::models {
namespace {

constexpr std::string_view converted_name = "converted-q8_0.gguf";

/// A string that changes when any of the user's model files does. Empty for a model from the hub.
std::string source_stamp(const model_name& name) {
  std::error_code absent;
  std::string stamp;
  const auto add = [&](const std::filesystem::path& file) { stamp += user_file_stamp(file); };
  if (is_directory(name.user_path, absent)) {
    for (const auto& [file, size] : list_user_folder(name.user_path)) {
      if (file.ends_with(".gguf") || file.ends_with(".safetensors") ||
          std::ranges::count(model_description_files, file) > 0) {
        add(name.user_path / file);
      }
    }
  } else if (!name.user_path.empty()) {
    std::ranges::for_each(gguf_parts(name.user_path), add);
  }
  return stamp;
}

/// The sizes of the GGUF's parts. Times are left out, so that a copied or restored cache stays valid.
std::string served_stamp(const std::filesystem::path& gguf) {
  std::error_code absent;
  std::string stamp;
  for (const auto& part : gguf_parts(gguf)) {
    stamp += fmt::format("{} ", std::filesystem::file_size(part, absent));
  }
  return stamp;
}

std::optional<model_file> read_ready_marker(const model_name& name) {
  if (std::error_code absent; !exists(name.marker, absent)) {
    return std::nullopt;
  }
  const auto marker = parse_json(read_file(name.marker)).value_or(json{});
  model_file model{name.folder / text_at(marker, "gguf"), text_at(marker, "digest")};
  if (text_at(marker, "sources") != source_stamp(name) ||
      text_at(marker, "served") != served_stamp(model.gguf)) {
    return std::nullopt;
  }
  return model;
}

void write_ready_marker(const model_name& name, const model_file& model, const std::string& sources) {
  const auto inside = model.gguf.lexically_relative(name.folder);
  write_file(name.marker, to_text({{"gguf", *inside.begin() == ".." ? model.gguf : inside},
                                   {"digest", model.digest},
                                   {"sources", sources},
                                   {"served", served_stamp(model.gguf)}},
                                  2));
}

void require_chat_model(const std::filesystem::path& gguf) {
  if (read_gguf_facts(gguf).chat_template.empty()) {
    throw input_error{
        "{} has no chat template, so it is not a chat model. Name its instruction-tuned version.",
        gguf.string()};
  }
}

std::string digest_of_parts(const std::vector<std::string>& parts,
                            const std::function<std::string(const std::string&)>& digest_of) {
  std::string digests;
  for (const auto& part : parts) {
    digests += digest_of(part);
  }
  return parts.size() == 1 ? digests : sha256{}.add(digests).finish();
}

void clear_conversions(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().filename().string().starts_with(converted_name)) {
      remove(entry.path());
    }
  }
}

model_file convert_from_hub(const hub_repository& hub, const model_name& name, const progress_sink& report) {
  const auto& files = hub.files();
  const auto require_listed = [&](const std::string& file) {
    if (!files.contains(file)) {
      refuse_conversion(name.repository, "it has neither a GGUF nor " + file);
    }
  };
  require_listed("config.json");
  hub.download("config.json");
  plan_network(hub.folder());  // Refuses an unsupported model before large downloads.
  for (const auto* file : model_description_files) {
    if (files.contains(file)) {
      hub.download(file);
    }
  }
  const converter conversion{hub.folder()};
  std::ranges::for_each(conversion.weight_files(), require_listed);
  clear_conversions(name.folder);
  require_room(name.folder, hub.bytes_missing(conversion.weight_files()) + conversion.output_bytes());
  for (const auto& file : conversion.weight_files()) {
    hub.download(file);
  }
  const auto gguf = name.folder / converted_name;
  model_file model{gguf, conversion.write(gguf, report)};
  remove_all(hub.folder());
  return model;
}

model_file prepare_hub_model(const model_name& name, const progress_sink& report) {
  const hub_repository hub{name.repository, name.folder, report};
  const auto parts = choose_gguf(hub.files(), name.selector, name.repository);
  if (parts.empty()) {
    return convert_from_hub(hub, name, report);
  }
  require_room(name.folder, hub.bytes_missing(parts));
  model_file model{hub.folder() / parts.front(),
                   digest_of_parts(parts, [&](const auto& part) { return hub.download(part); })};
  require_chat_model(model.gguf);
  return model;
}

model_file hash_user_gguf(const std::filesystem::path& gguf, const progress_sink& report) {
  const auto parts = gguf_parts(gguf);
  std::ranges::for_each(parts, open_to_read);
  require_chat_model(parts.front());
  return {parts.front(), digest_of_parts(parts, [&](const auto& part) { return hash_file(part, report); })};
}

model_file prepare_user_model(const model_name& name, const progress_sink& report) {
  if (std::error_code absent; !is_directory(name.user_path, absent)) {
    return hash_user_gguf(name.user_path, report);
  }
  if (const auto parts = choose_gguf(list_user_folder(name.user_path), "", name.user_path); !parts.empty()) {
    return hash_user_gguf(name.user_path / parts.front(), report);
  }
  const converter conversion{name.user_path};
  clear_conversions(name.folder);
  require_room(name.folder, conversion.output_bytes());
  const auto gguf = name.folder / converted_name;
  return {gguf, conversion.write(gguf, report)};
}

}  // namespace

std::optional<model_file> cached_model(const std::string& name) {
  return read_ready_marker(parse_model_name(name));
}

model_file fetch_model(const std::string& name, const progress_sink& report) {
  const auto parsed = parse_model_name(name);
  if (auto model = read_ready_marker(parsed)) {
    return *model;
  }
  const auto lock = lock_folder(parsed.folder, report);
  if (auto model = read_ready_marker(parsed)) {  // The lock's last holder may have finished it.
    return *model;
  }
  remove(parsed.marker);
  const auto sources = source_stamp(parsed);  // Taken first, so that a later change is detected.
  auto model =
      parsed.user_path.empty() ? prepare_hub_model(parsed, report) : prepare_user_model(parsed, report);
  write_ready_marker(parsed, model, sources);
  return model;
}

}  // namespace understudy::models
