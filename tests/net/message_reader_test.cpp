#include "net/message_reader.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

namespace understudy::net {
namespace {

using event = message_reader::event;

struct parsed_reply {
  event last = event::need_bytes;
  std::string body;
  http_headers headers;
};

parsed_reply read_reply(std::string_view bytes, const std::function<std::size_t()>& next_size) {
  message_reader reader;
  reader.expect(message_reader::message::reply);
  for (parsed_reply result;;) {
    result.last = reader.next();
    if (result.last == event::need_bytes && !bytes.empty()) {
      const auto space = reader.read_buffer();
      const auto size = bytes.copy(space.data(), std::min(space.size(), next_size()));
      bytes.remove_prefix(size);
      reader.received(size);
    } else if (result.last == event::piece) {
      result.body += reader.piece();
    } else if (result.last == event::head) {
      result.headers = reader.head().headers;
    } else {
      return result;
    }
  }
}

constexpr auto chunked_head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

}  // namespace

TEST(message_reader, does_not_care_how_bytes_are_split) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& chunks, bool with_trailer) {
    std::string bytes = chunked_head;
    std::string body;
    for (const auto& chunk : chunks) {
      bytes += fmt::format("{:x};note=1\r\n.{}\r\n", chunk.size() + 1, chunk);
      body += "." + chunk;
    }
    bytes += with_trailer ? "0\r\nChecksum: 1\r\nOther: 2\r\n\r\n" : "0\r\n\r\n";
    const auto size_max = *rc::gen::element<std::size_t>(2, 4, 9, 300);
    const auto reply = read_reply(bytes, [&] { return *rc::gen::inRange<std::size_t>(1, size_max); });
    RC_ASSERT(reply.last == event::end);
    RC_ASSERT(reply.body == body);
    RC_ASSERT(reply.headers.size() == 1U);
  }));
}

TEST(message_reader, bounds_all_that_is_not_body) {
  const auto last_event = [](const std::string& bytes) {
    return read_reply(bytes, [] { return 1000; }).last;
  };
  const auto head_of = [](int lines) {
    std::string head = "HTTP/1.1 204 No Content\r\n";
    for (int i = 0; i < lines; ++i) {
      head += "Padding: " + std::string(1013, 'x') + "\r\n";
    }
    return head + "\r\n";
  };
  EXPECT_EQ(last_event(head_of(63)), event::end);
  EXPECT_EQ(last_event(head_of(64)), event::oversized);
  EXPECT_EQ(last_event(chunked_head + ("1;" + std::string(100'000, 'x'))), event::oversized);
}

}  // namespace understudy::net
