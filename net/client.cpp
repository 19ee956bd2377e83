#include "net/client.hpp"

#include <boost/asio/co_spawn.hpp>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <deque>
#include <future>
#include <map>
#include <unordered_set>

#include "core/error.hpp"
#include "net/dialer.hpp"
#include "net/idle_links.hpp"
#include "net/message_writer.hpp"
#include "net/transfer.hpp"

namespace understudy::net {
namespace {

/// The most connections being opened to one endpoint at once. Further callers queue: one thread does every
/// handshake, so a burst of thousands would all time out together.
constexpr std::size_t dials_max = 64;

unexpected<transport_error> unsent_error(transport_error::kind cause, std::string message) {
  return unexpected{transport_error{cause, false, std::move(message)}};
}

unexpected<transport_error> client_stopped() {
  return unsent_error(transport_error::kind::unreachable, "the HTTP client has stopped");
}

expected<route, transport_error> route_to(const endpoint& to, const proxy_settings& proxies) {
  auto url = parse_base_url(to.base_url);
  if (!url) {
    return unsent_error(transport_error::kind::unreachable, "the base URL is not valid: " + url.error());
  }
  auto via = to.socket_path.empty() ? choose_proxy(proxies, *url) : std::nullopt;
  if (!via) {
    return unsent_error(transport_error::kind::unreachable,
                        fmt::format("cannot connect to {}: {}", url->authority(), via.error()));
  }
  return route{std::move(*url), to.ca_file, to.socket_path, std::move(*via)};
}

template <class Result>
void invoke_callback(const std::function<void(Result)>& done, std::type_identity_t<Result> result) {
  try {
    done(std::move(result));
  } catch (...) {
    spdlog::error("a callback of the HTTP client failed: {}", exception_message(std::current_exception()));
  }
}

template <class Callback>
void record_exceptions(Callback& callback, std::exception_ptr& thrown) {
  if (callback) {
    callback = [inner = std::move(callback), &thrown](const auto&... arguments) {
      try {
        return inner(arguments...);
      } catch (...) {
        thrown = std::current_exception();
        throw std::runtime_error{"its caller gave up"};
      }
    };
  }
}

}  // namespace

/// Opens, leases and reuses connections. Only the loop's thread touches its state.
class http_client::pool : public std::enable_shared_from_this<pool> {
public:
  using on_connected = std::function<void(connect_result)>;
  using on_reply = std::function<void(response_result)>;

  event_loop& loop() { return *loop_; }

  void connect(expected<route, transport_error> to, on_connected done) {
    if (loop_->stopped()) {
      invoke_callback(done, client_stopped());
    } else if (!to) {
      invoke_callback(done, unexpected{std::move(to.error())});
    } else if (auto link = idle_->take(*to)) {
      link->to = std::move(*to);
      invoke_callback(done, make_lease(std::move(link)));
    } else if (auto& queue = dials_[to->key()]; queue.in_progress == dials_max) {
      queue.waiting.emplace_back(std::move(*to), std::move(done));
    } else {
      ++queue.in_progress;
      dial(std::make_shared<client_link>(loop_, std::move(*to)), std::move(done));
    }
  }

  expected<route, transport_error> cached_route(const endpoint& to) {
    if (loop_->stopped()) {
      return client_stopped();
    }
    if (!last_route_ || last_route_->first != to) {
      last_route_.emplace(to, route_to(to, proxies_));
    }
    return last_route_->second;
  }

  void cancel_all() {
    idle_->clear();
    for (const auto& link : std::exchange(in_use_, {})) {
      link->abort();
    }
  }

private:
  class lease final : public connection {
  public:
    lease(std::shared_ptr<pool> owner, link_ptr link) : owner_{std::move(owner)}, link_{std::move(link)} {}

    // NOLINTNEXTLINE(bugprone-exception-escape): posting throws only when memory has run out.
    ~lease() override {
      if (link_) {
        owner_->loop().run([owner = owner_, link = std::move(link_)] { owner->release(link); });
      }
    }

    void send(http_request request, send_options options, on_reply done) override {
      owner_->loop().run([owner = owner_, link = std::move(link_), request = std::move(request),
                          options = std::move(options), done = std::move(done)]() mutable {
        owner->send(link, std::move(request), std::move(options), std::move(done));
      });
    }

  private:
    std::shared_ptr<pool> owner_;
    link_ptr link_;
  };

  struct dial_queue {
    std::size_t in_progress = 0;
    std::deque<std::pair<route, on_connected>> waiting;
  };

  std::shared_ptr<connection> make_lease(link_ptr link) {
    in_use_.insert(link);
    return std::make_shared<lease>(shared_from_this(), std::move(link));
  }

