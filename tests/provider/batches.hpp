#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "tests/provider/replies.hpp"

namespace understudy::testing {

/// What becomes of one call in a batch. By default it is answered.
struct batch_fate {
  bool expires = false;
  /// If not 0, it gets this error.
  int status = 0;
  std::string type;
  std::string message;
};

/// OpenAI's files and batches, and Anthropic's message batches. A batch ends when it is first asked after,
/// unless batches are being held. Safe to use from any thread.
class scripted_batches {
public:
  struct rules {
    bool held = false;
    /// OpenAI fails a batch that would bring the queue above this.
    std::int64_t queued_tokens_max = INT64_MAX;
    /// Is given the call, and how many batches came before its own.
    std::function<batch_fate(const question&, std::size_t batch)> fate_of;
  };

  /// `answer` charges for each call that meets no other fate.
  explicit scripted_batches(std::function<http_response(const question&)> answer)
      : answer_{std::move(answer)} {}

  void follow(rules next);
  /// `path` is what follows /v1. Nothing if it is no route of these.
  std::optional<http_response> handle(vendor style, const http_request& request, std::string_view path);

  /// Adds a batch of somebody else's, which is not billed here.
  void add_strangers(vendor style, std::size_t size);
  /// The calls of each batch that has been submitted.
  std::vector<std::vector<question>> submitted() const;
  std::size_t cancelled() const;

private:
  struct batch {
    std::string id;
    vendor style = vendor::openai;
    json order;
    std::vector<std::pair<std::string, question>> calls;
    std::int64_t created = 0;
    std::string status = "in_progress";
    std::int64_t answered = 0;
    bool is_strangers = false;
  };

  batch& create(vendor style, json order, const json& items);
  void end(batch& ending, std::size_t number, bool cancelled);
  json describe(const batch& shown) const;
  json list(vendor style, std::string_view target) const;
  json store_file(std::string_view form);

  mutable std::mutex mutex_;
  std::function<http_response(const question&)> answer_;
  rules rules_;
  std::map<std::string, std::string, std::less<>> files_;
  std::vector<batch> batches_;
};

}  // namespace understudy::testing
