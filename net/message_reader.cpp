#include "net/message_reader.hpp"

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>

#include <limits>
#include <variant>

namespace understudy::net {
namespace {

namespace beast = boost::beast;

/// The size of one TLS record.
constexpr std::size_t read_bytes_max = std::size_t{16} << 10;

struct parser_output {
  message_head head;
  std::size_t head_bytes = 0;
  std::string_view piece;
};

// Writes straight into `parser_output`. Beast's own parser would copy the headers and the body once more.
template <bool is_request>
class plain_parser final : public beast::http::basic_parser<is_request> {
public:
  explicit plain_parser(parser_output& output) : output_{output} {
    this->header_limit(head_bytes_max);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

private:
  using text = beast::string_view;
  using error = beast::error_code;

  void on_request_impl(beast::http::verb, text method, text target, int version, error&) override {
    output_.head = {.method = method, .target = target, .is_http_1_0 = version == 10};
  }

  void on_response_impl(int status, text, int version, error&) override {
    output_.head = {.status = status, .is_http_1_0 = version == 10};
  }

  void on_field_impl(beast::http::field, text name, text value, error&) override {
    if (!this->is_header_done()) {
      output_.head.headers.emplace_back(name, value);
    }
  }

  void on_header_impl(error&) override {
    output_.head.keep_alive = this->keep_alive();
    if (const auto length = this->content_length()) {
      output_.head.content_length = *length;
    }
  }

  std::size_t on_body_impl(text body, error&) override {
    output_.piece = body;
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, text body, error& ec) override {
    return on_body_impl(body, ec);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>&, error&) override {}
  void on_chunk_header_impl(std::uint64_t, text, error&) override {}
  void on_finish_impl(error&) override {}

  parser_output& output_;
};

// One step of the parser, which stops after the head and after each part of the body.
template <class Parser>
std::optional<message_reader::event> parse_step(Parser& parser, beast::flat_buffer& unread,
                                                parser_output& output) {
  using enum message_reader::event;
  if (parser.is_done()) {
    return end;
  }
  const bool in_head = !parser.is_header_done();
  const std::string_view bytes{static_cast<const char*>(unread.data().data()), unread.size()};
  // Beast 1.81 trips an assertion of its own if an empty body's last chunk comes a byte at a time.
  if (bytes.empty() || (!in_head && parser.chunked() && bytes.size() < 5 && bytes.starts_with("0\r\n"))) {
    return need_bytes;
  }
  beast::error_code error;
  output.piece = {};
  const auto used = parser.put(boost::asio::buffer(bytes), error);
  unread.consume(used);
  output.head_bytes += in_head ? used : 0;

  // Beast's limit covers neither a head that arrives line by line nor a chunk's framing.
  const bool needs_more = error == beast::http::error::need_more;
  if (error == beast::http::error::header_limit || output.head_bytes > head_bytes_max ||
      (needs_more && unread.size() > head_bytes_max)) {
    return oversized;
  }
  if (error) {
    return needs_more ? need_bytes : malformed;
  }
  if (in_head) {
    return head;
  }
  return output.piece.empty() ? std::nullopt : std::optional{piece};
}

}  // namespace

struct message_reader::state {
  beast::flat_buffer unread;
  parser_output output;
  std::variant<plain_parser<true>, plain_parser<false>> parser{std::in_place_index<0>, output};
};

message_reader::message_reader() : state_{std::make_unique<state>()} {}

message_reader::~message_reader() = default;

void message_reader::expect(message kind) {
  state_->output = {};
  if (kind == message::request) {
    state_->parser.emplace<plain_parser<true>>(state_->output);
  } else {
    state_->parser.emplace<plain_parser<false>>(state_->output).skip(kind == message::reply_without_body);
  }
}

message_reader::event message_reader::next() {
  const auto step = [&](auto& parser) { return parse_step(parser, state_->unread, state_->output); };
  while (true) {
    if (const auto next_event = std::visit(step, state_->parser)) {
      return *next_event;
    }
  }
}

std::span<char> message_reader::read_buffer() {
  const auto space = state_->unread.prepare(read_bytes_max);
  return {static_cast<char*>(space.data()), space.size()};
}

void message_reader::received(std::size_t bytes) {
  state_->unread.commit(bytes);
}

bool message_reader::received_eof() {
  const auto finish = [](auto& parser) {
    beast::error_code error;
    if (parser.is_header_done()) {
      parser.put_eof(error);
    }
    return !error && parser.is_done();
  };
  return std::visit(finish, state_->parser);
}

message_head& message_reader::head() {
  return state_->output.head;
}

std::string_view message_reader::piece() const {
  return state_->output.piece;
}

bool message_reader::at_end() const {
  return std::visit([](const auto& parser) { return parser.is_done(); }, state_->parser);
}

bool message_reader::has_unread_bytes() const {
  return state_->unread.size() > 0;
}

}  // namespace understudy::net
