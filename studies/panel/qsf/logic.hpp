#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "studies/panel/qsf/draft.hpp"

namespace understudy::panel::qsf {

/// The value of an embedded data field for some respondents.
struct field_value {
  audience holders;
  /// Absent if only Qualtrics would know it.
  std::optional<std::string> text;
};

/// Reads Qualtrics' conditions and piped text, which refer to the questions drafted so far and to embedded
/// data. Whatever has no counterpart throws `unsupported`.
class logic_reader {
public:
  explicit logic_reader(draft& drafted) : draft_{drafted} {}

  /// As in `origin`. A reference to a question of this loop means that of the same turn.
  std::string loop;

  /// Those for whom display or branch logic holds.
  audience holds(const json& logic, losses& lost);
  /// The same for one condition on a question, such as "q://QID1/SelectableChoice/2" and "Selected".
  audience holds(const std::string& locator, const std::string& comparison, const std::string& operand);

  void set_field(const std::string& name, const field_value& value);
  /// Between them they cover everybody.
  std::vector<field_value> values_of(const std::string& name) const;

  /// The tag for the inside of a piped text code, or "".
  std::string tag_of(const std::string& code, const audience& readers, losses& lost);

private:
  audience condition_holds(const json& condition);
  audience field_passes(const json& condition) const;
  std::vector<drafted_question*> drafted_from(const std::string& question);

  draft& draft_;
  std::map<std::string, std::vector<field_value>> fields_;
};

}  // namespace understudy::panel::qsf
