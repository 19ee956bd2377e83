#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "models/encoders/architecture.hpp"
#include "models/encoders/weights.hpp"

namespace understudy::encoders {

/// The ids of one text, with the tokens that open and close it.
using token_list = std::vector<std::uint32_t>;

/// The forward pass of a BERT-like encoder. The texts of a batch lie side by side, with no padding.
class network {
public:
  /// Takes a text's place in the batch and its last hidden states, which last only for the call.
  using state_sink = std::function<void(std::size_t, const block&)>;

  /// `source` must outlive it.
  network(const architecture& shape, weights& source);

  const architecture& shape() const { return shape_; }

  /// The ids and lengths must be within the shape's. Thread-safe, and its memory does not grow with `texts`.
  void run(std::span<const token_list> texts, const state_sink& take) const;

private:
  struct layer {
    weight_and_bias query, key, value, mix, mix_norm, expand, contract, final_norm;
  };
  struct workspace;

  layer load_layer(weights& source, std::size_t index) const;
  void look_up(const token_list& text, const block& states) const;
  void attend(const workspace& space, std::size_t first_token, std::size_t tokens) const;
  void run_layer(const layer& with, const workspace& space, std::span<const token_list> texts) const;
  void run_group(std::span<const token_list> texts, std::size_t tokens, const state_sink& take) const;

  architecture shape_;
  std::filesystem::path file_;
  grid words_, positions_, types_;
  weight_and_bias first_norm_;
  std::vector<layer> layers_;
};

}  // namespace understudy::encoders
