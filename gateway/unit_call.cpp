#include "gateway/unit_call.hpp"

#include <span>

namespace understudy::gateway {

std::shared_ptr<const request> request_for(const call_group& calls) {
  if (calls.size() == 1) {
    return {calls.front(), &calls.front()->request};
  }
  auto merged = std::make_shared<request>(calls.front()->request);
  for (const auto& other : std::span{calls}.subspan(1)) {
    merged->texts_to_embed.push_back(other->request.texts_to_embed.front());
  }
  return merged;
}

}  // namespace understudy::gateway
