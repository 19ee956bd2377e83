#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace understudy::models {

/// Every part of the model that `path` belongs to, in order. Parts are named `*-00001-of-00003.gguf`.
std::vector<std::string> gguf_parts(const std::string& path);

/// The parts of the GGUF to serve, among files given with their sizes, or nothing if there is no GGUF and
/// none is wanted. `wanted` is a path, a quantisation such as "Q4_K_M", or "" to leave the choice to us.
/// Where no one model fits, throws an `input_error` that names `place` and the choices.
std::vector<std::string> choose_gguf(const std::map<std::string, std::uint64_t>& files,
                                     const std::string& wanted, const std::string& place);

}  // namespace understudy::models
