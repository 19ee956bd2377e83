#include "core/error.hpp"
#include "models/gguf.hpp"
#include "models/pickle.hpp"
#include "models/safetensors.hpp"
#include "models/torch_file.hpp"
#include "tests/fuzz/targets.hpp"

namespace understudy::fuzz {

void pickle(std::string_view bytes) try {
  for (models::pickle_reader reader{bytes}; reader.bytes_left() > 0;) {
    reader.next();
  }
} catch (const models::pickle_error& error) {
  throw input_error{error.what()};
}

void weights(std::string_view bytes) {
  const auto file = file_of(bytes).path;
  if (bytes.starts_with("GGUF")) {
    models::read_gguf_facts(file);
    return;
  }
  const bool is_torch = bytes.starts_with("PK") || bytes.starts_with("\x80\x02");
  for (const auto& [name, tensor] :
       is_torch ? models::open_torch_file(file) : models::open_safetensors(file)) {
    if (!tensor.shape.empty()) {
      tensor.read_row(0);
    }
  }
}

}  // namespace understudy::fuzz
