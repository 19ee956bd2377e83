#include "models/encoders/weights.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/safetensors.hpp"
#include "models/torch_file.hpp"

namespace understudy::encoders {
namespace {

std::string plain_tensor_name(std::string name) {
  for (const std::string_view prefix : {"bert.", "roberta.", "distilbert."}) {
    name.erase(0, name.starts_with(prefix) ? prefix.size() : 0);
  }
  if (name.ends_with(".gamma") || name.ends_with(".beta")) {
    return name.substr(0, name.rfind('.')) + (name.ends_with(".gamma") ? ".weight" : ".bias");
  }
  return name;
}

std::shared_ptr<const void> copy_as_floats(const models::stored_tensor& tensor, std::size_t rows) {
  const auto numbers = std::make_shared<std::vector<float>>();
  numbers->reserve(rows * tensor.shape.back());
  for (std::size_t row = 0; row < rows; ++row) {
    const auto values = tensor.read_row(row);
    numbers->insert(numbers->end(), values.begin(), values.end());
  }
  return {numbers, numbers->data()};
}

}  // namespace

std::string choose_weights_file(const std::filesystem::path& model, const file_test& has) {
  for (const auto* file : {"model.safetensors", "pytorch_model.bin"}) {
    if (has(file)) {
      return file;
    }
  }
  refuse_unsupported(model, "it has neither model.safetensors nor pytorch_model.bin");
}

weights::weights(const encoder_files& files)
    : file_{files.folder / choose_weights_file(files.folder, present_in(files.folder))},
      may_map_{files.downloaded} {
  for (auto& [name, tensor] :
       file_.extension() == ".bin" ? models::open_torch_file(file_) : models::open_safetensors(file_)) {
    stored_[plain_tensor_name(name)] = std::move(tensor);
  }
}

matrix_view weights::table(const std::string& name, std::size_t rows, std::size_t columns) {
  return load(name + ".weight", {rows, columns});
}

weight_and_bias weights::dense(const std::string& name, std::size_t outputs, std::size_t inputs) {
  return {table(name, outputs, inputs), load(name + ".bias", {outputs})};
}

weight_and_bias weights::norm(const std::string& name, std::size_t width) {
  return {load(name + ".weight", {width}), load(name + ".bias", {width})};
}

matrix_view weights::load(const std::string& name, const std::vector<std::uint64_t>& shape) {
  const auto entry = stored_.find(name);
  auto stored_shape = shape;
  if (entry != stored_.end() && entry->second.transposed) {
    std::ranges::reverse(stored_shape);
  }
  if (entry == stored_.end() || entry->second.shape != stored_shape) {
    refuse_damaged(file_, fmt::format("config.json calls for a tensor {} of shape {}, and there is none",
                                      name, fmt::join(shape, " x ")));
  }
  const auto& tensor = entry->second;
  const auto rows = shape.size() == 2 ? stored_shape.front() : 1;
  auto numbers = may_map_ && tensor.type == models::stored_tensor::number_type::f32 ? tensor.map() : nullptr;
  loaded_.push_back(numbers ? std::move(numbers) : copy_as_floats(tensor, rows));
  const matrix_view as_stored{loaded_.back().get(), rows, stored_shape.back()};
  return tensor.transposed ? as_stored.transposed() : as_stored;
}

}  // namespace understudy::encoders
