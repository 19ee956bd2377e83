#pragma once

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.hpp"
#include "tests/programs/browser.hpp"

namespace understudy::testing {

/// A tab of Chromium that can reach loopback, driven through the DevTools pipe.
class browser_tab {
public:
  explicit browser_tab(const lab& env)
      : commands_{open_pipe(env.folder / "commands")},
        replies_{open_pipe(env.folder / "replies")},
        chromium_{with_launcher(
            {"sh", "-c", R"(exec "$@" 3<commands 4>replies)", "sh"},
            {.command = chromium_command(env, page_network::loopback, {"--remote-debugging-pipe"}),
             .folder = env.folder.path()})} {
    target_ = call("Target.createTarget", {{"url", "about:blank"}});
    session_ = call("Target.attachToTarget", {{"targetId", target_.at("targetId")}, {"flatten", true}})
                   .at("sessionId");
    for (const auto* domain : {"Log.enable", "Runtime.enable", "Network.enable"}) {
      call(domain);
    }
  }

  void open(const std::string& url) { call("Page.navigate", {{"url", url}}); }
  void set_width(int pixels) {
    call("Emulation.setDeviceMetricsOverride",
         {{"width", pixels}, {"height", 800}, {"deviceScaleFactor", 1}, {"mobile", false}});
  }
  /// Covers it with another tab.
  void hide() { call("Target.createTarget", {{"url", "about:blank"}}); }
  void show() { call("Target.activateTarget", target_); }

  /// Null if the expression throws.
  json evaluate(const std::string& expression) {
    const auto reply = call("Runtime.evaluate",
                            {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
    return reply.contains("exceptionDetails") ? json() : member(reply.at("result"), "value");
  }

  /// Throws if the expression is not true within a minute.
  void wait_for(const std::string& expression) try {
    wait_until([&] { return evaluate("Boolean(" + expression + ")") == true; });
  } catch (const std::runtime_error&) {
    throw std::runtime_error{fmt::format("Never true: {}\n{}\n{}", expression,
                                         to_display_string(evaluate("document.body.innerText")),
                                         join(errors, "\n"))};
  }
  void wait_for_text(const std::string& text) {
    wait_for("document.body.innerText.includes(" + to_text(text) + ")");
  }

  /// Presses Tab until the focus is on something with this text, and then Enter.
  void choose(const std::string& text) {
    wait_for_text(text);
    for (int presses = 0; evaluate("document.activeElement.textContent") != json(text); ++presses) {
      if (presses > 100) {
        throw std::runtime_error{"The keyboard does not reach " + text};
      }
      press("Tab", 9, "");
    }
    press("Enter", 13, "\r");
  }

  /// Types the text, and then Enter.
  void enter(const std::string& text) {
    call("Input.insertText", {{"text", text}});
    press("Enter", 13, "\r");
  }

  /// Uncaught exceptions, and whatever the content security policy refused.
  strings errors;
  std::size_t requests = 0;

private:
  static file_handle open_pipe(const std::filesystem::path& path) {
    mkfifo(path.c_str(), 0600);
    // Opening both ends never waits for the other side.
    return {std::fopen(path.c_str(), "r+e"), std::fclose};
  }

  void press(const std::string& key, int code, const std::string& text) {
    call("Input.dispatchKeyEvent",
         {{"type", "keyDown"}, {"key", key}, {"windowsVirtualKeyCode", code}, {"text", text}});
    call("Input.dispatchKeyEvent", {{"type", "keyUp"}, {"key", key}, {"windowsVirtualKeyCode", code}});
  }

  json call(const std::string& method, const json& parameters = json::object()) {
    json command{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
    if (!method.starts_with("Target.")) {
      command["sessionId"] = session_;
    }
    const auto text = to_text(command) + '\0';
    EXPECT_EQ(write(fileno(commands_.get()), text.data(), text.size()), std::ssize(text));
    for (;;) {
      const auto message = next_message();
      if (member(message, "id") == last_id_) {
        return message.value("result", json{{"exceptionDetails", member(message, "error")}});
      }
      note(text_at(message, "method"), member(message, "params"));
    }
  }

  void note(const std::string& event, const json& details) {
    requests += event == "Network.requestWillBeSent" ? 1 : 0;
    if (event == "Runtime.exceptionThrown" || member(member(details, "entry"), "source") == "security") {
      errors.push_back(to_text(details));
    }
  }

  json next_message() {
    while (unread_.find('\0') == std::string::npos) {
      pollfd watched{fileno(replies_.get()), POLLIN};
      std::array<char, 65536> piece{};
      const auto size = poll(&watched, 1, 60'000) > 0 ? read(watched.fd, piece.data(), piece.size()) : 0;
      if (size <= 0) {
        throw std::runtime_error{"Chromium does not answer: " + chromium_.stderr_so_far()};
      }
      unread_.append(piece.data(), size);
    }
    const auto end = unread_.find('\0');
    auto message = json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);
    return message;
  }

  file_handle commands_;
  file_handle replies_;
  running_command chromium_;
  json target_;
  std::string session_;
  int last_id_ = 0;
  std::string unread_;
};

}  // namespace understudy::testing
