#include "models/encoders/model_json.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::encoders {

file_test present_in(const std::filesystem::path& folder) {
  return [folder](const std::string& file) {
    std::error_code absent;
    return is_regular_file(folder / file, absent);
  };
}

void refuse_damaged(const std::filesystem::path& file, std::string_view why) {
  throw input_error{"{} is damaged: {}. Delete the model's folder, and download it again.", file.string(),
                    printable(abbreviate(why, 300))};
}

void refuse_unsupported(const std::filesystem::path& file, std::string_view why) {
  throw input_error{"Cannot use {}: {}. Name another model of the BERT, RoBERTa, XLM-R or DistilBERT kind.",
                    file.string(), printable(abbreviate(why, 300))};
}

json read_settings(const std::filesystem::path& file) {
  if (std::error_code absent; !exists(file, absent)) {
    return {};
  }
  auto value = parse_json(read_file(file));
  if (!value || !value->is_structured()) {
    refuse_damaged(file, "it is not JSON");
  }
  return std::move(*value);
}

bool flag_at(const json& settings, std::string_view name, bool fallback) {
  const auto& value = member(settings, name);
  return value.is_boolean() ? value.get<bool>() : fallback;
}

}  // namespace understudy::encoders
