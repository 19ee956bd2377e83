#include "net/channel.hpp"

#include <boost/asio/local/stream_protocol.hpp>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "core/descriptors.hpp"
#include "core/error.hpp"

namespace understudy::net {

bool channel::wait_for(short events, std::chrono::milliseconds timeout) {
  pollfd watched{.fd = socket.native_handle(), .events = events};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

error_code open_socket(stream_socket& socket, const socket_address& address) {
  const int descriptor = ::socket(address.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) {
    return {errno, boost::system::system_category()};
  }
  if (!descriptor_shares::of_process().has_room_for_socket(descriptor)) {
    close(descriptor);
    return {EMFILE, boost::system::system_category()};
  }
  error_code error;
  if (socket.assign(address.protocol(), descriptor, error)) {
    close(descriptor);
  }
  return error;
}

void set_socket_option(stream_socket& socket, int level, int name, int value) {
  // Errors are ignored: these options are only tuning, and a Unix socket rejects the TCP ones.
  setsockopt(socket.native_handle(), level, name, &value, sizeof value);
}

std::string exception_message(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an unknown exception";
  }
}

unix_address::unix_address(const std::filesystem::path& path) {
  constexpr auto path_bytes_max = sizeof(sockaddr_un::sun_path) - 1;
  auto name = path.string();
  if (name.size() > path_bytes_max && path.has_parent_path()) {
    folder_ = {std::fopen(path.parent_path().c_str(), "re"), std::fclose};
    if (!folder_) {
      throw_errno("opening " + path.parent_path().string());
    }
    name = fmt::format("/proc/self/fd/{}/{}", fileno(folder_.get()), path.filename().string());
  }
  if (name.size() > path_bytes_max) {
    throw input_error{"{}: the name is too long for a socket. Choose a shorter one.", path.string()};
  }
  address_ = asio::local::stream_protocol::endpoint{name};
}

}  // namespace understudy::net
