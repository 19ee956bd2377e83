#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "datasets/table.hpp"

namespace understudy::datasets {

/// An opening tag. Here and for attributes, a name has no namespace prefix.
struct xml_tag {
  std::string_view name;
  const char* const* attributes = nullptr;

  /// The value of an attribute, or "".
  std::string_view operator[](std::string_view attribute) const;
};

struct xml_visitor {
  std::function<void(const xml_tag&)> open;
  /// Gets the element's name and the text since the last tag.
  std::function<void(std::string_view name, const std::string& text)> close;
  /// Reading may stop once this is true.
  std::function<bool()> has_enough;
};

/// A workbook as a zip archive of XML parts. One that is damaged, or unpacks to far more than its size, is an
/// `input_error`.
class xml_archive {
public:
  explicit xml_archive(const data_file& file);

  bool has_part(const std::string& name);
  /// Refuses a part of more than `bytes_max`.
  void read(const std::string& name, std::uint64_t bytes_max, const xml_visitor& visit);
  /// Counts bytes that were made from the parts towards the limit on unpacking.
  void count_unpacked(std::uint64_t bytes);
  [[noreturn]] void refuse_damaged(std::string_view reason) const;

private:
  [[noreturn]] void refuse_size(std::uint64_t bytes_max) const;

  const data_file& file_;
  std::unique_ptr<void, int (*)(void*)> zip_;
  std::uint64_t unpacked_max_;
  std::uint64_t unpacked_ = 0;
};

}  // namespace understudy::datasets
