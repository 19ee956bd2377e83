#include "store/shared_texts.hpp"

#include <array>

#include "core/hash.hpp"
#include "core/json.hpp"

namespace understudy::store {
namespace {

/// A shorter text that is never repeated would grow by over a quarter, through its key and its digest.
constexpr std::size_t shared_bytes_min = 512;
constexpr std::size_t digest_digits = 32;

/// Valid until the next call. Comparing a text with a cached one is several times quicker than hashing it.
const std::string& digest_of(const std::string& text) {
  thread_local std::array<std::pair<std::string, std::string>, 16> cache;
  auto& [cached_text, digest] = cache[text.size() % cache.size()];
  if (cached_text != text) {
    digest = sha256{}.add(text).finish().substr(0, digest_digits);
    cached_text = text;
  }
  return digest;
}

void for_each_content(auto& request, const auto& visit) {
  if (const auto messages = request.find("messages"); messages != request.end()) {
    for (auto& turn : *messages) {
      visit(turn.at("content"));
    }
  }
}

}  // namespace

json stored_messages(std::span<const message> messages, const text_saver& save) {
  json::array_t stored;
  stored.reserve(messages.size());
  for (const auto& [speaker, text, pictures] : messages) {
    auto& entry = stored.emplace_back();
    entry["role"] = name_of(speaker);
    if (text.size() >= shared_bytes_min) {
      const auto& digest = digest_of(text);
      save(digest, text);
      entry["content"]["digest"] = digest;
    } else {
      entry["content"] = text;
    }
    if (!pictures.empty()) {
      entry["pictures"] = pictures;
    }
  }
  return stored;
}

void restore_texts(json& request, const std::function<std::string(const std::string&)>& text_for) {
  for_each_content(request, [&](json& content) {
    if (content.is_object()) {
      content = text_for(content.at("digest"));
    }
  });
}

std::vector<std::string> digests_in(const json& request) {
  std::vector<std::string> digests;
  for_each_content(request, [&](const json& content) {
    if (content.is_object()) {
      digests.push_back(content.at("digest"));
    }
  });
  return digests;
}

bool recent_texts::add(const std::string& key) {
  const std::scoped_lock lock{mutex_};
  if (keys_.size() >= remembered_max && !is_watched_) {
    keys_.clear();
  }
  return keys_.insert(key).second;
}

bool recent_texts::has(const std::string& key) const {
  const std::scoped_lock lock{mutex_};
  return keys_.contains(key);
}

void recent_texts::clear() {
  const std::scoped_lock lock{mutex_};
  keys_.clear();
}

recent_texts::watch::watch(recent_texts& texts) : texts_{texts} {
  const std::scoped_lock lock{texts_.mutex_};
  texts_.keys_.clear();
  texts_.is_watched_ = true;
}

recent_texts::watch::~watch() {
  const std::scoped_lock lock{texts_.mutex_};
  texts_.is_watched_ = false;
}

}  // namespace understudy::store
