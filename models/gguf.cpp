#include "models/gguf.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <ranges>

#include "core/error.hpp"
#include "core/files.hpp"

namespace understudy::models {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied to and from files as they are");

constexpr std::uint32_t gguf_magic = 0x46554747;  // "GGUF"
constexpr std::uint32_t gguf_version = 3;
constexpr std::uint64_t gguf_alignment = 32;
constexpr std::uint64_t metadata_bytes_max = std::uint64_t{256} << 20;

enum class value_type : std::uint32_t {
  u8,
  i8,
  u16,
  i16,
  u32,
  i32,
  f32,
  boolean,
  text,
  array,
  u64,
  i64,
  f64
};
constexpr std::array<std::size_t, 13> value_bytes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

enum class tensor_type : std::uint32_t { f32 = 0, q8_0 = 8 };

/// Each value is `scale * quants[i]`.
struct q8_block {
  static constexpr std::size_t values = 32;

  _Float16 scale;
  std::array<std::int8_t, values> quants;
};

q8_block quantise_block(const float* values) {
  float largest = 0;
  for (std::size_t i = 0; i < q8_block::values; ++i) {
    largest = std::fmax(largest, std::fabs(values[i]));
  }
  const float scale = largest / 127;
  const float inverse = std::isnormal(scale) ? 1 / scale : 0;
  q8_block block{static_cast<_Float16>(scale), {}};
  for (std::size_t i = 0; i < q8_block::values; ++i) {
    block.quants[i] = static_cast<std::int8_t>(std::round(values[i] * inverse));
  }
  return block;
}

class metadata_reader {
public:
  explicit metadata_reader(const std::filesystem::path& path) : path_{path}, file_{open_to_read(path)} {}

  void require(bool condition) const {
    if (!condition) {
      throw input_error{"{} is not a GGUF file, or is damaged. Download it again, or name another model.",
                        path_.string()};
    }
  }

  template <class Number>
  Number number() {
    Number value{};
    require(std::fread(&value, sizeof value, 1, file_.get()) == 1);
    return value;
  }

  std::string text() { return bytes(number<std::uint64_t>()); }

  /// The bytes of a scalar or a string. An array is skipped, and gives "".
  std::string value(value_type type) {
    if (type != value_type::array) {
      return single(type);
    }
    const auto element = number<value_type>();
    for (auto left = number<std::uint64_t>(); left > 0; --left) {
      single(element);
    }
    return {};
  }

private:
  std::string single(value_type type) {
    require(type <= value_type::f64 && type != value_type::array);
    return type == value_type::text ? text() : bytes(value_bytes[static_cast<std::size_t>(type)]);
  }

  std::string bytes(std::uint64_t count) {
    require(count < bytes_left_);
    bytes_left_ -= count + 1;  // The 1 makes even empty strings count towards the limit.
    std::string data(count, '\0');
    require(std::fread(data.data(), 1, count, file_.get()) == count);
    return data;
  }

  std::filesystem::path path_;
  file_handle file_;
  std::uint64_t bytes_left_ = metadata_bytes_max;
};

struct gguf_encoder {
  std::string bytes;

  template <class Plain>
  void put(const Plain& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(const std::string& text) {
    put(std::uint64_t{text.size()});
    bytes += text;
  }
  template <class Element>
  void put_array(value_type type, const std::vector<Element>& elements) {
    put_typed(value_type::array, type);
    put(std::uint64_t{elements.size()});
    for (const auto& element : elements) {
      put(element);
    }
  }
  void put_typed(value_type type, const auto& value) {
    put(type);
    put(value);
  }

  void operator()(std::uint32_t value) { put_typed(value_type::u32, value); }
  void operator()(float value) { put_typed(value_type::f32, value); }
  void operator()(bool value) { put_typed(value_type::boolean, value); }
  void operator()(const std::string& value) { put_typed(value_type::text, value); }
  void operator()(const std::vector<std::int32_t>& values) { put_array(value_type::i32, values); }
  void operator()(const std::vector<std::string>& values) { put_array(value_type::text, values); }
};

}  // namespace

gguf_facts read_gguf_facts(const std::filesystem::path& file) {
  metadata_reader reader{file};
  reader.require(reader.number<std::uint32_t>() == gguf_magic);
  const auto version = reader.number<std::uint32_t>();
  reader.require(version == 2 || version == gguf_version);
  reader.number<std::uint64_t>();  // How many tensors there are.

  std::map<std::string, std::string> values;
  for (auto left = reader.number<std::uint64_t>(); left > 0; --left) {
    const auto key = reader.text();
    values[key] = reader.value(reader.number<value_type>());
  }
  gguf_facts facts{.architecture = values["general.architecture"],
                   .chat_template = values["tokenizer.chat_template"]};
  values[facts.architecture + ".context_length"].copy(reinterpret_cast<char*>(&facts.context_tokens),
                                                      sizeof facts.context_tokens);
  return facts;
}

bool gguf_tensor::quantised() const {
  return shape.size() == 2 && shape.back() % q8_block::values == 0;
}

std::uint64_t gguf_tensor::bytes() const {
  const auto values = rows() * shape.back();
  return quantised() ? values / q8_block::values * sizeof(q8_block) : values * sizeof(float);
}

std::string encode_gguf_head(const gguf_metadata& metadata, std::span<const gguf_tensor> tensors) {
  gguf_encoder out;
  out.put(gguf_magic);
  out.put(gguf_version);
  out.put(std::uint64_t{tensors.size()});
  out.put(std::uint64_t{metadata.size()});
  for (const auto& [key, value] : metadata) {
    out.put(key);
    std::visit(out, value);
  }
  std::uint64_t offset = 0;
  for (const auto& tensor : tensors) {
    out.put(tensor.name);
    out.put(static_cast<std::uint32_t>(tensor.shape.size()));
    for (const auto extent : std::views::reverse(tensor.shape)) {
      out.put(extent);
    }
    out.put(tensor.quantised() ? tensor_type::q8_0 : tensor_type::f32);
    out.put(offset);
    offset += tensor.bytes() + gguf_padding(tensor.bytes()).size();
  }
  return out.bytes + gguf_padding(out.bytes.size());
}

std::string encode_gguf_row(const gguf_tensor& tensor, std::span<const float> values) {
  if (!tensor.quantised()) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
  }
  gguf_encoder out;
  for (std::size_t i = 0; i < values.size(); i += q8_block::values) {
    out.put(quantise_block(&values[i]));
  }
  return std::move(out.bytes);
}

std::string gguf_padding(std::uint64_t bytes) {
  std::string zeros((gguf_alignment - bytes % gguf_alignment) % gguf_alignment, '\0');
  return zeros;
}

}  // namespace understudy::models
