#include "net/event_loop.hpp"

namespace understudy::net {

std::shared_ptr<event_loop> event_loop::start() {
  auto loop = std::make_shared<event_loop>();
  loop->thread_ = std::thread{[loop] { loop->io_.run(); }};
  return loop;
}

event_loop::~event_loop() {
  // Still joinable only if `stop` was called on the loop's thread, which is now finishing.
  if (thread_.joinable()) {
    thread_.detach();
  }
}

void event_loop::stop(std::function<void()> cancel_all) {
  if (const std::scoped_lock lock{post_mutex_}; !stopped_.exchange(true)) {
    boost::asio::post(io_, std::move(cancel_all));
    work_guard_.reset();
  }
  if (is_this_thread()) {
    return;
  }
  if (const std::scoped_lock lock{join_mutex_}; thread_.joinable()) {
    thread_.join();
  }
}

}  // namespace understudy::net
