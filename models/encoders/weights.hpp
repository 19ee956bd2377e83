#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/encoders/files.hpp"
#include "models/encoders/matrix.hpp"
#include "models/encoders/model_json.hpp"
#include "models/stored_tensor.hpp"

namespace understudy::encoders {

std::string choose_weights_file(const std::filesystem::path& model, const file_test& has);

/// A dense layer, or a layer norm, whose weight is one row.
struct weight_and_bias {
  matrix_view weight;
  matrix_view bias;
};

/// An encoder's weights, loaded on demand. The views that it returns live as long as this object. Names omit
/// the base model's prefix, such as "roberta.". A missing tensor throws `input_error`.
class weights {
public:
  explicit weights(const encoder_files& files);

  const std::filesystem::path& file() const { return file_; }
  bool has(const std::string& name) const { return stored_.contains(name); }

  matrix_view table(const std::string& name, std::size_t rows, std::size_t columns);
  weight_and_bias dense(const std::string& name, std::size_t outputs, std::size_t inputs);
  weight_and_bias norm(const std::string& name, std::size_t width);

private:
  matrix_view load(const std::string& name, const std::vector<std::uint64_t>& shape);

  std::filesystem::path file_;
  bool may_map_;
  std::map<std::string, models::stored_tensor> stored_;
  std::vector<std::shared_ptr<const void>> loaded_;
};

}  // namespace understudy::encoders
