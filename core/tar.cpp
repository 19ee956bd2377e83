#include "core/tar.hpp"

#include <archive.h>
#include <archive_entry.h>

#include "core/error.hpp"
#include "core/files.hpp"

namespace understudy {
namespace {

constexpr std::size_t tar_piece_bytes = 1 << 16;

la_ssize_t append_to_string(archive*, void* target, const void* bytes, std::size_t size) {
  auto& text = *static_cast<std::optional<std::string>*>(target);
  if (!text) {
    return ARCHIVE_FATAL;
  }
  text->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

const char* error_text_of(archive* tar) {
  const auto* const reason = archive_error_string(tar);
  return reason != nullptr ? reason : "it is damaged";
}

}  // namespace

tar_writer::tar_writer(piece_sink out)
    : out_{std::move(out)}, archive_{archive_write_new(), archive_write_free} {
  check_and_flush(archive_write_set_format_gnutar(archive_.get()));
  check_and_flush(archive_write_open(archive_.get(), &written_, nullptr, append_to_string, nullptr));
}

void tar_writer::add_file(const std::string& name, const std::filesystem::path& file,
                          const piece_sink& observe) {
  begin_member(name, file_size(file));
  read_pieces(file, [&](std::string_view piece) {
    check_and_flush(archive_write_data(archive_.get(), piece.data(), piece.size()));
    if (observe) {
      observe(piece);
    }
  });
}

void tar_writer::add_text(const std::string& name, std::string_view text) {
  begin_member(name, text.size());
  check_and_flush(archive_write_data(archive_.get(), text.data(), text.size()));
}

void tar_writer::finish() {
  check_and_flush(archive_write_close(archive_.get()));
}

void tar_writer::begin_member(const std::string& name, std::uintmax_t bytes) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry{archive_entry_new(),
                                                                       archive_entry_free};
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes));
  check_and_flush(archive_write_header(archive_.get(), entry.get()));
}

void tar_writer::check_and_flush(std::int64_t status) {
  if (status < ARCHIVE_WARN) {
    throw std::runtime_error{fmt::format("Cannot write an archive: {}.", error_text_of(archive_.get()))};
  }
  if (!written_->empty()) {
    out_(std::exchange(*written_, {}));
  }
}

tar_reader::tar_reader(const std::filesystem::path& file) : archive_{archive_read_new(), archive_read_free} {
  archive_read_support_format_tar(archive_.get());
  archive_read_support_filter_gzip(archive_.get());
  checked(archive_read_open_filename(archive_.get(), file.c_str(), tar_piece_bytes));
}

std::optional<std::string> tar_reader::next() {
  for (archive_entry* entry = nullptr;
       checked(archive_read_next_header(archive_.get(), &entry)) != ARCHIVE_EOF;) {
    if (const auto* const name = archive_entry_pathname(entry);
        archive_entry_filetype(entry) == AE_IFREG && name != nullptr) {
      return name;
    }
  }
  return std::nullopt;
}

void tar_reader::read(const piece_sink& consume) {
  std::string piece(tar_piece_bytes, '\0');
  while (const auto size = checked(archive_read_data(archive_.get(), piece.data(), piece.size()))) {
    if (size < 0) {
      throw damaged_archive{error_text_of(archive_.get())};
    }
    consume({piece.data(), static_cast<std::size_t>(size)});
  }
}

std::int64_t tar_reader::checked(std::int64_t status) const {
  if (status < ARCHIVE_WARN) {
    throw damaged_archive{error_text_of(archive_.get())};
  }
  return status;
}

}  // namespace understudy
