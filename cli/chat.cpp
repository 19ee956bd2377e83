#include "api/chat.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/character_request.hpp"
#include "cli/daemon_process.hpp"
#include "cli/describe.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

/// How many earlier messages are shown when a conversation is continued.
constexpr std::size_t history_shown_max = 6;

class chat_window {
public:
  chat_window(session& cli, const arguments& args) : cli_{cli}, request_(character_request(cli, args)) {
    request_["new"] = args.new_conversation;
    request_["conversation"] = args.conversation ? json(*args.conversation) : json();
    conversation_ = open();
    // The daemon stores the budget. Resending it could undo a change by another client.
    request_.erase("budget_usd");
  }

  void greet() {
    const auto& messages = conversation_.messages;
    const bool is_continued = messages.size() > 1;
    cli_.out.say(fmt::format("{} conversation {} with {} ({}).{}{}", is_continued ? "Continuing" : "Starting",
                             conversation_.conversation, conversation_.name, conversation_.model,
                             is_continued ? " --new starts another." : "",
                             is_interactive_ ? " Ctrl-D leaves." : ""));
    for (auto i = messages.size() - std::min(messages.size(), history_shown_max);
         (is_interactive_ || !is_continued) && i < messages.size(); ++i) {
      const auto who = messages[i].speaker == role::user ? "You" : conversation_.name;
      cli_.out.stream(fmt::format("{}: {}\n", who, messages[i].text));
    }
  }

  exit_status converse() {
    auto outcome = exit_status::done;
    for (std::string line; outcome == exit_status::done && read(line);) {
      outcome = trim(line).empty() ? outcome : say(valid_utf8(trim(line)));
    }
    cli_.out.say(
        fmt::format("Spent {} on chats with {}.", describe_spending(conversation_), conversation_.name));
    json transcript = conversation_;
    transcript.erase("id");
    if (last_error_) {
      transcript["error"]["message"] = *last_error_;
    }
    cli_.out.result(transcript, "");
    return outcome;
  }

private:
  api::open_conversation open() {
    return cli_.daemon().post("/v1/conversations", request_, cli_.progress_lines());
  }

  void take_spending(const api::spending& spending) {
    conversation_.spent_usd = spending.spent_usd;
    conversation_.unconfirmed_usd = spending.unconfirmed_usd;
  }

  bool read(std::string& line) {
    cli_.out.stream(is_interactive_ ? "You: " : "");
    const bool has_line = !std::getline(std::cin, line).fail();
    cli_.out.stream(is_interactive_ && !has_line ? "\n" : "");
    return has_line && trim(line) != "/quit" && trim(line) != "/exit";
  }

  /// After a failure a person may try again, but a script would carry on as if answered, so it is stopped.
  exit_status say(const std::string& text) try {
    const auto reply = send_reopening(text);
    conversation_.messages.push_back({role::user, text});
    conversation_.messages.push_back({role::assistant, reply.text});
    conversation_.conversation = reply.conversation;
    take_spending(reply);
    request_.update({{"new", false}, {"conversation", reply.conversation}});
    if (reply.ending == "cut_off") {
      cli_.out.say("The reply was cut off at max_tokens.");
    }
    return exit_status::done;
  } catch (const no_answer& error) {
    const bool is_over_budget = error.reason == "budget";
    const auto* const remedy =
        is_over_budget && !contains(error.what(), "usd_per_day") ? " To go on, give a higher --budget." : "";
    const auto message = fmt::format("{}{}", error.what(), remedy);
    cli_.out.say(message);
    last_error_ = message;
    // An empty reply has been paid for.
    if (error.reason.empty()) {
      take_spending(open());
    }
    if (is_over_budget) {
      return exit_status::paused;
    }
    return is_interactive_ ? exit_status::done : exit_status::failed;
  }

  /// The daemon may have restarted, or closed the conversation, since the last message.
  api::message_reply send_reopening(const std::string& text) {
    try {
      ensure_daemon(cli_.client(), "");
      return send(text);
    } catch (const not_found&) {
      conversation_ = open();
      last_error_.reset();
      return send(text);
    }
  }

  api::message_reply send(const std::string& text) {
    bool has_begun = false;
    const auto end_line = [&] { cli_.out.stream(has_begun ? "\n" : ""); };
    try {
      api::message_reply reply = cli_.client().post(
          fmt::format("/v1/conversations/{}/messages", conversation_.id), {{"text", text}},
          [&](const json& line) {
            cli_.out.stream((std::exchange(has_begun, true) ? "" : conversation_.name + ": ") +
                            text_at(line, "text"));
          });
      end_line();
      return reply;
    } catch (...) {
      end_line();
      throw;
    }
  }

  session& cli_;
  json request_;
  api::open_conversation conversation_;
  std::optional<std::string> last_error_;
  bool is_interactive_ = isatty(STDIN_FILENO) != 0;
};

}  // namespace

exit_status chat(session& cli, const arguments& args) {
  chat_window window{cli, args};
  window.greet();
  return window.converse();
}

}  // namespace understudy::cli
