#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "models/stored_tensor.hpp"

namespace understudy::models {

/// The tensors of a pytorch_model.bin, in the zip format or the one before it. Nothing in the file is run.
/// Throws `input_error` unless it is a dictionary of plain tensors that lie within the file.
std::map<std::string, stored_tensor> open_torch_file(const std::filesystem::path& path);

}  // namespace understudy::models
