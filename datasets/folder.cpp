#include "datasets/folder.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/hash.hpp"
#include "core/tar.hpp"
#include "core/text.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t tar_signature_offset = 257;

bool is_tar(const std::filesystem::path& path) {
  std::string head(512, '\0');
  return std::fread(head.data(), 1, head.size(), open_to_read(path).get()) == head.size() &&
         head.substr(tar_signature_offset, 5) == "ustar";
}

/// A temporary copy of one archive member. The member's name is untrusted, and never used as a path.
struct member_copy {
  std::filesystem::path path;

  /// Not synced, since a folder may have a hundred thousand files.
  void extract_from(tar_reader& tar) const {
    const file_handle out{std::fopen(path.c_str(), "wbe"), std::fclose};
    const auto check = [&](bool succeeded) {
      if (!succeeded) {
        throw_errno("Cannot write " + path.string());
      }
    };
    check(out != nullptr);
    tar.read(
        [&](auto piece) { check(std::fwrite(piece.data(), 1, piece.size(), out.get()) == piece.size()); });
    check(std::fflush(out.get()) == 0);
  }

  ~member_copy() {
    std::error_code ignored;
    remove(path, ignored);
  }
};

}  // namespace

bool has_ending(const data_file& file, std::initializer_list<std::string_view> endings) {
  auto name = ascii_lower(file.name);
  name.resize(name.size() - (name.ends_with(".gz") ? 3 : 0));
  return std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
}

void for_each_file(const data_file& folder, const std::function<void(const data_file&)>& visit) try {
  if (!is_tar(folder.path)) {
    visit(folder);
    return;
  }
  const member_copy copy{folder.path.string() + '.' + random_hex(8)};
  const auto prefix = folder.name.ends_with('/') ? folder.name : folder.name + '/';
  for (tar_reader tar{folder.path}; const auto name = tar.next();) {
    copy.extract_from(tar);
    visit({copy.path, prefix + valid_utf8(*name)});
  }
} catch (const damaged_archive& error) {
  throw input_error{"{} cannot be unpacked: {}. Name the folder itself.", folder.name, error.what()};
}

}  // namespace understudy::datasets
