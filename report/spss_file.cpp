#include "report/spss_file.hpp"

#include <fmt/format.h>
#include <readstat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>

#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::report {
namespace {

constexpr std::size_t value_label_bytes_max = 120;
/// Leaves room for a prefix and a suffix within SPSS's 64.
constexpr std::size_t name_stem_bytes_max = 50;
/// A longer text is stored in several parts.
constexpr std::size_t text_part_bytes_max = 255;
/// The library cannot compress a case of 16 MB.
constexpr std::size_t case_text_bytes_max = std::size_t{8} << 20;

void check_spss(readstat_error_t status) {
  if (status != READSTAT_OK) {
    throw std::runtime_error{fmt::format("Cannot write an SPSS file: {}.", readstat_error_message(status))};
  }
}

void check_cases_file(bool is_done) {
  if (!is_done) {
    throw_errno("Cannot keep an SPSS file's cases in /tmp");
  }
}

/// Valid UTF-8 with no NUL, of at most `bytes_max`, which must be more than 3.
std::string fit_spss_text(std::string_view bytes, std::size_t bytes_max) {
  auto text = valid_utf8(bytes);
  std::ranges::replace(text, '\0', ' ');
  return text.size() <= bytes_max ? text : abbreviate(text, bytes_max - std::string_view{"…"}.size());
}

std::string fit_spss_label(std::string label, std::size_t bytes_max) {
  std::ranges::replace_if(label, [](unsigned char byte) { return byte < ' '; }, ' ');
  return fit_spss_text(label, bytes_max);
}

/// Nothing unless it is a plain decimal that a number would keep whole, which "007" and a long id are not.
std::optional<double> plain_number_in(std::string_view text) {
  const auto digits = text.substr(text.starts_with('-') ? 1 : 0);
  const auto whole_part = digits.substr(0, digits.find('.'));
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  const bool is_plain = error == std::errc{} && end == text.data() + text.size() && std::isfinite(number) &&
                        whole_part.size() <= 15 && (whole_part.size() < 2 || !whole_part.starts_with('0'));
  return is_plain ? std::optional{number} : std::nullopt;
}

/// ASCII letters and digits, joined by underscores and starting with a letter. The library derives a name of
/// 8 bytes from each, and would cut any other character in two.
std::string name_stem_of(std::string name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  std::ranges::replace_if(name, [&](char c) { return !is_letter(c) && (c < '0' || c > '9'); }, ' ');
  auto stem = join(split_trimmed(name, ' '), "_").substr(0, name_stem_bytes_max);
  if (stem.ends_with('_')) {
    stem.pop_back();
  }
  return !stem.empty() && is_letter(stem.front()) ? stem : "v" + stem;
}

/// The library names a long text's later parts by its first five characters and one more, and does not check
/// that those names are free. This claims them if they are.
bool claim_part_names(const std::string& name, std::size_t bytes, std::set<std::string>& taken) {
  constexpr std::string_view endings = "123456789abcdefghijklmnopqrstuvwxyz";
  std::vector<std::string> parts((bytes - 1) / 252);
  std::ranges::transform(endings.substr(0, parts.size()), parts.begin(),
                         [&](char ending) { return ascii_lower(name.substr(0, 5)) + ending; });
  if (std::ranges::any_of(parts, [&](const std::string& part) { return taken.contains(part); })) {
    return false;
  }
  taken.insert(parts.begin(), parts.end());
  return true;
}

/// In the temporary file, each value starts with one of these. `small` and `missing` are followed by a byte
/// or two, `number` by a double, and `text` by its size and bytes.
enum class value_tag : char { none, small, number, text, missing };

template <class Plain>
void append_plain(std::string& bytes, value_tag tag, Plain value) {
  bytes += static_cast<char>(tag);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Plain>
Plain take_plain(std::string_view& bytes) {
  Plain value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

void append_number(std::string& bytes, double number) {
  if (number >= 0 && number <= UINT8_MAX && number == std::floor(number)) {
    append_plain(bytes, value_tag::small, static_cast<std::uint8_t>(number));
  } else {
    append_plain(bytes, value_tag::number, number);
  }
}

/// Moves the first value of `bytes` to the writer's current case.
readstat_error_t insert_next_value(readstat_writer_t* writer, const readstat_variable_t* target,
                                   const spss_variable& variable, std::size_t width,
                                   std::string_view& bytes) {
  std::optional<double> number;
  std::string_view text;
  switch (take_plain<value_tag>(bytes)) {
    case value_tag::none:
      break;
    case value_tag::small:
      number = take_plain<std::uint8_t>(bytes);
      break;
    case value_tag::number:
      number = take_plain<double>(bytes);
      break;
    case value_tag::missing:
      number = variable.first_missing_code + take_plain<std::uint16_t>(bytes);
      break;
    case value_tag::text: {
      const auto size = take_plain<std::uint16_t>(bytes);
      text = bytes.substr(0, size);
      bytes.remove_prefix(size);
    }
  }
  if (variable.holds == spss_variable::kind::text) {
    return readstat_insert_string_value(
        writer, target, (text.size() <= width ? std::string{text} : fit_spss_text(text, width)).c_str());
  }
  number = text.empty() ? number : plain_number_in(text);
  return number ? readstat_insert_double_value(writer, target, *number)
                : readstat_insert_missing_value(writer, target);
}

void declare_codes(readstat_writer_t* writer, readstat_variable_t* target, const spss_variable& variable) {
  constexpr std::size_t listed_codes_max = 3;
  if (variable.value_labels.empty() && variable.missing_labels.empty()) {
    return;
  }
  auto* labels = readstat_add_label_set(writer, READSTAT_TYPE_DOUBLE, variable.name.c_str());
  readstat_variable_set_label_set(target, labels);
  for (const auto& [code, label] : variable.value_labels) {
    readstat_label_double_value(labels, code, fit_spss_label(label, value_label_bytes_max).c_str());
  }
  const bool is_range = variable.missing_labels.size() > listed_codes_max;
  auto code = variable.first_missing_code;
  for (const auto& label : variable.missing_labels) {
    readstat_label_double_value(labels, code, fit_spss_label(label, value_label_bytes_max).c_str());
    check_spss(is_range ? READSTAT_OK : readstat_variable_add_missing_double_value(target, code));
    ++code;
  }
  if (is_range) {
    check_spss(readstat_variable_add_missing_double_range(target, variable.first_missing_code, code - 1));
  }
}

/// The header has the local time, so this is the same there in every time zone.
std::time_t local_start_of_2000() {
  std::tm start{.tm_mday = 1, .tm_year = 100, .tm_isdst = -1};
  return std::mktime(&start);
}

}  // namespace

void spss_file::extent::add_number(double number) {
  lowest = std::min(lowest, number);
  highest = std::max(highest, number);
  has_fractions |= number != std::floor(number);
}

void spss_file::extent::add_text(std::string_view text) {
  bytes = std::max(bytes, text.size());
  if (const auto number = has_words ? std::nullopt : plain_number_in(text)) {
    add_number(*number);
  } else {
    has_words |= !text.empty();
  }
}

std::string spss_file::extent::number_format() const {
  const auto digits = fmt::formatted_size("{:.0f}", std::max(highest, -lowest));
  return fmt::format("F{}.{}", std::clamp<std::size_t>(digits + 4, 8, 40), has_fractions ? 2 : 0);
}

spss_file::spss_file(std::vector<spss_variable> variables)
    : variables_{std::move(variables)}, extents_(variables_.size()), cases_{std::tmpfile(), std::fclose} {
  ensure(variables_.size() <= variables_max, "an SPSS file's variables are within the limit");
  check_cases_file(cases_ != nullptr);
}

void spss_file::add_case(std::span<const spss_value> values) {
  ensure(values.size() == variables_.size(), "a case has a value for each variable");
  std::string bytes;
  for (auto needs = extents_.begin(); const auto& value : values) {
    if (const auto* number = std::get_if<double>(&value); number != nullptr && std::isfinite(*number)) {
      needs->add_number(*number);
      append_number(bytes, *number);
    } else if (const auto* whole_text = std::get_if<std::string>(&value)) {
      const auto text = fit_spss_text(*whole_text, text_bytes_max);
      needs->add_text(text);
      append_plain(bytes, value_tag::text, static_cast<std::uint16_t>(text.size()));
      bytes += text;
    } else if (const auto* missing = std::get_if<user_missing>(&value)) {
      append_plain(bytes, value_tag::missing, static_cast<std::uint16_t>(missing->index));
    } else {
      bytes += static_cast<char>(value_tag::none);
    }
    ++needs;
  }
  const auto size = static_cast<std::uint32_t>(bytes.size());
  check_cases_file(std::fwrite(&size, sizeof size, 1, cases_.get()) == 1 &&
                   std::fwrite(bytes.data(), 1, size, cases_.get()) == size);
  ++case_count_;
}

void spss_file::settle_kinds() {
  for (auto needs = extents_.begin(); auto& variable : variables_) {
    if (variable.holds == spss_variable::kind::number_or_text) {
      variable.holds = needs->has_words ? spss_variable::kind::text : spss_variable::kind::number;
      variable.measured = needs->has_words ? spss_variable::level::nominal : spss_variable::level::scale;
    }
    for (const auto& [code, label] : variable.value_labels) {
      needs->add_number(code);
    }
    while (variable.first_missing_code + static_cast<double>(variable.missing_labels.size()) >
           needs->lowest) {
      variable.first_missing_code = 10 * variable.first_missing_code - 9;
    }
    needs->add_number(variable.first_missing_code);
    ++needs;
  }
}

void spss_file::settle_widths() {
  const auto case_bytes = [&](std::size_t width_max) {
    std::size_t sum = 0;
    std::ranges::for_each(extents_, [&](const extent& needs) { sum += std::min(needs.bytes, width_max); });
    return sum;
  };
  auto width_max = text_bytes_max;
  while (case_bytes(width_max) > case_text_bytes_max) {
    width_max /= 2;
  }
  std::ranges::for_each(extents_, [&](extent& needs) { needs.bytes = std::min(needs.bytes, width_max); });
}

void spss_file::settle_names() {
  // SPSS's reserved words. It ignores case in names.
  std::set<std::string> taken{"all", "and", "by",  "eq", "ge", "gt",  "le",
                              "lt",  "ne",  "not", "or", "to", "with"};
  const auto claim = [&](const std::string& stem) {
    auto name = stem;
    for (int number = 2; !taken.insert(ascii_lower(name)).second; ++number) {
      name = fmt::format("{}_{}", stem, number);
    }
    return name;
  };
  std::ranges::for_each(variables_, [&](spss_variable& each) { each.name = claim(name_stem_of(each.name)); });
  for (std::size_t index = 0, prefixes = 0; index < variables_.size(); ++index) {
    const auto bytes = extents_[index].bytes;
    auto& name = variables_[index].name;
    const auto stem = name_stem_of(name);
    // The prefixes differ only in the first five characters, so after that many there is none left to try.
    while (bytes > text_part_bytes_max && !claim_part_names(name, bytes, taken) && prefixes < 9'999) {
      name = claim(fmt::format("t{}_{}", ++prefixes, stem));
    }
  }
}

std::vector<spss_variable> spss_file::save(export_file file) {
  settle_kinds();
  settle_widths();
  settle_names();
  const std::unique_ptr<readstat_writer_t, void (*)(readstat_writer_t*)> owner{readstat_writer_init(),
                                                                               readstat_writer_free};
  auto* const writer = owner.get();
  for (auto needs = extents_.begin(); const auto& variable : variables_) {
    constexpr std::array measures{READSTAT_MEASURE_NOMINAL, READSTAT_MEASURE_ORDINAL, READSTAT_MEASURE_SCALE};
    const bool is_text = variable.holds == spss_variable::kind::text;
    auto* target = readstat_add_variable(writer, variable.name.c_str(),
                                         is_text ? READSTAT_TYPE_STRING : READSTAT_TYPE_DOUBLE,
                                         is_text ? needs->bytes : sizeof(double));
    readstat_variable_set_label(target,
                                fit_spss_label(variable.label, spss_variable::label_bytes_max).c_str());
    readstat_variable_set_measure(target, measures.at(static_cast<std::size_t>(variable.measured)));
    readstat_variable_set_display_width(target,
                                        static_cast<int>(std::clamp<std::size_t>(needs->bytes, 10, 40)));
    readstat_variable_set_format(
        target, (is_text ? fmt::format("A{}", needs->bytes) : needs->number_format()).c_str());
    if (!is_text) {
      declare_codes(writer, target, variable);
    }
    check_spss(variable.is_weight ? readstat_writer_set_fweight_variable(writer, target) : READSTAT_OK);
    ++needs;
  }

  // The library writes to a string, since `file` may throw and no exception may pass through it.
  std::string written;
  readstat_set_data_writer(writer, [](const void* data, std::size_t size, void* into) noexcept {
    static_cast<std::string*>(into)->append(static_cast<const char*>(data), size);
    return static_cast<ssize_t>(size);
  });
  readstat_writer_set_file_timestamp(writer, local_start_of_2000());
  readstat_writer_set_compression(writer, READSTAT_COMPRESS_ROWS);
  check_spss(readstat_begin_writing_sav(writer, &written, case_count_));
  check_cases_file(std::fflush(cases_.get()) == 0 && std::fseek(cases_.get(), 0, SEEK_SET) == 0);
  std::string bytes;
  for (long count = 0; count < case_count_; ++count) {
    std::uint32_t size = 0;
    check_cases_file(std::fread(&size, sizeof size, 1, cases_.get()) == 1);
    bytes.resize(size);
    check_cases_file(std::fread(bytes.data(), 1, size, cases_.get()) == size);
    check_spss(readstat_begin_row(writer));
    std::string_view rest = bytes;
    for (std::size_t index = 0; index < variables_.size(); ++index) {
      check_spss(insert_next_value(writer, readstat_get_variable(writer, static_cast<int>(index)),
                                   variables_[index], extents_[index].bytes, rest));
    }
    check_spss(readstat_end_row(writer));
    file.write(written);
    written.clear();
  }
  check_spss(readstat_end_writing(writer));
  file.write(written);
  file.flush();
  return std::move(variables_);
}

}  // namespace understudy::report
