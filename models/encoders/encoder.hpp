#pragma once

#include "models/encoders/files.hpp"
#include "models/encoders/network.hpp"
#include "models/encoders/tokenizer.hpp"
#include "models/encoders/weights.hpp"

namespace understudy::encoders {

/// The weights, network and tokeniser that `bertscorer`, `embedder` and `classifier` each load.
struct encoder {
  encoder(const encoder_files& files, tokenizer_style style)
      : tensors{files},
        layers{read_architecture(files.folder, files.layer), tensors},
        tokens{files.folder, layers.shape(), style} {}

  weights tensors;
  network layers;
  tokenizer tokens;
};

}  // namespace understudy::encoders
