#pragma once

#include "daemon/chat/recall.hpp"
#include "daemon/chat/speaker.hpp"

namespace understudy::daemon {

/// Finds facts about the user in old messages. The character's model proposes them, and those that the
/// messages bear out are kept. Wherever the model fails, the user's own sentences are kept instead.
class fact_learner {
public:
  /// After this many batches, or a call that fails, it asks the model no more. Somebody is waiting.
  static constexpr int asked_batches_max = 16;

  explicit fact_learner(const speaker& character) : speaker_{character} {}

  /// Where the batch that starts at `from` ends. It is beyond `from`, and splits no turn.
  static std::size_t batch_end(std::span<const message> messages, std::size_t from);

  /// The facts in the batch, each with the place in it of its message. The batch may start with the
  /// character's message that the user's first one answers.
  std::vector<fact> facts_in(std::span<const message> batch);

private:
  std::optional<std::vector<fact>> proposed_facts(std::span<const message> batch);

  const speaker& speaker_;
  int batches_left_ = asked_batches_max;
};

}  // namespace understudy::daemon
