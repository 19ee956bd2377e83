#pragma once

#include "core/names.hpp"
#include "simulation/context.hpp"
#include "simulation/schema.hpp"
#include "simulation/thinking.hpp"

// The one place where a model's reply becomes an answer. What was asked for is taken; anything else is asked
// for again, and in the end counts as missing. Studies do not call `context::chat` themselves.
namespace understudy::simulation {

/// How many more times an unusable reply is asked for. Each is a call of its own.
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
  reply_check mistake_in;
  /// It stands for a person's words, so it may neither refuse nor speak of being an AI.
  bool is_persons_words = false;
  /// One that is cut off is asked for again, shorter. Otherwise `mistake_in` decides whether it will do.
  bool asks_for_shorter = false;
  thinking_tag thinking = thinking_tag::reasoning;
};

/// One message from the user to the model in that role, or with "" to the experiment's own.
chat_request message_to(std::string binding, std::string text, std::optional<double> temperature);

/// The reply, trimmed and without the model's reasoning, whatever is left of it.
task<chat_reply> ask_once(context& ctx, chat_request request, draw label);

/// A reply that keeps the rules. One with a mistake is shown to the model with it. Throws `unusable_reply` if
/// the provider refuses, if the cap is used up first, or if no repair helps.
task<chat_reply> ask(context& ctx, chat_request request, draw label, reply_rules rules = {});

/// A reply that follows the schema. It is repaired, or throws, as with `ask`.
task<json> ask_for_json(context& ctx, chat_request request, draw label, const reply_schema& schema);

/// The place of the label that the judge gives, at temperature 0. It is repaired, or throws, as with `ask`.
/// In an estimate it is the first.
task<std::size_t> ask_for_label(context& ctx, std::string question, draw label,
                                std::vector<std::string> labels);

}  // namespace understudy::simulation
