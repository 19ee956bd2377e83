#include "core/base64.hpp"

#include <openssl/evp.h>

namespace understudy {
namespace {

std::string apply_codec(int (*codec)(unsigned char*, const unsigned char*, int), std::string_view input,
                        std::size_t size) {
  std::string output(size, '\0');
  codec(reinterpret_cast<unsigned char*>(output.data()), reinterpret_cast<const unsigned char*>(input.data()),
        static_cast<int>(input.size()));
  return output;
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  return apply_codec(EVP_EncodeBlock, bytes, (bytes.size() + 2) / 3 * 4);
}

std::string from_base64(std::string_view text) {
  auto bytes = apply_codec(EVP_DecodeBlock, text, text.size() / 4 * 3);
  const auto padding = text.size() - (text.find_last_not_of('=') + 1);
  bytes.resize(bytes.size() - padding);
  return bytes;
}

}  // namespace understudy
