#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct UConverter;

namespace understudy::datasets {

/// The encoding that ICU detects in `bytes`: a form of Unicode, Shift_JIS or Windows-1252. Scattered accents
/// that speak for no encoding count as Windows-1252. Nothing if ICU detects another, or the bytes cannot be
/// Western text. `bytes` may end within a character.
std::optional<std::string> detect_encoding(std::string_view bytes);

/// Turns a stream into UTF-8, piece by piece. A piece may end within a character.
class decoder {
public:
  explicit decoder(std::string encoding);

  /// Appends to `text`. Stops and returns false at bytes that the encoding does not allow.
  bool decode(std::string_view bytes, bool is_last, std::string& text);

  const std::string& encoding() const { return encoding_; }

private:
  using converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

  std::string encoding_;
  converter from_;
  converter to_;
};

}  // namespace understudy::datasets
