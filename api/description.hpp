#pragma once

#include "core/json_fwd.hpp"

namespace understudy::api {

/// openapi.json.
json description();

}  // namespace understudy::api
