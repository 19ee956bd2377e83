#include "api/chat.hpp"

#include <unistd.h>

#include <charconv>
#include <iostream>
#include <set>

#include "cli/character_request.hpp"
#include "cli/daemon_process.hpp"
#include "cli/describe.hpp"
#include "core/case_folding.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

/// How many earlier messages are shown when a conversation is continued.
constexpr std::size_t history_shown_max = 6;

constexpr std::string_view chat_commands = R"(/retry           another reply in place of the last
/undo            take back your last message, and what was learnt from it
/memory          list what the character remembers of you
/forget 2 5      erase those facts of the list
/forget WORDS    erase the facts that have those words
/forget all      erase them all
/quit            leave
//TEXT           send a message that starts with a slash
)";

/// Whether `text` has the phrase as whole words, in any case.
bool has_phrase(std::string_view text, std::string_view phrase) {
  const auto padded = ' ' + fold_case(text) + ' ';
  const auto lower = fold_case(phrase);
  const auto is_joined = [&](std::size_t right) {
    return std::isalnum(static_cast<unsigned char>(padded[right - 1])) != 0 &&
           std::isalnum(static_cast<unsigned char>(padded[right])) != 0;
  };
  for (auto place = padded.find(lower); place != std::string::npos; place = padded.find(lower, place + 1)) {
    if (!is_joined(place) && !is_joined(place + lower.size())) {
      return true;
    }
  }
  return false;
}

/// The facts of the list that `numbers` names.
std::set<std::string> numbered_facts(const std::vector<std::string>& list, std::string numbers) {
  std::ranges::replace(numbers, ',', ' ');
  std::set<std::string> facts;
  for (const auto& word : split_trimmed(numbers, ' ')) {
    std::size_t number = 0;
    std::from_chars(word.data(), word.data() + word.size(), number);
    if (number < 1 || number > list.size()) {
      throw input_error{
          R"(The list has no fact {0}. For the facts that hold that number, give /forget "{0}".)", word};
    }
    facts.insert(list[number - 1]);
  }
  return facts;
}

class chat_window {
public:
  chat_window(session& cli, const arguments& args) : cli_{cli}, request_(character_request(cli, args)) {
    request_["new"] = args.new_conversation || args.without_memory;
    request_["memory"] = !args.without_memory;
    request_["conversation"] = args.conversation ? json(*args.conversation) : json();
    conversation_ = open();
    // The daemon stores the budget. Resending it could undo a change by another client.
    request_.erase("budget_usd");
  }

  void greet() {
    const auto& messages = conversation_.messages;
    const bool is_continued = messages.size() > 1;
    cli_.out.say(fmt::format("{} conversation {} with {} ({}){}.{}{}",
                             is_continued ? "Continuing" : "Starting", conversation_.conversation,
                             conversation_.name, conversation_.model,
                             conversation_.memory ? "" : ", without long-term memory",
                             is_continued ? " --new starts another." : "",
                             is_interactive_ ? " /help lists the commands, and Ctrl-D leaves." : ""));
    for (auto i = messages.size() - std::min(messages.size(), history_shown_max);
         (is_interactive_ || !is_continued) && i < messages.size(); ++i) {
      const auto who = messages[i].speaker == role::user ? user_label() : conversation_.name;
      cli_.out.stream(fmt::format("{}: {}\n", who, messages[i].text));
    }
  }

