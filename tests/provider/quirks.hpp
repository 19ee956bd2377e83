#pragma once

#include "tests/provider/provider.hpp"

namespace understudy::testing {

/// What a well-behaved model would reply.
using scripted_model = std::function<std::string(const chat_request&)>;

/// Makes the model misbehave as real ones do, depending on a hash of each request. It may prefix its
/// reasoning, with or without an opening tag. On a first attempt it may also be cut off, ignore the schema,
/// or pick the first option. It always refuses, in prose, the requests that `is_declined` selects.
scripted_provider::script quirky(scripted_model model,
                                 std::function<bool(const chat_request&)> is_declined = nullptr);

}  // namespace understudy::testing
