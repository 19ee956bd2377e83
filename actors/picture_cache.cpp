#include "actors/picture_cache.hpp"

#include "core/picture.hpp"

namespace understudy::actors {

void picture_cache::load(chat_request& request, simulation::context& ctx) {
  for (auto& turn : request.messages) {
    for (auto& shown : turn.pictures) {
      const std::scoped_lock lock{mutex_};
      auto& base64 = by_digest_[shown.digest];
      if (!base64) {
        base64 = std::make_shared<const std::string>(
            ctx.input(input_name_of(shown)).at("base64").get<std::string>());
      }
      shown.base64 = base64;
    }
  }
}

}  // namespace understudy::actors