  exit_status converse() {
    auto outcome = exit_status::done;
    for (std::string line; outcome == exit_status::done && read(line);) {
      outcome = trim(line).empty() ? outcome : take_line(valid_utf8(trim(line)));
    }
    cli_.out.say(
        fmt::format("Spent {} on chats with {}.", describe_spending(conversation_), conversation_.name));
    json transcript = conversation_;
    transcript.erase("id");
    if (listed_facts_) {
      transcript["facts"] = *listed_facts_;
    }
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

  std::string user_label() const { return conversation_.user_name.empty() ? "You" : conversation_.user_name; }

  bool read(std::string& line) {
    cli_.out.stream(is_interactive_ ? user_label() + ": " : "");
    const bool has_line = !std::getline(std::cin, line).fail();
    cli_.out.stream(is_interactive_ && !has_line ? "\n" : "");
    return has_line && trim(line) != "/quit" && trim(line) != "/exit";
  }

  /// After a failure a person may try again, but a script would carry on as if answered, so it is stopped.
  exit_status take_line(const std::string& line) try {
    const auto command = ascii_lower(split(line, ' ').front());
    const bool is_command = command.size() > 1 &&
                            command.find_last_not_of("abcdefghijklmnopqrstuvwxyz") == 0 &&
                            command.starts_with('/');
    if (is_command) {
      obey(command, trimmed(line.substr(command.size())));
    } else {
      say(line.starts_with("//") ? line.substr(1) : line);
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
  } catch (const input_error& error) {
    cli_.out.say(error.what());
    last_error_ = error.what();
    return is_interactive_ ? exit_status::done : exit_status::bad_input;
  }

  void obey(const std::string& command, const std::string& argument) {
    if (command == "/forget" && !argument.empty()) {
      forget(argument);
    } else if (command == "/retry" && argument.empty()) {
      retry();
    } else if (command == "/undo" && argument.empty()) {
      undo();
    } else if (command == "/memory" && argument.empty()) {
      list_facts(memory_after("memory"));
    } else if (command == "/help") {
      cli_.out.stream(chat_commands);
    } else {
      throw input_error{"That was not sent. The commands are:\n{}", trim(chat_commands)};
    }
  }

  void say(const std::string& text) {
    auto reply = get_reply({{"text", text}});
    conversation_.messages.push_back({role::user, text});
    conversation_.messages.push_back({role::assistant, std::move(reply)});
  }

  void retry() {
    auto reply = get_reply({{"retry", true}});
    // With no message of ours, the turn was another terminal's.
    if (conversation_.messages.size() > 1) {
      conversation_.messages.back().text = std::move(reply);
    }
  }

  void undo() {
    conversation_.messages = post("undo").at("messages");
    listed_facts_.reset();
    cli_.out.say("Your last message and its reply are taken back.");
  }

  std::vector<std::string> memory_after(std::string_view action, const json& body = json::object()) {
    const api::memory memory = post(action, body);
    take_spending(memory);
    return memory.facts;
  }

  void list_facts(const std::vector<std::string>& facts) {
    listed_facts_ = facts;
    cli_.out.stream(
        fmt::format("{} remembers {} about you.\n", conversation_.name, counted(facts.size(), "fact")));
    for (std::size_t i = 0; i < facts.size(); ++i) {
      cli_.out.stream(fmt::format("{:>3}. {}\n", i + 1, facts[i]));
    }
  }

  /// Erasing drops the messages that have not been read for facts, so the list must be up to date.
  std::set<std::string> facts_named(const std::string& argument) {
    if (argument.find_first_not_of("0123456789, ") == std::string::npos) {
      if (!listed_facts_) {
        throw input_error{"Nothing is erased. For the facts' numbers, first give /memory."};
      }
      return numbered_facts(*listed_facts_, argument);
    }
    auto phrase = argument;
    std::erase(phrase, '"');
    std::set<std::string> facts;
    std::ranges::copy_if(memory_after("memory"), std::inserter(facts, facts.end()),
                         [&](const auto& fact) { return !phrase.empty() && has_phrase(fact, phrase); });
    if (facts.empty()) {
      throw input_error{"Nothing is erased, since no fact has \"{}\". /memory lists them.", phrase};
    }
    return facts;
  }

  void forget(const std::string& argument) {
    const auto body =
        ascii_lower(argument) == "all" ? json{{"all", true}} : json{{"facts", facts_named(argument)}};
    const auto left = memory_after("forget", body);
    for (const auto& fact : member(body, "facts")) {
      cli_.out.say("Erased: " + to_display_string(fact));
    }
    cli_.out.say(fmt::format("{} will not see the messages so far again.", conversation_.name));
    list_facts(left);
  }

  /// The daemon may have restarted, or closed the conversation, since the last request.
  json post(std::string_view action, const json& body = json::object(),
            const daemon_client::line_sink& on_line = {}) {
    const auto target = [&] { return fmt::format("/v1/conversations/{}/{}", conversation_.id, action); };
    try {
      ensure_daemon(cli_.client(), "");
      return cli_.client().post(target(), body, on_line);
    } catch (const not_found&) {
      conversation_ = open();
      last_error_.reset();
      return cli_.client().post(target(), body, on_line);
    }
  }

  api::message_reply stream_reply(const json& body) {
    bool has_begun = false;
    const auto end_line = [&] { cli_.out.stream(has_begun ? "\n" : ""); };
    try {
      api::message_reply reply = post("messages", body, [&](const json& line) {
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

  std::string get_reply(const json& body) {
    listed_facts_.reset();
    const auto reply = stream_reply(body);
    conversation_.conversation = reply.conversation;
    take_spending(reply);
    request_.update({{"new", false}, {"conversation", reply.conversation}});
    if (reply.ending == "cut_off") {
      cli_.out.say("The reply was cut off at max_tokens.");
    }
    if (reply.facts_learnt > 0) {
      cli_.out.say(fmt::format("{} kept {} from earlier messages. /memory lists them.", conversation_.name,
                               counted(reply.facts_learnt, "fact")));
    }
    return reply.text;
  }

  session& cli_;
  json request_;
  api::open_conversation conversation_;
  /// The list that was last shown, while it is up to date.
  std::optional<std::vector<std::string>> listed_facts_;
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