  void dial(const link_ptr& link, on_connected done) {
    in_use_.insert(link);
    auto finish = [self = shared_from_this(), link, done = std::move(done)](const std::exception_ptr& thrown,
                                                                            dialer::outcome dial_result) {
      self->in_use_.erase(link);
      if (self->loop_->stopped()) {
        dial_result = client_stopped();
      } else if (thrown) {
        dial_result =
            unsent_error(transport_error::kind::unreachable,
                         fmt::format("cannot connect to {}: {}", link->to.name(), exception_message(thrown)));
      }
      self->start_queued_dials(link->to.key(), dial_result);
      invoke_callback(done, std::move(dial_result).map([&] { return self->make_lease(link); }));
    };
    asio::co_spawn(loop_->io(), dialer_.open(*link), std::move(finish));
  }

  /// Starts the queued callers after a dial has ended. If it failed they all get its error, so that an
  /// unreachable host costs one timeout in total.
  void start_queued_dials(const std::string& key, const dialer::outcome& dial_result) {
    auto& queue = dials_[key];
    --queue.in_progress;
    while (!queue.waiting.empty() && queue.in_progress < dials_max) {
      auto [to, done] = std::move(queue.waiting.front());
      queue.waiting.pop_front();
      connect(dial_result.map([&] { return std::move(to); }), std::move(done));
    }
    if (queue.in_progress == 0) {
      dials_.erase(key);
    }
  }

  std::optional<response_result> check_sendable(const link_ptr& link, const http_request& request) const {
    using enum transport_error::kind;
    if (loop_->stopped()) {
      return client_stopped();
    }
    if (!link) {
      return unsent_error(broken, "a leased connection serves only one exchange");
    }
    if (const auto problem = request_problem(request)) {
      return unsent_error(broken, fmt::format("a request to {} was not sent: {}", link->to.name(), *problem));
    }
    // The server may have closed the connection while it was leased. Checking before the write lets us report
    // that nothing was sent.
    if (link->is_unusable()) {
      link->abort();
      return unsent_error(
          link->was_pooled || idle_links::has_expired(link) ? stale : broken,
          fmt::format("{} closed the connection before the request was sent", link->to.name()));
    }
    return std::nullopt;
  }

  void send(const link_ptr& link, http_request request, send_options options, on_reply done) {
    if (auto refusal = check_sendable(link, request)) {
      release(link);
      invoke_callback(done, std::move(*refusal));
      return;
    }
    auto finish = [self = shared_from_this(), link, done = std::move(done), is_first = !link->has_had_reply](
                      const std::exception_ptr& thrown, response_result result) {
      if (is_first) {
        self->dialer_.save_session(*link);
      }
      if (thrown) {
        link->abort();
        result = unexpected{transport_error{transport_error::kind::broken, true,
                                            fmt::format("the exchange with {} was abandoned: {}",
                                                        link->to.name(), exception_message(thrown))}};
      }
      self->release(link);
      invoke_callback(done, std::move(result));
    };
    asio::co_spawn(loop_->io(), transfer(*link, std::move(request), std::move(options)), std::move(finish));
  }

  void release(const link_ptr& link) {
    if (!loop_->stopped() && in_use_.erase(link) > 0 && link->wire.socket.is_open()) {
      idle_->put(link);
    }
  }

  const proxy_settings proxies_ = proxy_settings::from_environment();
  std::optional<std::pair<endpoint, expected<route, transport_error>>> last_route_;
  std::shared_ptr<event_loop> loop_ = event_loop::start();
  dialer dialer_;
  std::unordered_set<link_ptr> in_use_;
  std::shared_ptr<idle_links> idle_ = std::make_shared<idle_links>(loop_);
  std::map<std::string, dial_queue> dials_;
};

http_client::http_client() : pool_{std::make_shared<pool>()} {}

// NOLINTNEXTLINE(bugprone-exception-escape): posting throws only when memory has run out.
http_client::~http_client() {
  stop();
}

void http_client::connect(const endpoint& to, std::function<void(connect_result)> done) {
  pool_->loop().run([owner = pool_, to = to, done = std::move(done)]() mutable {
    owner->connect(owner->cached_route(to), std::move(done));
  });
}

response_result http_client::fetch(const endpoint& to, http_request request, send_options options) {
  ensure(!pool_->loop().is_this_thread(), "fetch is not called on the thread that it waits for");
  std::exception_ptr thrown;
  record_exceptions(options.next_body_piece, thrown);
  record_exceptions(options.on_body, thrown);

  const auto promise = std::make_shared<std::promise<response_result>>();
  auto future = promise->get_future();
  connect(to, [&, promise](connect_result leased) {
    if (!leased) {
      promise->set_value(unexpected{std::move(leased.error())});
      return;
    }
    (*leased)->send(std::move(request), std::move(options),
                    [promise](response_result result) { promise->set_value(std::move(result)); });
  });
  auto result = future.get();
  if (thrown) {
    std::rethrow_exception(thrown);
  }
  return result;
}

void http_client::stop() {
  pool_->loop().stop([owner = pool_] { owner->cancel_all(); });
}

}  // namespace understudy::net
