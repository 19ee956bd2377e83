#include "datasets/spss_records.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <readstat.h>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/cancellation.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/callback_guard.hpp"
#include "datasets/typed_cells.hpp"

namespace understudy::datasets {
namespace {

/// SPSS counts from 14 October 1582.
constexpr double spss_seconds_before_1970 = 12'219'379'200;

std::string spss_text(const char* text) {
  return text == nullptr ? std::string{} : trimmed(valid_utf8(text));
}

std::string code_of(readstat_value_t value) {
  return readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING
             ? spss_text(readstat_string_value(value))
             : number_text(readstat_double_value(value));
}

/// Collects what ReadStat reports: the variables and their labels, and then each case value by value.
class case_reader {
public:
  case_reader(const data_file& file, field_picker& picker, const record_visitor& visit)
      : file_{file}, picker_{picker}, visit_{visit} {}

  void read() {
    const std::unique_ptr<readstat_parser_t, void (*)(readstat_parser_t*)> parser{readstat_parser_init(),
                                                                                  readstat_parser_free};
    readstat_set_variable_handler(
        parser.get(), [](int, readstat_variable_t* variable, const char* labels, void* self) {
          return guarded(self, [&](case_reader& reader) { reader.add_variable(variable, labels); });
        });
    readstat_set_value_label_handler(
        parser.get(), [](const char* labels, readstat_value_t value, const char* label, void* self) {
          return guarded(self, [&](case_reader& reader) {
            reader.label_sets_[spss_text(labels)][code_of(value)] = spss_text(label);
          });
        });
    readstat_set_value_handler(
        parser.get(), [](int, readstat_variable_t* variable, readstat_value_t value, void* self) {
          return guarded(self, [&](case_reader& reader) { reader.add_value(variable, value); });
        });
    const auto status = readstat_parse_sav(parser.get(), file_.path.c_str(), this);
    guard_.rethrow();
    if (status != READSTAT_OK || !values_.empty()) {
      throw input_error{
          "{} cannot be read as an SPSS file after {}: {}. Copy it again, or save it again in SPSS.",
          file_.name, counted(cases_, "case"),
          readstat_error_message(status == READSTAT_OK ? READSTAT_ERROR_ROW_WIDTH_MISMATCH : status)};
    }
  }

private:
  using label_set = std::map<std::string, std::string>;

  struct variable_format {
    const label_set* labels = nullptr;
    bool is_date = false;
    bool is_duration = false;
  };

  template <class Action>
  static int guarded(void* self, const Action& action) {
    auto& reader = *static_cast<case_reader*>(self);
    return reader.guard_.run([&] { action(reader); }) ? READSTAT_HANDLER_OK : READSTAT_HANDLER_ABORT;
  }

  void add_variable(const readstat_variable_t* variable, const char* labels) {
    static const RE2 date{"^([AEJS]?DATE|YMDHMS|QYR|MOYR|WKYR)"};
    static const RE2 duration{"^[DM]?TIME"};
    if (formats_.size() == row_columns_max) {
      throw input_error{"{} has more than {} variables. Remove those not needed.", file_.name,
                        row_columns_max};
    }
    columns_.names.push_back(spss_text(readstat_variable_get_name(variable)));
    columns_.labels.push_back(spss_text(readstat_variable_get_label(variable)));
    const auto format = spss_text(readstat_variable_get_format(variable));
    formats_.push_back({labels == nullptr ? nullptr : &label_sets_[spss_text(labels)],
                        RE2::PartialMatch(format, date), RE2::PartialMatch(format, duration)});
  }

  static std::string text_in(const variable_format& format, readstat_value_t value) {
    auto code = code_of(value);
    if (format.labels != nullptr) {
      if (const auto label = format.labels->find(code);
          label != format.labels->end() && !label->second.empty()) {
        return label->second;
      }
    }
    std::string time;
    if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_NUMERIC &&
        (format.is_date || format.is_duration)) {
      const auto seconds = readstat_double_value(value);
      time = format.is_date ? date_text(seconds - spss_seconds_before_1970) : duration_text(seconds);
    }
    return time.empty() ? code : time;
  }

  void add_value(readstat_variable_t* variable, readstat_value_t value) {
    if (values_.size() >= formats_.size() ||
        std::cmp_not_equal(readstat_variable_get_index(variable), values_.size())) {
      refuse(file_, cases_ + 1,
             "the values do not match the variables. Copy the file again, or save it again in SPSS.");
    }
    values_.push_back(
        readstat_value_is_missing(value, variable) != 0 ? "" : text_in(formats_[values_.size()], value));
    case_bytes_ += values_.back().size();
    if (case_bytes_ > row_bytes_max) {
      refuse(file_, cases_ + 1,
             fmt::format("the case is longer than {} MiB. Remove the variables not needed.",
                         row_bytes_max >> 20));
    }
    if (values_.size() == formats_.size()) {
      end_case();
    }
  }

  void end_case() {
    cancellation_point();
    if (++cases_ == 1) {
      picker_.expect(std::move(columns_), 1);
    }
    visit_({.line = cases_, .names = picker_.names(), .values = values_});
    values_.clear();
    case_bytes_ = 0;
  }

  const data_file& file_;
  field_picker& picker_;
  const record_visitor& visit_;
  callback_guard guard_;
  headings columns_;
  std::map<std::string, label_set> label_sets_;
  std::vector<variable_format> formats_;
  std::vector<std::string> values_;
  std::size_t case_bytes_ = 0;
  std::size_t cases_ = 0;
};

}  // namespace

void read_spss_records(const data_file& file, field_picker& picker, const record_visitor& visit) {
  case_reader{file, picker, visit}.read();
}

}  // namespace understudy::datasets
