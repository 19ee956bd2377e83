#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "core/chat.hpp"

// A panel shows one concept to everybody, and a conversation repeats all its earlier turns. So a request's
// long messages are stored apart from it, each once. Private to store/.
namespace understudy::store {

using text_keeper = std::function<void(const std::string& digest, const std::string& text)>;

/// Adds the member "messages", if there are any. A long one's text goes to `keep`, and its digest in its
/// place.
void write_messages(json_writer& request, std::span<const message> messages, const text_keeper& keep);
/// Puts what `text_for` gives in the place of each digest.
void put_texts_back(json& request, const std::function<std::string(const std::string& digest)>& text_for);
std::vector<std::string> digests_in(const json& request);

/// The keys of texts that were written lately, and need not be written again. Safe to use from any thread.
class recent_texts {
public:
  /// Beyond so many it starts afresh, and texts that are still in use are written once more.
  static constexpr std::size_t remembered_max = 16'384;

  /// False if it was there already.
  bool add(const std::string& key);
  bool has(const std::string& key) const;
  void clear();

  /// While it lives, the texts are exactly those that have been added since it was made, however many.
  class watch {
  public:
    explicit watch(recent_texts& texts);
    watch(const watch&) = delete;
    watch& operator=(const watch&) = delete;
    ~watch();

  private:
    recent_texts& texts_;
  };

private:
  mutable std::mutex mutex_;
  std::unordered_set<std::string> keys_;
  bool is_watched_ = false;
};

}  // namespace understudy::store
