#include "net/server.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <netinet/tcp.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "core/descriptors.hpp"
#include "core/error.hpp"
#include "net/server_session.hpp"

namespace understudy::net {
namespace {

/// The kernel lowers this to its own limit.
constexpr int backlog_max = 65535;
constexpr std::chrono::milliseconds accept_retry_delay{20};

asio::ssl::context server_context(const tcp_port& address) {
  asio::ssl::context context{asio::ssl::context::tls_server};
  auto* native = context.native_handle();
  SSL_CTX_set_min_proto_version(native, TLS1_2_VERSION);
  if (SSL_CTX_use_certificate_chain_file(native, address.certificate_file.c_str()) != 1) {
    throw input_error{"{}: cannot read a certificate in PEM form from it", address.certificate_file.string()};
  }
  if (SSL_CTX_use_PrivateKey_file(native, address.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(native) != 1) {
    throw input_error{"{}: cannot read the certificate's key in PEM form from it", address.key_file.string()};
  }
  return context;
}

void check_listening(error_code error, const std::string& name) {
  if (error) {
    throw std::system_error{error.value(), std::generic_category(), "listening on " + name};
  }
}

void remove_old_socket(const std::filesystem::path& path) {
  const auto old = symlink_status(path);
  if (is_socket(old)) {
    remove(path);
  } else if (exists(old)) {
    throw input_error{"{}: something other than a socket is there. Move it away.", path.string()};
  }
}

std::optional<uid_t> uid_of_peer(stream_socket& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return std::nullopt;
  }
  return peer.uid;
}

}  // namespace

class http_server::listener {
public:
  listener(const unix_socket& address, handler handle) : handle_{std::move(handle)}, path_{address.path} {
    const unix_address socket_file{path_};
    remove_old_socket(path_);
    check_listening(open_socket(socket_, socket_file.get()), path_);
    // Linux creates the file with the socket's mode, so other users never have a moment's access.
    fchmod(socket_.native_handle(), S_IRUSR | S_IWUSR);
    error_code error;
    check_listening(socket_.bind(socket_file.get(), error), path_);
    permissions(path_, std::filesystem::perms{address.is_for_group ? 0660U : 0600U});
    start(path_);
  }

  listener(inherited_socket inherited, handler handle) : handle_{std::move(handle)} {
    socket_.assign({AF_UNIX, 0}, inherited.descriptor);
    start("the socket that was handed over");
  }

  listener(const tcp_port& address, handler handle) : handle_{std::move(handle)}, limits_{address} {
    if (!address.certificate_file.empty() || !address.key_file.empty()) {
      tls_ = server_context(address);
    }
    error_code error;
    asio::ip::tcp::endpoint local{asio::ip::make_address(address.host, error), address.port};
    const auto name = fmt::format("{}:{}", address.host, address.port);
    check_listening(error, name);
    check_listening(open_socket(socket_, local), name);
    set_socket_option(socket_, SOL_SOCKET, SO_REUSEADDR, 1);
    check_listening(socket_.bind(local, error), name);
    std::memcpy(local.data(), socket_.local_endpoint().data(), local.size());
    port_ = local.port();
    start(name);
  }

  ~listener() {
    eventfd_write(stop_.native_handle(), 1);
    acceptor_.join();
    error_code close_error;
    socket_.close(close_error);  // NOLINT(bugprone-unused-return-value)
    if (std::error_code ignored; !path_.empty()) {
      remove(path_, ignored);
    }
    std::unique_lock lock{mutex_};
    // Shutting a socket down ends any call that is blocked on it.
    for (auto& active : sessions_) {
      shutdown(active.wire.socket.native_handle(), SHUT_RDWR);
    }
    session_ended_.wait(lock, [&] { return sessions_.empty(); });
    lock.unlock();
    last_finished_ = {};
  }

  std::uint16_t port() const { return port_; }
  std::uint64_t accepted() const { return accepted_; }

private:
  struct session {
    explicit session(asio::io_context& io) : wire{io} {}

