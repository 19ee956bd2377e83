#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "models/encoders/matrix.hpp"
#include "models/encoders/network.hpp"

namespace understudy::encoders {

/// An LRU cache of the token vectors of texts, limited in bytes. Thread-safe.
class vector_cache {
public:
  explicit vector_cache(std::size_t bytes_max) : bytes_max_{bytes_max} {}

  std::shared_ptr<const matrix> find(const token_list& text);
  void add(const token_list& text, std::shared_ptr<const matrix> vectors);

private:
  struct entry {
    std::shared_ptr<const matrix> vectors;
    std::list<const token_list*>::iterator lru_position;
  };

  std::size_t bytes_max_;
  std::mutex mutex_;
  std::size_t bytes_ = 0;
  std::map<token_list, entry> entries_;
  /// The keys of `entries_`, the most recently used first.
  std::list<const token_list*> lru_order_;
};

}  // namespace understudy::encoders
