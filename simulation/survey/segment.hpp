#pragma once

#include <map>
#include <string>
#include <vector>

namespace understudy::survey {

/// The groups that one column divides people into. Values that differ only in case or spacing are one group,
/// and many numbers fall into quartiles.
class segment {
public:
  static constexpr std::size_t groups_max = 50;
  static constexpr std::string_view blank = "(blank)";

  explicit segment(std::string column) : column_{std::move(column)} {}

  const std::string& column() const { return column_; }

  /// False once there are too many different texts.
  bool observe(std::string_view value);
  /// Call it after the last `observe`. Returns the groups' labels in display order.
  std::vector<std::string> finalise();
  /// `value` must have been observed.
  const std::string& label_of(std::string_view value) const;

private:
  struct group {
    std::string label;
    std::size_t people = 0;
  };

  std::string column_;
  /// By folded text.
  std::map<std::string, group> texts_;
  /// By the highest number in each, and then by the length of any fraction, since 1.1 and 1.10 may be
  /// different codes.
  std::map<std::pair<double, std::size_t>, group> numbers_;
};

}  // namespace understudy::survey
