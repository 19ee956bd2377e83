#pragma once

#include "models/encoders/files.hpp"
#include "models/encoders/network.hpp"
#include "models/encoders/tokenizer.hpp"
#include "models/encoders/weights.hpp"

namespace understudy::encoders {

/// What every kind of model loads.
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
