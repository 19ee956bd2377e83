#pragma once

#include <optional>
#include <string>

namespace understudy::testing {

/// Sets an environment variable, or unsets it for `std::nullopt`, and restores it on destruction.
class scoped_variable {
public:
  scoped_variable(std::string name, const std::optional<std::string>& value);
  scoped_variable(const scoped_variable&) = delete;
  scoped_variable& operator=(const scoped_variable&) = delete;
  ~scoped_variable();

private:
  std::string name_;
  std::optional<std::string> previous_;
};

}  // namespace understudy::testing
