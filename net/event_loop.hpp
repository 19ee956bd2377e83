#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

namespace understudy::net {

/// An Asio `io_context` and its thread. Posted work always runs, even after `stop`. Every owner of a socket
/// keeps a shared pointer to the loop.
class event_loop {
public:
  static std::shared_ptr<event_loop> start();
  ~event_loop();

  boost::asio::io_context& io() { return io_; }
  bool stopped() const { return stopped_; }
  bool is_this_thread() { return io_.get_executor().running_in_this_thread(); }

  /// Runs `work` on the loop's thread, or inline if the loop has stopped. So `work` must check `stopped`
  /// before it touches state that belongs to that thread.
  template <class Work>
  void run(Work work) {
    if (const std::scoped_lock lock{post_mutex_}; !stopped_) {
      boost::asio::post(io_, std::move(work));
      return;
    }
    work();
  }

  /// The first call posts `cancel_all`, which must end every pending operation. Every call joins the loop's
  /// thread, unless it is made on that thread.
  void stop(std::function<void()> cancel_all);

private:
  boost::asio::io_context io_{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_guard_{io_.get_executor()};
  std::mutex post_mutex_;
  std::atomic<bool> stopped_ = false;
  std::mutex join_mutex_;
  std::thread thread_;
};

}  // namespace understudy::net
