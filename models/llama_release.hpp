#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/debian_packages.hpp"

namespace understudy::models {

/// Debian's build of llama.cpp for one architecture. It has kernels for each generation of processor, and
/// picks among them when it starts.
struct llama_release {
  std::string version;
  /// The libraries' folder under usr/lib, and the dynamic loader in it.
  std::string triplet;
  std::string loader;
  /// llama.cpp and every library that it links, since it needs newer ones than Debian 12 has.
  std::vector<debian_package> packages;
  /// An archive that keeps these versions after the mirrors have replaced them.
  std::string snapshot;
};

/// Nothing for an architecture that has no pinned build.
std::optional<llama_release> pinned_llama_release();

}  // namespace understudy::models
