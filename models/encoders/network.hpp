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

/// The forward pass of a BERT-like encoder. The texts of a batch are concatenated, with no padding.
class network {
public:
  /// Receives a text's index in the batch and its last hidden states, which are valid only during the call.
  using state_sink = std::function<void(std::size_t, const block&)>;

  /// `source` must outlive it.
  network(const architecture& shape, weights& source);

  const architecture& shape() const { return shape_; }

  /// Token ids and lengths must be within the limits of `shape`. Thread-safe. Memory does not grow with
  /// `texts`.
  void run(std::span<const token_list> texts, const state_sink& on_states) const;

private:
  struct layer {
    weight_and_bias query, key, value, attention_output, attention_norm, feed_forward_in, feed_forward_out,
        final_norm;
  };
  struct workspace;

  layer load_layer(weights& source, std::size_t index) const;
  void embed_tokens(const token_list& text, const block& states) const;
  void attend(const workspace& space, std::size_t first_token, std::size_t tokens) const;
  void run_layer(const layer& parameters, const workspace& space, std::span<const token_list> texts) const;
  void run_group(std::span<const token_list> texts, std::size_t tokens, const state_sink& on_states) const;

  architecture shape_;
  std::filesystem::path file_;
  matrix_view words_, positions_, types_;
  weight_and_bias embedding_norm_;
  std::vector<layer> layers_;
};

}  // namespace understudy::encoders
