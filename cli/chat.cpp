#include "api/chat.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/character_order.hpp"
#include "cli/daemon_process.hpp"
#include "cli/wording.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

/// How much of a conversation is shown when it is taken up again.
constexpr std::size_t messages_recalled_max = 6;

class chat_window {
public:
  chat_window(session& cli, const arguments& given) : cli_{cli}, order_(character_order(cli, given)) {
    order_["new"] = given.starts_anew;
    order_["conversation"] = given.conversation ? json(*given.conversation) : json();
    talk_ = open();
    // The daemon remembers it, and somebody may give another meanwhile.
    order_.erase("budget_usd");
  }

  void greet() {
    const auto& messages = talk_.messages;
    const bool goes_on = messages.size() > 1;
    cli_.out.say(fmt::format("{} conversation {} with {} ({}).{}{}", goes_on ? "Continuing" : "Starting",
                             talk_.conversation, talk_.name, talk_.model,
                             goes_on ? " --new starts another." : "",
                             is_interactive_ ? " Ctrl-D leaves." : ""));
    for (auto i = messages.size() - std::min(messages.size(), messages_recalled_max);
         (is_interactive_ || !goes_on) && i < messages.size(); ++i) {
      const auto who = messages[i].speaker == role::user ? "You" : talk_.name;
      cli_.out.stream(fmt::format("{}: {}\n", who, messages[i].text));
    }
  }

  exit_status converse() {
    auto outcome = exit_status::done;
    for (std::string line; outcome == exit_status::done && read(line);) {
      outcome = trim(line).empty() ? outcome : say(valid_utf8(trim(line)));
    }
    cli_.out.say(fmt::format("Spent {} on chats with {}.", spending_in_words(talk_), talk_.name));
    json transcript = talk_;
    transcript.erase("id");
    if (last_error_) {
      transcript["error"]["message"] = *last_error_;
    }
    cli_.out.result(transcript, "");
    return outcome;
  }

private:
  api::open_conversation open() {
    return cli_.daemon().post("/v1/conversations", order_, cli_.progress_lines());
  }

  void take_spending(const api::spending& spending) {
    talk_.spent_usd = spending.spent_usd;
    talk_.unconfirmed_usd = spending.unconfirmed_usd;
  }

  bool read(std::string& line) {
    cli_.out.stream(is_interactive_ ? "You: " : "");
    const bool has_line = !std::getline(std::cin, line).fail();
    cli_.out.stream(is_interactive_ && !has_line ? "\n" : "");
    return has_line && trim(line) != "/quit" && trim(line) != "/exit";
  }

  /// A person may try again after a fault. A script would go on as though it had been answered, so it stops.
  exit_status say(const std::string& text) try {
    const auto reply = send_reopening(text);
    talk_.messages.push_back({role::user, text});
    talk_.messages.push_back({role::assistant, reply.text});
    talk_.conversation = reply.conversation;
    take_spending(reply);
    order_.update({{"new", false}, {"conversation", reply.conversation}});
    if (reply.ending == "cut_off") {
      cli_.out.say("The reply was cut off at max_tokens.");
    }
    return exit_status::done;
  } catch (const no_answer& error) {
    const bool is_spent = error.reason == "budget";
    const auto* const remedy =
        is_spent && !contains(error.what(), "usd_per_day") ? " To go on, give a higher --budget." : "";
    const auto message = fmt::format("{}{}", error.what(), remedy);
    cli_.out.say(message);
    last_error_ = message;
    // An empty reply has been paid for.
    if (error.reason.empty()) {
      take_spending(open());
    }
    if (is_spent) {
      return exit_status::paused;
    }
    return is_interactive_ ? exit_status::done : exit_status::failed;
  }

  /// The daemon may have restarted, or closed the conversation, since the last message.
  api::message_reply send_reopening(const std::string& text) {
    try {
      ensure_daemon(cli_.client(), "");
      return send(text);
    } catch (const not_there&) {
      talk_ = open();
      last_error_.reset();
      return send(text);
    }
  }

  api::message_reply send(const std::string& text) {
    bool has_begun = false;
    const auto end_line = [&] { cli_.out.stream(has_begun ? "\n" : ""); };
    try {
      api::message_reply reply = cli_.client().post(
          fmt::format("/v1/conversations/{}/messages", talk_.id), {{"text", text}}, [&](const json& line) {
            cli_.out.stream((std::exchange(has_begun, true) ? "" : talk_.name + ": ") +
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
  json order_;
  api::open_conversation talk_;
  std::optional<std::string> last_error_;
  bool is_interactive_ = isatty(STDIN_FILENO) != 0;
};

}  // namespace

exit_status chat(session& cli, const arguments& given) {
  chat_window window{cli, given};
  window.greet();
  return window.converse();
}

}  // namespace understudy::cli
