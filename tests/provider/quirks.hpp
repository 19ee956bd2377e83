#pragma once

#include "tests/provider/provider.hpp"

namespace understudy::testing {

/// What a well-behaved model would reply.
using scripted_model = std::function<std::string(const question&)>;

/// Has the model misbehave as real ones do, by the luck of each request. It reasons between tags, or before a
/// closing tag alone. Unless it is being asked again, it may also be cut off, ignore the schema, or take the
/// first option. Whatever `is_declined` it refuses in words, every time.
scripted_provider::script quirky(scripted_model model,
                                 std::function<bool(const question&)> is_declined = nullptr);

}  // namespace understudy::testing
