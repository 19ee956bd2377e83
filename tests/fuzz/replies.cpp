#include "studies/evolve/replies.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "gateway/batches/batch_api.hpp"
#include "gateway/dialects/partial_reply.hpp"
#include "net/message_reader.hpp"
#include "simulation/reply_text.hpp"
#include "simulation/schema.hpp"
#include "simulation/survey/answers.hpp"
#include "studies/persona/thoughts.hpp"
#include "studies/recommend/ranking.hpp"
#include "tests/fuzz/targets.hpp"

namespace understudy::fuzz {
namespace {

/// Reads one message, which arrives in pieces of `piece_bytes`.
void read_message(std::string_view bytes, net::message_reader::message kind, std::size_t piece_bytes) {
  using event = net::message_reader::event;
  net::message_reader reader;
  reader.expect(kind);
  for (auto next = reader.next(); next < event::end; next = reader.next()) {
    if (next == event::head) {
      gateway::limits_in_headers(reader.head().headers);
      gateway::read_retry_after(reader.head().headers, nullptr);
    } else if (next == event::need_bytes && bytes.empty()) {
      reader.received_eof();
      return;
    } else if (next == event::need_bytes) {
      const auto space = reader.read_buffer();
      const auto size = bytes.copy(space.data(), std::min(space.size(), piece_bytes));
      bytes.remove_prefix(size);
      reader.received(size);
    }
  }
}

void read_as_panel_answers(const std::string& reply, std::span<const std::string> options) {
  using enum survey::question_type;
  for (const auto type : {review, text, choice, multi, rank, number, scale}) {
    const survey::question question{
        .type = type, .options = {options.begin(), options.end()}, .min = 1, .max = 3};
    std::ignore = survey::read_answer(question, options, {reply});
  }
}

}  // namespace

void http_message(std::string_view bytes) {
  read_message(bytes, net::message_reader::message::reply, 1 + bytes.size() % 64);
  read_message(bytes, net::message_reader::message::request, 1 + bytes.size() % 64);
}

void provider_reply(std::string_view bytes) {
  const http_response stream{200, {{"Content-Type", "text/event-stream"}}, std::string{bytes}};
  for (const auto* dialect :
       {&gateway::openai_chat, &gateway::openai_responses, &gateway::anthropic_messages}) {
    std::ignore = dialect->decode(stream);
    gateway::partial_reply{*dialect}.append(stream, bytes);
  }
  for (const auto* dialect : {&gateway::openai_chat, &gateway::openai_responses, &gateway::openai_embeddings,
                              &gateway::anthropic_messages}) {
    for (const int status : {200, 400, 429}) {
      std::ignore = dialect->decode({status, {}, stream.body});
    }
  }
  const auto document = parse_json(bytes).value_or(nullptr);
  for (const auto* api : {&gateway::openai_batches, &gateway::anthropic_batches}) {
    api->decode_batch(document);
    api->decode_result(document);
  }
}

void model_reply(std::string_view bytes) {
  static const std::vector<std::string> options{"red", "dark red", "青"};
  static const simulation::reply_schema schema{simulation::closed_object({{"label", {{"type", "string"}}}})};
  const auto reply = valid_utf8(bytes);
  simulation::parse_label(reply, options);
  std::ignore = schema.read(reply);
  evolve::selected_options(reply, options);
  simulation::stated_number(reply);
  evolve::is_exact(reply, "(B)");
  evolve::parts_by_question(reply, 3);
  ensure(recommend::read_ordering(reply, options, {1, {}}).places.size() == 3, "an ordering is whole");
  std::ignore = persona::reply_parts{reply};
  std::ignore = persona::thoughts_in(reply, {{false, "a"}, {true, "b"}, {true, "c"}});
  read_as_panel_answers(reply, options);
}

}  // namespace understudy::fuzz
