#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>

#include "tests/provider/replies.hpp"

namespace understudy::testing {

/// The scripted outcome of one call in a batch. By default it is answered.
struct batch_call_outcome {
  bool expires = false;
  /// If not 0, the call fails with this HTTP status, error type and message.
  int status = 0;
  std::string type;
  std::string message;
};

/// A mock of OpenAI's files and batches, and of Anthropic's message batches. A batch ends when it is first
/// polled, unless `held` is set. Safe to use from any thread.
class scripted_batches {
public:
  struct rules {
    bool held = false;
    /// OpenAI fails a batch that would bring the queue above this.
    std::int64_t queued_tokens_max = INT64_MAX;
    /// Decides each call's outcome, from the call and the index of its batch.
    std::function<batch_call_outcome(const chat_request&, std::size_t batch)> outcome_of;
  };

  /// `answer` replies to, and charges for, each call that neither expires nor gets an error.
  explicit scripted_batches(
      std::function<http_response(const chat_request&)> answer,
      std::function<std::chrono::system_clock::time_point()> now = std::chrono::system_clock::now)
      : answer_{std::move(answer)}, now_{std::move(now)} {}

  void set_rules(rules next);
  /// `path` is what follows /v1. Returns nothing if that is not a path of the batch APIs.
  std::optional<http_response> handle(vendor style, const http_request& request, std::string_view path);

  /// Adds another user's batch, which is not billed.
  void add_foreign_batch(vendor style, std::size_t size);
  /// The calls of each batch that has been submitted.
  std::vector<std::vector<chat_request>> submitted() const;
  std::size_t calls_submitted() const;
  std::size_t cancelled() const;

private:
  struct batch {
    std::string id;
    vendor style = vendor::openai;
    json creation;
    std::vector<std::pair<std::string, chat_request>> calls;
    std::int64_t created = 0;
    std::string status = "in_progress";
    std::int64_t answered = 0;
    bool is_foreign = false;
  };

  batch& create(vendor style, json creation, const json& items);
  void end(batch& entry, std::size_t number, bool cancelled);
  json describe(const batch& entry) const;
  json list(vendor style, std::string_view target) const;
  json store_file(std::string_view form);

  mutable std::mutex mutex_;
  std::function<http_response(const chat_request&)> answer_;
  std::function<std::chrono::system_clock::time_point()> now_;
  rules rules_;
  std::map<std::string, std::string, std::less<>> files_;
  std::vector<batch> batches_;
};

}  // namespace understudy::testing
