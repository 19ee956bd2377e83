#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/json.hpp"
#include "datasets/table.hpp"

// Reads a Qualtrics survey file. Qualtrics writes a number as text or as a number, and a table as an object
// or as a list, so the accessors accept either.

namespace understudy::panel::qsf {

/// Something that has no counterpart in a questionnaire. The message says what, as a clause.
class unsupported : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct document {
  std::string name;
  std::string language;
  json flow;
  /// Each by its id.
  std::map<std::string, json> blocks;
  std::map<std::string, json> questions;
  bool has_quotas = false;
  bool has_scoring = false;
};

/// Throws `input_error`.
document read_document(const datasets::data_file& file);

/// A text, number or boolean as text. Anything else is "".
std::string scalar(const json& value);
std::string scalar_at(const json& object, std::string_view name);
std::optional<double> number_at(const json& object, std::string_view name);
bool is_set(const json& object, std::string_view name);
/// Whether the member is a list or an object with something in it.
bool has_entries(const json& object, std::string_view name);

/// The members of an object, or the elements of a list by their indices. They point into `table`.
std::vector<std::pair<std::string, const json*>> entries_of(const json& table);
/// The same in the order of their numbers, since an object's own order means nothing.
std::vector<std::pair<std::string, const json*>> numbered_entries(const json& table);
/// One of those, or null.
const json& entry_at(const json& table, const std::string& key);

/// The text with each run of characters other than letters, digits, "." and "-" as one "_".
std::string identifier(std::string_view text);

}  // namespace understudy::panel::qsf
