#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "models/stored_tensor.hpp"

namespace understudy::models {

/// The file's tensors by name. Throws `input_error` unless each lies within the file and fits its shape.
std::map<std::string, stored_tensor> open_safetensors(const std::filesystem::path& path);

}  // namespace understudy::models