    channel wire;
    std::jthread thread;
  };

  void start(const std::string& name) {
    if (listen(socket_.native_handle(), backlog_max) != 0) {
      throw_errno("listening on " + name);
    }
    socket_.native_non_blocking(true);
    acceptor_ = std::thread{[this, protocol = socket_.local_endpoint().protocol()] { accept_all(protocol); }};
  }

  /// Returns false once the server is stopping. It waits on an eventfd, because shutting the socket down
  /// would break an inherited socket for its owner.
  bool wait_for_connection() {
    std::array<pollfd, 2> watched{{{socket_.native_handle(), POLLIN}, {stop_.native_handle(), POLLIN}}};
    poll(watched.data(), watched.size(), -1);
    return watched[1].revents == 0;
  }

  void accept_all(asio::generic::stream_protocol protocol) {
    while (wait_for_connection()) {
      const int descriptor = accept4(socket_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC);
      if (descriptor >= 0) {
        start_session(protocol, descriptor);
      } else if (errno != EAGAIN) {
        std::this_thread::sleep_for(accept_retry_delay);
      }
    }
  }

  void start_session(asio::generic::stream_protocol protocol, int descriptor) {
    const std::scoped_lock lock{mutex_};
    const auto new_session = sessions_.emplace(sessions_.end(), io_);
    if (error_code error; sessions_.size() > limits_.connections_max ||
                          !descriptor_shares::of_process().has_room_for_socket(descriptor) ||
                          new_session->wire.socket.assign(protocol, descriptor, error)) {
      close(descriptor);
      sessions_.erase(new_session);
      return;
    }
    ++accepted_;
    try {
      new_session->thread = std::jthread{[this, new_session] { serve(new_session); }};
    } catch (const std::system_error& error) {
      spdlog::warn("a connection was closed because no thread could be started: {}", error.what());
      sessions_.erase(new_session);
    }
  }

  void serve(std::list<session>::iterator current) {
    auto& socket = current->wire.socket;
    set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    if (limits_.timeout) {
      set_socket_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(limits_.timeout->count()));
    }
    serve_connection(current->wire, tls_ ? &*tls_ : nullptr, port_ == 0 ? uid_of_peer(socket) : std::nullopt,
                     limits_.timeout, handle_);

    // A thread cannot join itself, so each joins the one that finished before it, once the lock is free.
    std::jthread previous;
    const std::scoped_lock lock{mutex_};
    previous = std::exchange(last_finished_, std::move(current->thread));
    sessions_.erase(current);
    session_ended_.notify_all();
  }

  handler handle_;
  /// The connection limit and timeout. A Unix socket uses the defaults.
  tcp_port limits_;
  /// Empty unless the socket's file is ours to remove.
  std::filesystem::path path_;
  /// 0 for a Unix socket.
  std::uint16_t port_ = 0;
  std::optional<asio::ssl::context> tls_;
  /// Never run: every call on these sockets blocks.
  asio::io_context io_;
  stream_socket socket_{io_};
  asio::posix::stream_descriptor stop_{io_, eventfd(0, EFD_CLOEXEC)};
  std::atomic<std::uint64_t> accepted_ = 0;
  std::thread acceptor_;

  std::mutex mutex_;
  std::condition_variable session_ended_;
  std::list<session> sessions_;
  std::jthread last_finished_;
};

http_server::http_server(const unix_socket& address, handler handle)
    : listener_{std::make_unique<listener>(address, std::move(handle))} {}

http_server::http_server(inherited_socket inherited, handler handle)
    : listener_{std::make_unique<listener>(inherited, std::move(handle))} {}

http_server::http_server(const tcp_port& address, handler handle)
    : listener_{std::make_unique<listener>(address, std::move(handle))} {}

http_server::~http_server() = default;

std::uint16_t http_server::port() const {
  return listener_->port();
}

std::uint64_t http_server::connections_accepted() const {
  return listener_->accepted();
}

}  // namespace understudy::net
