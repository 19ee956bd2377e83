#include "store/shared_texts.hpp"

#include <array>

#include "core/hash.hpp"
#include "core/json_writer.hpp"

namespace understudy::store {
namespace {

/// A shorter text that nobody repeats would grow by over a quarter, through its key and its digest.
constexpr std::size_t shared_bytes_min = 512;
constexpr std::size_t digest_digits = 32;

/// Good until the next call. Comparing a text with one seen lately is several times quicker than hashing it.
const std::string& digest_of(const std::string& text) {
  thread_local std::array<std::pair<std::string, std::string>, 16> lately;
  auto& [seen, digest] = lately[text.size() % lately.size()];
  if (seen != text) {
    digest = sha256{}.add(text).finish().substr(0, digest_digits);
    seen = text;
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

void write_messages(json_writer& request, std::span<const message> messages, const text_keeper& keep) {
  if (messages.empty()) {
    return;
  }
  request.name("messages").open_array();
  for (const auto& [speaker, text] : messages) {
    request.open_object().member("role", name_of(speaker)).name("content");
    if (text.size() >= shared_bytes_min) {
      const auto& digest = digest_of(text);
      keep(digest, text);
      request.open_object().member("digest", digest).close();
    } else {
      request.value(text);
    }
    request.close();
  }
  request.close();
}

void put_texts_back(json& request, const std::function<std::string(const std::string&)>& text_for) {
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
