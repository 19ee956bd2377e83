#include "models/encoders/vector_cache.hpp"

namespace understudy::encoders {

std::shared_ptr<const matrix> vector_cache::find(const token_list& text) {
  const std::scoped_lock lock{mutex_};
  const auto hit = entries_.find(text);
  if (hit == entries_.end()) {
    return nullptr;
  }
  lru_order_.splice(lru_order_.begin(), lru_order_, hit->second.lru_position);
  return hit->second.vectors;
}

void vector_cache::add(const token_list& text, std::shared_ptr<const matrix> vectors) {
  const std::scoped_lock lock{mutex_};
  const auto [position, is_new] = entries_.try_emplace(text);
  if (!is_new) {
    return;
  }
  bytes_ += vectors->bytes();
  position->second = {std::move(vectors), lru_order_.insert(lru_order_.begin(), &position->first)};
  while (bytes_ > bytes_max_) {
    const auto oldest = entries_.find(*lru_order_.back());
    bytes_ -= oldest->second.vectors->bytes();
    entries_.erase(oldest);
    lru_order_.pop_back();
  }
}

}  // namespace understudy::encoders
