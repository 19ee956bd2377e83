#include "tests/support/environment.hpp"

#include <cstdlib>

#include "core/files.hpp"

namespace understudy::testing {
namespace {

void assign_variable(const std::string& name, const std::optional<std::string>& value) {
  value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

}  // namespace

scoped_variable::scoped_variable(std::string name, const std::optional<std::string>& value)
    : name_{std::move(name)}, previous_{environment_value(name_)} {
  assign_variable(name_, value);
}

scoped_variable::~scoped_variable() {
  assign_variable(name_, previous_);
}

}  // namespace understudy::testing
