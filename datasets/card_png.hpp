#pragma once

#include <optional>

#include "datasets/table.hpp"

namespace understudy::datasets {

/// The text of the card in a PNG file: that of the chunk `ccv3`, or else of `chara`. Nothing if the file is
/// no PNG. Throws `input_error` if it is one without a whole card.
std::optional<std::string> card_text_in_png(const data_file& file);

}  // namespace understudy::datasets
