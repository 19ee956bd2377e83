#include "models/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/safetensors.hpp"

namespace understudy::models {
namespace {

using stored_tensors = std::map<std::string, stored_tensor>;

constexpr std::uint64_t rows_per_report = 64;

std::vector<std::string> list_weight_files(const std::filesystem::path& folder) {
  const auto file = folder / "model.safetensors.index.json";
  if (!exists(file)) {
    return {"model.safetensors"};
  }
  const auto index = read_model_json(file);
  std::set<std::string> shards;
  for (const auto& shard : member(index, "weight_map")) {
    const auto name = shard.is_string() ? shard.get<std::string>() : "";
    if (contains(name, "/") || !name.ends_with(".safetensors")) {
      refuse_conversion(file, to_text(shard) + " is not a safetensors file beside it");
    }
    shards.insert(name);
  }
  return {shards.begin(), shards.end()};
}

/// Refuses missing tensors, and unknown ones too: dropping one would silently change the model.
void check_against_plan(stored_tensors stored, const network_plan& plan,
                        const std::filesystem::path& folder) {
  for (const auto& tensor : plan.tensors) {
    const auto node = stored.extract(tensor.source);
    if (tensor.computed.empty() && (node.empty() || node.mapped().shape != tensor.target.shape)) {
      refuse_conversion(folder,
                        fmt::format("config.json calls for a tensor {} of shape {}, and there is none",
                                    tensor.source, fmt::join(tensor.target.shape, " x ")));
    }
  }
  for (const auto& [name, unused] : stored) {
    // These two only duplicate the tied embeddings and the RoPE settings.
    if (name != "lm_head.weight" && !name.ends_with(".rotary_emb.inv_freq")) {
      refuse_conversion(folder, "it has an unknown tensor, " + name);
    }
  }
}

std::vector<float> planned_row(const planned_tensor& tensor, std::uint64_t row,
                               const stored_tensors& stored) {
  if (!tensor.computed.empty()) {
    return tensor.computed;
  }
  if (const auto head = tensor.interleaved_head_size; head != 0) {
    const auto row_in_head = row % head;
    row = row - row_in_head + row_in_head / 2 + row_in_head % 2 * (head / 2);
  }
  return stored.at(tensor.source).read_row(row);
}

}  // namespace

void refuse_conversion(const std::filesystem::path& file, std::string_view why) {
  throw input_error{"Cannot convert {}: {}. Name a GGUF repository or file of this model instead.",
                    file.string(), printable(abbreviate(valid_utf8(why), 300))};
}

json read_model_json(const std::filesystem::path& file) {
  auto value = parse_json(read_file(file));
  if (!value || !value->is_object()) {
    refuse_conversion(file, "it is not a JSON object");
  }
  return std::move(*value);
}

converter::converter(std::filesystem::path folder)
    : folder_{std::move(folder)}, plan_{plan_network(folder_)}, weight_files_{list_weight_files(folder_)} {
  auto metadata = plan_.metadata;
  std::ranges::move(describe_tokenizer(folder_, plan_.vocabulary_size), std::back_inserter(metadata));
  std::vector<gguf_tensor> targets;
  std::ranges::transform(plan_.tensors, std::back_inserter(targets), &planned_tensor::target);
  head_ = encode_gguf_head(metadata, targets);
}

std::uint64_t converter::output_bytes() const {
  std::uint64_t bytes = head_.size();
  for (const auto& tensor : plan_.tensors) {
    bytes += tensor.target.bytes() + gguf_padding(tensor.target.bytes()).size();
  }
  return bytes;
}

std::string converter::write(const std::filesystem::path& gguf, const progress_sink& report) const {
  stored_tensors stored;
  for (const auto& name : weight_files_) {
    stored.merge(open_safetensors(folder_ / name));
  }
  check_against_plan(stored, plan_, folder_);

  atomic_file file{gguf};
  sha256 hash;
  progress status{"Converting to GGUF", 0, output_bytes()};
  const auto append = [&](std::string_view bytes) {
    file.write(bytes);
    hash.add(bytes);
    status.bytes_done += bytes.size();
  };
  append(head_);
  for (const auto& tensor : plan_.tensors) {
    for (std::uint64_t row = 0; row < tensor.target.rows(); ++row) {
      const auto values = planned_row(tensor, row, stored);
      if (!std::all_of(values.data(), values.data() + values.size(),
                       [](float value) { return std::isfinite(value); })) {
        refuse_conversion(folder_, tensor.source + " holds a value that is not a finite number");
      }
      append(encode_gguf_row(tensor.target, values));
      if (row % rows_per_report == 0) {
        report(status);
      }
    }
    append(gguf_padding(tensor.target.bytes()));
  }
  report(status);
  file.commit();
  return hash.finish();
}

}  // namespace understudy::models
