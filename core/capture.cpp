#include "core/capture.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

namespace understudy {
namespace {

/// A temporary file with no directory entry, so a crash leaves nothing behind.
class unlinked_file {
public:
  explicit unlinked_file(std::string_view bytes = "") {
    if (!file_ || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
        std::fflush(file_.get()) != 0) {
      throw_errno("Cannot write a temporary file");
    }
  }

  std::filesystem::path path() const { return fmt::format("/proc/self/fd/{}", fileno(file_.get())); }

  std::string tail() const {
    const auto size = file_size(path());
    std::string bytes(std::min<std::size_t>(size, captured::bytes_max), '\0');
    std::fseek(file_.get(), static_cast<long>(size - bytes.size()), SEEK_SET);
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file_.get()));
    return bytes;
  }

private:
  file_handle file_{std::tmpfile(), std::fclose};
};

}  // namespace

captured capture(process_options options, std::string_view input, std::chrono::milliseconds time_limit) {
  const unlinked_file in{input};
  const unlinked_file out;
  const unlinked_file err;
  options.input_file = in.path();
  options.output_file = out.path();
  options.error_file = err.path();
  const auto status = process{options}.wait_for(time_limit);
  return {status, out.tail(), err.tail()};
}

}  // namespace understudy
