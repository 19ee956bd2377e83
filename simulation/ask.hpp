#pragma once

#include "core/names.hpp"
#include "simulation/context.hpp"
#include "simulation/schema.hpp"
#include "simulation/thinking.hpp"

// Calls a model and validates its reply. An unusable reply is retried with a correction, and at last counts
// as missing. Studies use these functions, and do not call `context::chat` themselves.
namespace understudy::simulation {

/// How many times an unusable reply is retried. Each retry is a separate call.
inline constexpr int repairs_max = 2;

enum class reply_fault { refused, cut_off, unreadable };
inline constexpr enum_names<reply_fault, 3> reply_fault_names{{"refused", "cut_off", "unreadable"}};

/// The model replied, but never with an answer.
class unusable_reply : public unit_failure {
public:
  unusable_reply(reply_fault why, const std::string& message) : unit_failure{message}, fault{why} {}

  reply_fault fault;
};

/// What is wrong with a reply that has text, as a sentence for the model; or "".
using reply_check = std::function<std::string(const chat_reply&)>;

/// What a usable reply is like, besides having text.
struct reply_rules {
  reply_check validate;
  /// The reply simulates a person, so it may neither refuse nor speak of being an AI.
  bool is_persons_words = false;
  /// Retry a reply that is cut off, asking for a shorter one. If false, `validate` decides whether it is
  /// usable.
  bool asks_for_shorter = false;
  thinking_tag thinking = thinking_tag::reasoning;
};

/// A request with one user message. `binding` is the role of the model, or "" for the experiment's model.
chat_request message_to(std::string binding, std::string text, std::optional<double> temperature);

/// Makes one call and does not validate the reply. Its text is trimmed and has no reasoning, so it may be
/// empty.
task<chat_reply> ask_once(model_context& ctx, chat_request request, draw label);

/// Returns a reply that satisfies the rules. A faulty reply is sent back to the model with its mistake.
/// Throws `unusable_reply` if the provider refuses, if `max_tokens` runs out, or if every retry fails.
task<chat_reply> ask(model_context& ctx, chat_request request, draw label, reply_rules rules = {});

/// A reply that follows the schema. It is repaired, or throws, as with `ask`.
task<json> ask_for_json(model_context& ctx, chat_request request, draw label, const reply_schema& schema);

/// Asks the judge, at temperature 0, and returns the index of its label. Retries and throws as `ask` does. A
/// dry run gets the first label.
task<std::size_t> ask_for_label(model_context& ctx, std::string question, draw label,
                                std::vector<std::string> labels);

}  // namespace understudy::simulation
