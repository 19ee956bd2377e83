#include "core/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "core/base64.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy {
namespace {

struct picture_header {
  std::string_view media_type;
  std::int64_t width = 0;
  std::int64_t height = 0;
  bool is_animated = false;
};

/// Reads a file's numbers. Each function throws `std::out_of_range` if the file ends too soon.
struct picture_file {
  std::string_view bytes;

  bool has(std::size_t offset, std::string_view text) const { return bytes.substr(offset).starts_with(text); }
  std::size_t byte(std::size_t offset) const { return static_cast<unsigned char>(bytes.at(offset)); }

  std::int64_t big_endian(std::size_t offset, std::size_t size) const {
    std::int64_t value = 0;
    for (std::size_t i = 0; i < size; ++i) {
      value = value * 256 + static_cast<std::int64_t>(byte(offset + i));
    }
    return value;
  }

  std::int64_t little_endian(std::size_t offset, std::size_t size) const {
    std::int64_t value = 0;
    for (auto i = size; i-- > 0;) {
      value = value * 256 + static_cast<std::int64_t>(byte(offset + i));
    }
    return value;
  }
};

std::optional<picture_header> png_header(const picture_file& file) {
  picture_header header{"image/png", file.big_endian(16, 4), file.big_endian(20, 4)};
  // A chunk is its length, its type, its data and a checksum.
  for (std::size_t chunk = 8; !file.has(chunk + 4, "IEND"); chunk += 12 + file.big_endian(chunk, 4)) {
    header.is_animated = header.is_animated || file.has(chunk + 4, "acTL");
  }
  return file.has(12, "IHDR") ? std::optional{header} : std::nullopt;
}

std::optional<picture_header> jpeg_header(const picture_file& file) {
  for (std::size_t segment = 2; file.byte(segment) == 0xFF;) {
    const auto marker = file.byte(segment + 1);
    const bool starts_frame = marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (starts_frame) {
      const picture_header header{"image/jpeg", file.big_endian(segment + 7, 2),
                                  file.big_endian(segment + 5, 2)};
      return contains(file.bytes.substr(segment), "\xFF\xD9") ? std::optional{header} : std::nullopt;
    }
    // Any number of 0xFF may come before a marker.
    segment += marker == 0xFF ? 1 : 2 + file.big_endian(segment + 2, 2);
  }
  return std::nullopt;
}

std::optional<picture_header> webp_header(const picture_file& file) {
  constexpr std::int64_t fourteen_bits = 0x3FFF;
  if (!file.has(8, "WEBP") || file.little_endian(4, 4) + 8 > std::ssize(file.bytes)) {
    return std::nullopt;
  }
  if (file.has(12, "VP8X")) {
    return picture_header{"image/webp", file.little_endian(24, 3) + 1, file.little_endian(27, 3) + 1,
                          (file.byte(20) & 2) != 0};
  }
  if (file.has(12, "VP8L")) {
    const auto sides = file.little_endian(21, 4);
    return picture_header{"image/webp", (sides & fourteen_bits) + 1, (sides >> 14 & fourteen_bits) + 1};
  }
  if (file.has(12, "VP8 ")) {
    return picture_header{"image/webp", file.little_endian(26, 2) & fourteen_bits,
                          file.little_endian(28, 2) & fourteen_bits};
  }
  return std::nullopt;
}

std::optional<picture_header> gif_header(const picture_file& file) {
  const auto palette_bytes = [&](std::size_t flags) -> std::size_t {
    return (file.byte(flags) & 0x80) == 0 ? 0 : std::size_t{6} << (file.byte(flags) & 7);
  };
  int frames = 0;
  for (auto block = 13 + palette_bytes(10); !file.has(block, ";"); ++block) {
    const bool is_frame = file.has(block, ",");
    if (!is_frame && !file.has(block, "!")) {
      return std::nullopt;
    }
    frames += is_frame ? 1 : 0;
    block += is_frame ? 11 + palette_bytes(block + 9) : 2;
    // Its data is in pieces that each start with their length, and the last is empty.
    while (file.byte(block) != 0) {
      block += 1 + file.byte(block);
    }
  }
  const picture_header header{"image/gif", file.little_endian(6, 2), file.little_endian(8, 2), frames > 1};
  return frames > 0 ? std::optional{header} : std::nullopt;
}

std::optional<picture_header> header_of(const picture_file& file) try {
  if (file.has(0, "\x89PNG\r\n\x1A\n")) {
    return png_header(file);
  }
  if (file.has(0, "\xFF\xD8")) {
    return jpeg_header(file);
  }
  if (file.has(0, "GIF87a") || file.has(0, "GIF89a")) {
    return gif_header(file);
  }
  return file.has(0, "RIFF") ? webp_header(file) : std::nullopt;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

std::string picture_bytes(const std::filesystem::path& file, const picture_reference& named) {
  std::error_code failure;
  // This fails for all but a regular file.
  const auto size = file_size(file, failure);
  if (failure) {
    named.refuse(
        fmt::format("cannot be read: {}. Give a file's path, relative to this file.", failure.message()));
  }
  if (size > picture_bytes_max) {
    named.refuse(fmt::format("has {} bytes, and the limit is {:g} MB. Save it smaller, or as a JPEG.", size,
                             picture_bytes_max / 1e6));
  }
  try {
    return read_file(file);
  } catch (const input_error& error) {
    named.refuse(fmt::format("cannot be opened. Check its permissions. {}", error.what()));
  }
}

}  // namespace

void picture_reference::refuse(std::string_view problem) const {
  throw input_error{"{}: the picture \"{}\" {}", place, abbreviate(path, 200), problem};
}

void to_json(json& out, const picture_reference& named) {
  out = {{"name", named.upload_name()}, {"data", named.data}, {"path", named.path}, {"place", named.place}};
}

void from_json(const json& in, picture_reference& named) {
  named = {text_at(in, "data"), text_at(in, "path"), text_at(in, "place")};
}

pictures_needed::pictures_needed(std::vector<picture_reference> missing)
    : input_error{"The data names {} that did not come with it. Upload each, add its id to \"uploads\" under "
                  "its name, and send the request again.",
                  counted(missing.size(), "picture")},
      pictures{std::move(missing)} {}

picture read_picture(const std::filesystem::path& file, const picture_reference& named) {
  const auto bytes = picture_bytes(file, named);
  const auto header = header_of({bytes});
  if (!header) {
    named.refuse("is not a whole PNG, JPEG, WebP or GIF file. Save it as one of those.");
  }
  const auto [media_type, width, height, is_animated] = header.value();
  if (is_animated) {
    named.refuse("is animated, and models take only still pictures. Save one frame of it.");
  }
  if (std::min(width, height) < picture_side_min || std::max(width, height) > picture_side_max) {
    named.refuse(fmt::format("is {} by {} pixels. Resize it, so that each side has from {} to {}.", width,
                             height, picture_side_min, picture_side_max));
  }
  return {.digest = sha256{}.add(bytes).finish(),
          .media_type = std::string{media_type},
          .width = width,
          .height = height,
          .bytes = std::ssize(bytes),
          .base64 = std::make_shared<const std::string>(to_base64(bytes))};
}

}  // namespace understudy
