#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace understudy::report {

/// Takes the next piece of a file. Every file gets at least one, which may be empty.
using export_sink = std::function<void(std::string_view file, std::string_view piece)>;

/// Whether the exported file of that name is something other than UTF-8.
inline bool is_binary_file(std::string_view name) {
  return name.ends_with(".xlsx") || name.ends_with(".sav");
}

/// Buffers writes to one exported file, and passes them to the sink in pieces.
class export_file {
public:
  export_file(std::string_view name, const export_sink& sink) : name_{name}, sink_{sink} {}

  void write(std::string_view text) {
    piece_ += text;
    if (piece_.size() >= piece_bytes) {
      flush();
    }
  }

  void write_line(std::string_view text) {
    piece_ += text;
    write("\n");
  }

  void flush() { sink_(name_, std::exchange(piece_, {})); }

private:
  /// The buffer is sent once it holds this much.
  static constexpr std::size_t piece_bytes = 128 << 10;

  std::string name_;
  const export_sink& sink_;
  std::string piece_;
};

}  // namespace understudy::report
