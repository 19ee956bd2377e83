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

using text_saver = std::function<void(const std::string& digest, const std::string& text)>;

/// The messages as they are stored. Each long text is passed to `save`, and replaced by its digest.
json stored_messages(std::span<const message> messages, const text_saver& save);
/// Replaces each digest with the text that `text_for` returns.
void restore_texts(json& request, const std::function<std::string(const std::string& digest)>& text_for);
std::vector<std::string> digests_in(const json& request);

/// The keys of texts that were written recently, and need not be written again. Safe to use from any thread.
class recent_texts {
public:
  /// At this size the set is cleared, and texts that are still in use are written once more.
  static constexpr std::size_t remembered_max = 16'384;

  /// False if the key was already present.
  bool add(const std::string& key);
  bool has(const std::string& key) const;
  void clear();

  /// While this object exists, the set holds exactly the keys added since its construction, with no size
  /// limit.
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
