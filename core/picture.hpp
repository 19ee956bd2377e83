#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/chat.hpp"
#include "core/error.hpp"
#include "core/json_fwd.hpp"

// Checks picture files, and names them in uploads and in a run's inputs.
namespace understudy {

// The limits are the strictest of the providers'.
/// Anthropic takes 5 MB of Base64.
inline constexpr std::int64_t picture_bytes_max = 3'750'000;
/// Gemini takes a request of 20 MB, with the pictures in Base64.
inline constexpr std::int64_t pictures_bytes_in_call_max = 14'000'000;
/// These two are Anthropic's. The second applies there to a call with more than 20 pictures.
inline constexpr std::size_t pictures_in_call_max = 100;
inline constexpr std::int64_t picture_side_max = 2000;
/// One of the patches that models divide a picture into.
inline constexpr std::int64_t picture_side_min = 32;

/// A picture that a row of a data file names.
struct picture_reference {
  /// The data file's name under `[data]`.
  std::string data;
  /// As the row has it: relative to the data file.
  std::string path;
  /// The file and the line, for messages.
  std::string place;

  /// Its name among a request's uploads, and among a study's files.
  std::string upload_name() const { return data + '/' + path; }
  /// Throws an `input_error`. `problem` continues a sentence about the picture, and ends with the remedy.
  [[noreturn]] void refuse(std::string_view problem) const;
};

void to_json(json& out, const picture_reference& named);
void from_json(const json& in, picture_reference& named);

/// The data names pictures that were not uploaded.
class pictures_needed : public input_error {
public:
  explicit pictures_needed(std::vector<picture_reference> missing);

  std::vector<picture_reference> pictures;
};

/// Reads the file, with its `base64`. Throws `input_error` unless it is a still PNG, JPEG, WebP or GIF within
/// the limits. The format is told from the content, and the pixels are not decoded.
picture read_picture(const std::filesystem::path& file, const picture_reference& named);

/// Starts the name of each run input that holds a picture.
inline constexpr std::string_view picture_input_prefix = "picture/";

/// The name of the run input that holds the picture's `media_type`, and its file as `base64`.
inline std::string input_name_of(const picture& shown) {
  return std::string{picture_input_prefix} + shown.digest;
}

}  // namespace understudy
