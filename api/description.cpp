#include "api/description.hpp"

#include "api/resources.hpp"
#include "core/json.hpp"

namespace understudy::api {

json description() {
  return json::parse(resources().at("openapi.json"));
}

}  // namespace understudy::api
