#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/encoders/files.hpp"

namespace understudy::encoders {

/// The repository that an old name without an owner has moved to. Any other name is returned as it is.
std::string full_model_name(std::string_view model);

/// The bert-score package's model and layer for a language code such as "en" or "ja". A region is ignored.
encoder_name bertscore_model_for(std::string_view language);

/// Names a model for BERTScore. `layer` defaults to the bert-score package's; if that lists none, this throws
/// `input_error`.
encoder_name bertscore_model(std::string_view model, std::optional<std::size_t> layer = std::nullopt);

}  // namespace understudy::encoders
