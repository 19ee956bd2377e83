#include "datasets/card_png.hpp"

#include <re2/re2.h>

#include "core/base64.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::datasets {
namespace {

/// Fewer than `size` bytes if the file ends first.
std::string next_bytes(std::FILE* file, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, size, file));
  return bytes;
}

std::string decoded_card(const data_file& file, std::string text) {
  static const RE2 base64{"[A-Za-z0-9+/]+"};
  std::erase_if(text, [](char c) { return c == '\r' || c == '\n' || c == ' '; });
  text.erase(text.find_last_not_of('=') + 1);
  if (text.size() % 4 == 1 || !RE2::FullMatch(text, base64)) {
    throw input_error{"The character card in {} is damaged. Download or export it again.", file.name};
  }
  return from_base64(text.append((4 - text.size() % 4) % 4, '='));
}

/// The rest of a `tEXt` chunk, of which `size` bytes are left.
std::string chunk_text(const data_file& file, std::FILE* stream, std::size_t size) {
  if (size > row_bytes_max) {
    throw input_error{"The character card in {} is longer than {} MiB. Shorten it.", file.name,
                      row_bytes_max >> 20};
  }
  auto text = next_bytes(stream, size);
  if (text.size() < size) {
    throw input_error{"{} is cut short. Download or export it again.", file.name};
  }
  return text;
}

}  // namespace

std::optional<std::string> card_text_in_png(const data_file& file) {
  const auto stream = open_to_read(file.path);
  if (next_bytes(stream.get(), 8) != "\x89PNG\r\n\x1A\n") {
    return std::nullopt;
  }
  std::optional<std::string> older;
  // A chunk is its length, its type, its data and a checksum. The picture is skipped, and never held.
  for (auto head = next_bytes(stream.get(), 8); head.size() == 8 && !head.ends_with("IEND");
       head = next_bytes(stream.get(), 8)) {
    std::size_t size = 0;
    for (const unsigned char byte : head.substr(0, 4)) {
      size = size * 256 + byte;
    }
    const auto start = std::ftell(stream.get());
    const auto first = head.ends_with("tEXt") ? next_bytes(stream.get(), std::min<std::size_t>(size, 6)) : "";
    const auto keyword = ascii_lower(first.substr(0, first.find('\0')));
    if (keyword.size() < first.size() && (keyword == "ccv3" || (keyword == "chara" && !older))) {
      auto text = first.substr(keyword.size() + 1) + chunk_text(file, stream.get(), size - first.size());
      if (keyword == "ccv3") {
        return decoded_card(file, std::move(text));
      }
      older = std::move(text);
    }
    if (std::fseek(stream.get(), start + static_cast<long>(size) + 4, SEEK_SET) != 0) {
      break;
    }
  }
  if (!older) {
    throw input_error{
        "{} is a picture with no character card in it. Chat apps and image editors remove the "
        "card, so use the original file, or the card as JSON.",
        file.name};
  }
  return decoded_card(file, std::move(*older));
}

}  // namespace understudy::datasets
