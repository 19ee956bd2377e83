#pragma once

#include <string>
#include <vector>

#include "core/json.hpp"
#include "report/result_schema.hpp"

namespace understudy::report {

/// What one condition wrote for a person.
struct sampled_text {
  /// The condition's index and label.
  std::size_t condition = 0;
  std::string label;
  std::string score;
  std::string text;
};
UNDERSTUDY_JSON_MEMBERS(sampled_text, label, score, text)

struct sampled_person {
  std::string name;
  /// The person's real text, or "".
  std::string reference;
  std::vector<sampled_text> texts;
};
UNDERSTUDY_JSON_MEMBERS(sampled_person, name, reference, texts)

/// Keeps the texts of the first few people for the page, however large the run.
class sample_picker {
public:
  static constexpr std::size_t people_max = 3;
  static constexpr std::size_t texts_per_person_max = 10;
  static constexpr std::size_t text_bytes_max = 1500;

  /// `schema` must outlive it.
  explicit sample_picker(const result_schema& schema) : schema_{schema} {}

  /// Keeps a person's first row in each of the first conditions.
  void offer(const json& row);
  const std::vector<sampled_person>& people() const { return people_; }

private:
  const result_schema& schema_;
  std::vector<std::string> ids_;
  std::vector<sampled_person> people_;
};

}  // namespace understudy::report
