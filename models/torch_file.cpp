#include "models/torch_file.hpp"

#include <unzip.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "models/pickle.hpp"

namespace understudy::models {
namespace {

using torch_part = pickled::kind;

constexpr std::uint64_t pickle_bytes_max = std::uint64_t{1} << 20;

struct byte_range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

/// A tensor is a view of a storage, which is a run of numbers in the file.
struct torch_tensor {
  std::string storage;
  std::string storage_type;
  std::uint64_t first = 0;
  std::vector<std::uint64_t> shape;
  std::vector<std::uint64_t> strides;
};

struct torch_contents {
  std::map<std::string, torch_tensor> tensors;
  std::map<std::string, byte_range> storages;
};

std::string read_range(std::FILE* file, byte_range range) {
  std::string bytes(range.size, '\0');
  if (fseeko(file, static_cast<off_t>(range.offset), SEEK_SET) != 0 ||
      std::fread(bytes.data(), 1, bytes.size(), file) != bytes.size()) {
    throw pickle_error{"it is cut short"};
  }
  return bytes;
}

std::vector<std::uint64_t> pickled_extents(const pickled& list) {
  constexpr std::size_t dimensions_max = 8;
  if (list.items.size() > dimensions_max) {
    throw pickle_error{"a tensor has too many dimensions"};
  }
  std::vector<std::uint64_t> extents(list.items.size());
  std::ranges::transform(list.items, extents.begin(),
                         [](const pickled* item) { return item->as(torch_part::number).number; });
  return extents;
}

std::string pickled_key(const pickled& key) {
  constexpr std::size_t key_bytes_max = 512;
  if (key.as(torch_part::text).text.size() > key_bytes_max) {
    throw pickle_error{"a name in it is too long"};
  }
  return key.text;
}

std::map<std::string, torch_tensor> list_torch_tensors(const pickled& state) {
  std::map<std::string, torch_tensor> tensors;
  for (std::size_t i = 0; i < state.as(torch_part::dictionary).items.size(); i += 2) {
    const auto* call = &state.item(i + 1, torch_part::call);
    if (call->item(0, torch_part::name).text.ends_with("parameter")) {
      call = &call->item(1, torch_part::sequence).item(0, torch_part::call);
    }
    const auto& view = call->item(1, torch_part::sequence);
    const auto& storage = view.item(0, torch_part::reference).item(0, torch_part::sequence);
    tensors[pickled_key(*state.items[i])] = {
        pickled_key(storage.item(2, torch_part::text)), storage.item(1, torch_part::name).text,
        static_cast<std::uint64_t>(view.item(1, torch_part::number).number),
        pickled_extents(view.item(2, torch_part::sequence)),
        pickled_extents(view.item(3, torch_part::sequence))};
  }
  return tensors;
}

std::map<std::string, byte_range> list_zip_entries(const std::filesystem::path& path) {
  const std::unique_ptr<void, int (*)(unzFile)> zip{unzOpen64(path.c_str()), unzClose};
  std::map<std::string, byte_range> entries;
  auto status = zip ? unzGoToFirstFile(zip.get()) : UNZ_BADZIPFILE;
  for (; status == UNZ_OK; status = unzGoToNextFile(zip.get())) {
    unz_file_info64 info{};
    std::array<char, 512> buffer{};
    if (unzGetCurrentFileInfo64(zip.get(), &info, buffer.data(), buffer.size() - 1, nullptr, 0, nullptr, 0) !=
            UNZ_OK ||
        info.compression_method != 0 || unzOpenCurrentFile(zip.get()) != UNZ_OK) {
      break;
    }
    const std::string entry = buffer.data();
    entries[entry.substr(entry.find('/') + 1)] = {unzGetCurrentFileZStreamPos64(zip.get()),
                                                  info.uncompressed_size};
    unzCloseCurrentFile(zip.get());
  }
  if (status != UNZ_END_OF_LIST_OF_FILE) {
    throw pickle_error{"it is not a whole, uncompressed zip archive"};
  }
  return entries;
}

torch_contents read_zip_format(const std::filesystem::path& path, std::FILE* file) {
  auto entries = list_zip_entries(path);
  if (entries["data.pkl"].size > pickle_bytes_max) {
    throw pickle_error{"its list of tensors is too long"};
  }
  if (entries["byteorder"].size == std::string_view{"big"}.size()) {
    throw pickle_error{"its numbers are big-endian"};
  }
  const auto bytes = read_range(file, entries["data.pkl"]);
  pickle_reader pickles{bytes};
  torch_contents contents{list_torch_tensors(pickles.next())};
  for (const auto& [unused, tensor] : contents.tensors) {
    contents.storages[tensor.storage] = entries["data/" + tensor.storage];
  }
  return contents;
}

std::uint64_t storage_number_bytes(std::string_view type) {
  if (type == "torch.LongStorage") {
    return 8;
  }
  return type == "torch.FloatStorage" ? 4 : 2;
}

/// The format before zip: three header pickles, a pickle of the tensors, a pickle of the storages' keys, and
/// then each storage, preceded by its element count.
torch_contents read_older_format(std::FILE* file, std::uint64_t file_bytes) {
  const auto bytes = read_range(file, {0, std::min(file_bytes, pickle_bytes_max)});
  pickle_reader pickles{bytes};
  pickles.next();
  pickles.next().as(torch_part::number);
  pickles.next().as(torch_part::dictionary);
  torch_contents contents{list_torch_tensors(pickles.next())};
  std::map<std::string, std::uint64_t> number_bytes;
  for (const auto& [unused, tensor] : contents.tensors) {
    number_bytes[tensor.storage] = storage_number_bytes(tensor.storage_type);
  }
  const auto& keys = pickles.next().as(torch_part::sequence);
  auto offset = bytes.size() - pickles.bytes_left();
  for (const auto* key : keys.items) {
    std::uint64_t count = 0;
    read_range(file, {offset, sizeof count}).copy(reinterpret_cast<char*>(&count), sizeof count);
    const byte_range range{offset + sizeof count,
                           std::min(count, file_bytes) * number_bytes[pickled_key(*key)]};
    contents.storages[key->text] = range;
    offset = range.offset + range.size;
  }
  if (offset > file_bytes) {
    throw pickle_error{"it is cut short"};
  }
  return contents;
}

std::optional<std::uint64_t> contiguous_count(const torch_tensor& tensor) {
  std::uint64_t count = 1;
  for (auto i = tensor.shape.size(); i-- > 0;) {
    if (i >= tensor.strides.size() || (tensor.shape[i] > 1 && tensor.strides[i] != count) ||
        __builtin_mul_overflow(count, tensor.shape[i], &count)) {
      return std::nullopt;
    }
  }
  return count;
}

stored_tensor locate_tensor(const std::string& key, torch_tensor tensor, byte_range storage,
                            std::uint64_t file_bytes) {
  using enum stored_tensor::number_type;
  static const std::map<std::string, stored_tensor::number_type> types{
      {"torch.FloatStorage", f32}, {"torch.HalfStorage", f16}, {"torch.BFloat16Storage", bf16}};
  // Models converted from TensorFlow store their matrices transposed.
  const bool transposed = tensor.shape.size() == 2 && !contiguous_count(tensor);
  if (transposed) {
    std::ranges::reverse(tensor.shape);
    std::ranges::reverse(tensor.strides);
  }
  const auto count = contiguous_count(tensor);
  if (!count || !types.contains(tensor.storage_type)) {
    throw pickle_error{key + " is not a plain tensor of f32, f16 or bf16"};
  }
  const auto width = storage_number_bytes(tensor.storage_type);
  if (storage.offset > file_bytes || storage.size > file_bytes - storage.offset ||
      tensor.first > storage.size / width || *count > storage.size / width - tensor.first) {
    throw pickle_error{key + " lies outside the file"};
  }
  return {nullptr, types.at(tensor.storage_type), tensor.shape, storage.offset + tensor.first * width,
          transposed};
}

}  // namespace

std::map<std::string, stored_tensor> open_torch_file(const std::filesystem::path& path) {
  const std::shared_ptr<std::FILE> file = open_to_read(path);
  const auto file_bytes = file_size(path);
  try {
    auto contents = read_range(file.get(), {0, 2}) == "PK" ? read_zip_format(path, file.get())
                                                           : read_older_format(file.get(), file_bytes);
    std::map<std::string, stored_tensor> tensors;
    for (const auto& [key, tensor] : contents.tensors) {
      if (!is_position_ids(key)) {
        tensors[key] = locate_tensor(key, tensor, contents.storages[tensor.storage], file_bytes);
        tensors[key].file = file;
      }
    }
    return tensors;
  } catch (const pickle_error& error) {
    throw input_error{"Cannot read {}: {}. Download it again, or save the model as safetensors.",
                      path.string(), printable(abbreviate(error.what(), 300))};
  }
}

}  // namespace understudy::models
