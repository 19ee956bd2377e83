#pragma once

#include "tests/provider/provider.hpp"

namespace understudy::testing {

/// What a well-behaved model would reply.
using scripted_model = std::function<std::string(const question&)>;

/// Makes the model misbehave as real ones do, by a hash of each request. It may reason between tags, or
/// before a closing tag alone. On a first try it may also be cut off, ignore the schema, or pick the first
/// option. It always refuses, in prose, the requests that `is_declined` selects.
scripted_provider::script quirky(scripted_model model,
                                 std::function<bool(const question&)> is_declined = nullptr);

}  // namespace understudy::testing
