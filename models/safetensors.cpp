#include "models/safetensors.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy::models {
namespace {

using number_type = stored_tensor::number_type;

constexpr std::uint64_t safetensors_header_bytes_max = std::uint64_t{4} << 20;

input_error damaged_weights(const std::filesystem::path& path, std::string_view why) {
  return input_error{"{} is damaged: {}. Download it again.", path.string(), printable(abbreviate(why, 300))};
}

number_type parse_number_type(const std::string& name, const std::filesystem::path& path) {
  static const std::map<std::string, number_type> known{
      {"F32", number_type::f32}, {"F16", number_type::f16}, {"BF16", number_type::bf16}};
  if (!known.contains(name)) {
    throw input_error{
        "{} holds numbers of type \"{}\", and we read F32, F16 and BF16. Name the model's unquantised "
        "version, or for chat a GGUF repository.",
        path.string(), printable(name)};
  }
  return known.at(name);
}

std::optional<std::vector<std::uint64_t>> whole_numbers(const json& list) {
  if (!list.is_array() || !std::ranges::all_of(list, &json::is_number_unsigned)) {
    return std::nullopt;
  }
  return list.get<std::vector<std::uint64_t>>();
}

bool fills_exactly(const std::vector<std::uint64_t>& shape, number_type type, std::uint64_t bytes) {
  std::uint64_t product = stored_tensor::number_bytes(type);
  for (const auto extent : shape) {
    if (__builtin_mul_overflow(product, extent, &product)) {
      return false;
    }
  }
  return product == bytes;
}

}  // namespace

std::map<std::string, stored_tensor> open_safetensors(const std::filesystem::path& path) {
  const std::shared_ptr<std::FILE> file = open_to_read(path);
  std::uint64_t header_bytes = 0;
  if (std::fread(&header_bytes, sizeof header_bytes, 1, file.get()) != 1 ||
      header_bytes > safetensors_header_bytes_max) {
    throw damaged_weights(path, "it has no safetensors header");
  }
  std::string text(header_bytes, '\0');
  const auto header =
      std::fread(text.data(), 1, text.size(), file.get()) == text.size() ? parse_json(text) : std::nullopt;
  if (!header || !header->is_object()) {
    throw damaged_weights(path, "its header is not a JSON object");
  }
  const auto data_start = sizeof header_bytes + header_bytes;
  const auto data_bytes = file_size(path) - data_start;

  std::map<std::string, stored_tensor> tensors;
  for (const auto& [name, entry] : header->items()) {
    if (name == "__metadata__" || is_position_ids(name)) {
      continue;
    }
    const auto type = parse_number_type(text_at(entry, "dtype"), path);
    const auto shape = whole_numbers(member(entry, "shape"));
    const auto range = whole_numbers(member(entry, "data_offsets")).value_or(std::vector<std::uint64_t>{});
    if (range.size() != 2 || range[0] > range[1] || range[1] > data_bytes) {
      throw damaged_weights(path, name + " lies outside the file");
    }
    if (!shape || !fills_exactly(*shape, type, range[1] - range[0])) {
      throw damaged_weights(path, name + " does not fit its shape");
    }
    tensors[name] = {file, type, *shape, data_start + range[0]};
  }
  return tensors;
}

}  // namespace understudy::models
