#pragma once

#include <stdexcept>

#include "actors/protocol.hpp"
#include "gateway/mailbox.hpp"

namespace understudy::actors {

/// An actor that hosts coroutines. They run between its handlers, never concurrently with them, and end with
/// it.
template <class Handle>
class coroutine_actor : public Handle::base {
public:
  using Handle::base::base;

  /// Sends a request, and throws if the receiver has died. There is no deadline: CAF would keep each timer
  /// until it fires, so the HTTP client enforces deadlines instead.
  template <class Reply, class Receiver, class Message>
  task<Reply> ask(Receiver receiver, Message message) {
    oneshot<expected<Reply, std::string>> replied;
    this->request(receiver, caf::infinite, std::move(message))
        .then([resolve = replied.resolver()](Reply& reply) { resolve(std::move(reply)); },
              [resolve = replied.resolver(), this](const caf::error& error) {
                resolve(unexpected{this->system().render(error)});
              });
    auto reply = co_await replied;
    if (!reply) {
      throw std::runtime_error{"An actor has stopped: " + reply.error()};
    }
    co_return std::move(*reply);
  }

  void on_exit() override { tasks_.clear(); }

protected:
  caf::actor_addr sender() { return caf::actor_cast<caf::actor_addr>(this->current_sender()); }

  /// Sends to an actor of this type from any thread, unless the actor has ended.
  template <class Message>
  static void notify(const caf::actor_addr& address, Message message) {
    if (const auto receiver = caf::actor_cast<Handle>(address)) {
      caf::anon_send(receiver, std::move(message));
    }
  }

  /// `work` must not throw.
  void start(task<> work) { tasks_.start(std::move(work)); }

  /// Answers the current request with the result of `work`, which must not throw.
  template <class Reply>
  caf::typed_response_promise<Reply> reply_with(task<Reply> work) {
    auto promise = this->template make_response_promise<Reply>();
    start(deliver(promise, std::move(work)));
    return promise;
  }

  /// It holds no reference to the actor, so it never keeps it alive.
  gateway::mailbox own_mailbox() {
    return gateway::mailbox{
        [address = this->address()](gateway::mailbox::delay after, std::function<void()> work) {
          const auto self = caf::actor_cast<Handle>(address);
          if (self && after > gateway::mailbox::delay{}) {
            caf::delayed_anon_send(self, after, wake_coroutine{std::move(work)});
          } else if (self) {
            caf::anon_send(self, wake_coroutine{std::move(work)});
          }
        }};
  }

private:
  template <class Reply>
  static task<> deliver(caf::typed_response_promise<Reply> promise, task<Reply> work) {
    promise.deliver(co_await work);
  }

  task_scope tasks_;
};

}  // namespace understudy::actors
