#include "datasets/xml_archive.hpp"

#include <expat.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <cstddef>

#include "core/cancellation.hpp"
#include "core/error.hpp"
#include "datasets/callback_guard.hpp"

namespace understudy::datasets {
namespace {

constexpr unsigned xml_piece_bytes = 1 << 16;
/// Excel's longest cell has 32,767 characters.
constexpr std::size_t xml_token_bytes_max = 1 << 20;
/// A workbook may unpack to this many times its size, within the bounds below.
constexpr std::uint64_t unpacked_ratio_max = 200;
constexpr std::uint64_t unpacked_bytes_always_allowed = std::uint64_t{64} << 20;
constexpr std::uint64_t unpacked_bytes_max = std::uint64_t{4} << 30;

std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

/// Feeds one part to Expat, and bounds what Expat and the visitor have to hold.
class part_parser {
public:
  part_parser(const xml_archive& archive, const xml_visitor& visit) : archive_{archive}, visit_{visit} {
    ensure(parser_ != nullptr, "Expat starts");
    XML_SetUserData(parser_.get(), this);
    XML_SetStartElementHandler(parser_.get(), [](void* self, const char* name, const char** attributes) {
      guarded(self, [&](part_parser& part) { part.open({local_name(name), attributes}); });
    });
    XML_SetEndElementHandler(parser_.get(), [](void* self, const char* name) {
      guarded(self, [&](part_parser& part) { part.close(local_name(name)); });
    });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      guarded(self, [&](part_parser& part) { part.text_.append(text, size); });
    });
    XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* self, const char*, const char*, const char*, int) {
      guarded(self,
              [](part_parser& part) { part.archive_.refuse_damaged("its XML declares a document type"); });
    });
  }
  part_parser(const part_parser&) = delete;
  part_parser& operator=(const part_parser&) = delete;

  /// An empty piece ends the part.
  void feed(std::string_view piece) {
    bytes_since_tag_ += piece.size();
    const auto status =
        XML_Parse(parser_.get(), piece.data(), static_cast<int>(piece.size()), piece.empty() ? 1 : 0);
    guard_.rethrow();
    if (status != XML_STATUS_OK) {
      archive_.refuse_damaged("its XML is malformed");
    }
    if (bytes_since_tag_ > xml_token_bytes_max) {
      archive_.refuse_damaged("a cell or a tag is longer than 1 MiB");
    }
  }

private:
  template <class Action>
  static void guarded(void* self, const Action& action) {
    if (auto& part = *static_cast<part_parser*>(self); !part.guard_.run([&] { action(part); })) {
      XML_StopParser(part.parser_.get(), XML_FALSE);
    }
  }

  void open(const xml_tag& tag) {
    if (++depth_ > row_depth_max) {
      archive_.refuse_damaged("its XML is nested too deeply");
    }
    visit_.open(tag);
    text_.clear();
    bytes_since_tag_ = 0;
  }

  void close(std::string_view name) {
    --depth_;
    if (visit_.close) {
      visit_.close(name, text_);
    }
    text_.clear();
    bytes_since_tag_ = 0;
  }

  const xml_archive& archive_;
  const xml_visitor& visit_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  callback_guard guard_;
  std::string text_;
  std::size_t depth_ = 0;
  std::size_t bytes_since_tag_ = 0;
};

}  // namespace

std::string_view xml_tag::operator[](std::string_view attribute) const {
  for (const auto* pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute) {
      return pair[1];
    }
  }
  return {};
}

xml_archive::xml_archive(const data_file& file)
    : file_{file},
      zip_{unzOpen64(file.path.c_str()), unzClose},
      unpacked_max_{std::clamp<std::uint64_t>(unpacked_ratio_max * file_size(file.path),
                                              unpacked_bytes_always_allowed, unpacked_bytes_max)} {
  if (!zip_) {
    throw input_error{"{} is an Excel workbook or a zip archive that is cut short or damaged. Copy it again.",
                      file.name};
  }
}

bool xml_archive::has_part(const std::string& name) {
  constexpr int ignore_case = 2;
  return unzLocateFile(zip_.get(), name.c_str(), ignore_case) == UNZ_OK;
}

void xml_archive::read(const std::string& name, std::uint64_t bytes_max, const xml_visitor& visit) {
  // minizip gives no more bytes than the archive declares.
  unz_file_info64 declared{};
  if (!has_part(name) ||
      unzGetCurrentFileInfo64(zip_.get(), &declared, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK ||
      unzOpenCurrentFile(zip_.get()) != UNZ_OK) {
    refuse_damaged("a part of it is missing");
  }
  if (const auto limit = std::min(bytes_max, unpacked_max_); declared.uncompressed_size > limit) {
    refuse_size(limit);
  }
  part_parser parser{*this, visit};
  std::string piece(xml_piece_bytes, '\0');
  for (int size = 1; size > 0 && !(visit.has_enough && visit.has_enough());) {
    cancellation_point();
    size = unzReadCurrentFile(zip_.get(), piece.data(), xml_piece_bytes);
    if (size < 0 || (size == 0 && unzCloseCurrentFile(zip_.get()) != UNZ_OK)) {
      refuse_damaged("it does not unpack");
    }
    count_unpacked(xml_piece_bytes);
    parser.feed({piece.data(), static_cast<std::size_t>(size)});
  }
}

void xml_archive::count_unpacked(std::uint64_t bytes) {
  unpacked_ += bytes;
  if (unpacked_ > unpacked_max_) {
    refuse_size(unpacked_max_);
  }
}

void xml_archive::refuse_damaged(std::string_view reason) const {
  throw input_error{"{} is a damaged workbook: {}. Copy it again, or save it again as .xlsx or CSV UTF-8.",
                    file_.name, reason};
}

void xml_archive::refuse_size(std::uint64_t bytes_max) const {
  throw input_error{"{} unpacks to more than {} MiB. Save its sheet as CSV UTF-8.", file_.name,
                    bytes_max >> 20};
}

}  // namespace understudy::datasets
