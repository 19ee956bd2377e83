#include "daemon/runs/background_sink.hpp"

namespace understudy::daemon {

void background_sink::operator()(std::string_view file, std::string_view piece) {
  constexpr std::size_t batch_bytes_max = 4 << 20;
  const std::scoped_lock lock{mutex_};
  batch_.emplace_back(file, piece);
  batch_bytes_ += piece.size();
  if (batch_bytes_ >= batch_bytes_max) {
    send_batch();
  }
}

void background_sink::finish() {
  send_batch();
  sending_.get();
}

void background_sink::send_batch() {
  if (sending_.valid()) {
    sending_.get();
  }
  batch_bytes_ = 0;
  sending_ = std::async(std::launch::async, [this, batch = std::exchange(batch_, {})] {
    for (const auto& [file, piece] : batch) {
      destination_(file, piece);
    }
  });
}

}  // namespace understudy::daemon
