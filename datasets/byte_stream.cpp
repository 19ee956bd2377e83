#include "datasets/byte_stream.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/cancellation.hpp"
#include "core/error.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t disk_read_bytes = std::size_t{1} << 16;
constexpr std::string_view gzip_signature = "\x1f\x8b";

}  // namespace

byte_stream::byte_stream(const std::filesystem::path& path)
    : file_{open_to_read(path)}, buffer_(disk_read_bytes, '\0') {
  if (refill() && unread_.starts_with(gzip_signature)) {
    gzip_ = {new z_stream{}, [](z_stream* stream) {
               inflateEnd(stream);
               delete stream;
             }};
    constexpr int expect_gzip_header = 16;
    ensure(inflateInit2(gzip_.get(), MAX_WBITS + expect_gzip_header) == Z_OK, "zlib starts");
  }
}

void byte_stream::read(std::string& bytes, std::size_t size) {
  cancellation_point();
  auto filled = bytes.size();
  bytes.resize(filled + size);
  while (filled < bytes.size() && fault_.empty()) {
    if (unread_.empty() && !refill() && !within_member_) {
      break;
    }
    const auto space = bytes.size() - filled;
    filled += gzip_ ? unpack(&bytes[filled], space) : copy(&bytes[filled], space);
  }
  bytes.resize(filled);
}

bool byte_stream::refill() {
  unread_ = {buffer_.data(), std::fread(buffer_.data(), 1, buffer_.size(), file_.get())};
  if (std::ferror(file_.get()) != 0) {
    fault_ = "the disk could not read any further. Check the disk, or copy the file again.";
  }
  return !unread_.empty();
}

std::size_t byte_stream::copy(char* to, std::size_t size) {
  const auto copied = unread_.copy(to, size);
  unread_.remove_prefix(copied);
  return copied;
}

std::size_t byte_stream::unpack(char* to, std::size_t size) {
  if (!within_member_ && unread_.starts_with('\0')) {  // Some archivers pad the file.
    unread_.remove_prefix(1);
    return 0;
  }
  gzip_->next_in = reinterpret_cast<const Bytef*>(unread_.data());
  gzip_->avail_in = static_cast<uInt>(unread_.size());
  gzip_->next_out = reinterpret_cast<Bytef*>(to);
  gzip_->avail_out = static_cast<uInt>(size);
  const int status = inflate(gzip_.get(), Z_NO_FLUSH);
  unread_.remove_prefix(unread_.size() - gzip_->avail_in);
  within_member_ = status != Z_STREAM_END;
  if (status == Z_STREAM_END) {
    inflateReset(gzip_.get());
  } else if (status == Z_BUF_ERROR) {
    fault_ = "the gzip data is cut short here. Download or copy the file again.";
  } else if (status != Z_OK) {
    fault_ = "the gzip data is damaged, here or earlier. Download or copy the file again.";
  }
  return size - gzip_->avail_out;
}

std::optional<std::string_view> foreign_format(std::string_view head) {
  using signature = std::pair<std::string_view, std::string_view>;
  constexpr std::string_view markup =
      "is a web page or XML, not a table. Download the data as CSV or JSON lines.";
  constexpr std::string_view packed_spss =
      "is an SPSS file, but is gzipped or stands where text is needed. Unpack it, or save it as text.";
  static constexpr std::array signatures{
      signature{"PK\x03\x04",
                "is an Excel workbook or a zip archive, but is gzipped or stands where text is needed. "
                "Unpack it, or save it as text."},
      signature{"$FL2@(#)", packed_spss},
      signature{"$FL3@(#)", packed_spss},
      signature{"\xd0\xcf\x11\xe0",
                "is an old Excel workbook (.xls), or has a password. Save it as .xlsx with no password, or "
                "as CSV UTF-8."},
      signature{"PAR1\x15", "is a Parquet file. Convert it to JSON lines or CSV."},
      signature{"SQLite format 3", "is an SQLite database. Export the table as CSV."},
      signature{"%PDF-", "is a PDF document. Export the table as CSV."},
      signature{"BZh9", "is packed with bzip2. Unpack it, or use gzip."},
      signature{"\3757zXZ", "is packed with xz. Unpack it, or use gzip."},
      signature{"\x28\xb5\x2f\xfd", "is packed with zstd. Unpack it, or use gzip."},
      signature{gzip_signature, "is gzipped twice. Unpack it once."},
      signature{"version https://git-lfs", "is only a Git LFS pointer. Fetch the data with `git lfs pull`."},
      signature{"<!DOCTYPE", markup},
      signature{"<!doctype", markup},
      signature{"<html", markup},
      signature{"<?xml", markup},
  };
  const auto match = std::ranges::find_if(
      signatures, [&](const signature& candidate) { return head.starts_with(candidate.first); });
  return match == signatures.end() ? std::nullopt : std::optional{match->second};
}

}  // namespace understudy::datasets
