#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace understudy::models {

/// Every part of the model that `path` belongs to, in order. Parts are named `*-00001-of-00003.gguf`.
std::vector<std::string> gguf_parts(const std::string& path);

/// Chooses the GGUF to serve among `files` (sizes by path), and returns its parts. `selector` is a path, a
/// quantisation such as "Q4_K_M", or "" for the default. Returns nothing if there is no GGUF and no selector.
/// Unless exactly one model matches, throws an `input_error` that names `source` and the choices.
std::vector<std::string> choose_gguf(const std::map<std::string, std::uint64_t>& files,
                                     const std::string& selector, const std::string& source);

}  // namespace understudy::models
