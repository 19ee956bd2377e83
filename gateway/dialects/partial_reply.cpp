#include "gateway/dialects/partial_reply.hpp"

#include "gateway/dialects/reply_body.hpp"

namespace understudy::gateway {

bool partial_reply::append(const http_response& head, std::string_view piece) {
  // The blank line that ends an event may begin in the piece before.
  const auto from = std::max(bytes_read_, body_.size() - std::min<std::size_t>(body_.size(), 2));
  const auto fresh = std::string_view{body_.append(piece)}.substr(from);
  auto end = bytes_read_;
  for (const std::string_view blank_line : {"\n\n", "\n\r\n"}) {
    if (const auto position = fresh.rfind(blank_line); position != std::string_view::npos) {
      end = std::max(end, from + position + blank_line.size());
    }
  }
  const reply_body events{{head.status, head.headers, body_.substr(bytes_read_, end - bytes_read_)}};
  bytes_read_ = end;
  const auto before = text_.size();
  for (const auto& event : events.documents) {
    text_ += events.is_stream ? dialect_.stream_text_delta(event) : "";
  }
  return text_.size() > before;
}

}  // namespace understudy::gateway
