#include "gateway/dialects/reply_body.hpp"

#include <re2/re2.h>

#include "core/text.hpp"

namespace understudy::gateway {
namespace {

/// With U+FFFD for invalid bytes and for escaped halves of surrogate pairs.
std::string with_valid_unicode(std::string_view text) {
  static const RE2 next_escape{R"((?is)([^\\]*)(\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\.))"};
  const auto valid = valid_utf8(text);
  re2::StringPiece rest{valid};
  std::string result;
  for (std::string plain, escape; RE2::Consume(&rest, next_escape, &plain, &escape);) {
    result += plain + (escape.size() == 6 ? "\\ufffd" : escape);
  }
  return result.append(rest.data(), rest.size());
}

std::vector<std::string> event_data(std::string_view stream) {
  std::vector<std::string> events;
  std::string data;
  while (!stream.empty()) {
    const auto line = stream.substr(0, stream.find_first_of("\r\n"));
    stream.remove_prefix(line.size());
    stream.remove_prefix(stream.starts_with("\r\n") ? 2 : std::min<std::size_t>(stream.size(), 1));
    if (line.starts_with("data:")) {
      data.append(line.substr(5)).push_back('\n');
    }
    if ((line.empty() || stream.empty()) && !data.empty()) {
      events.push_back(std::exchange(data, {}));
    }
  }
  std::erase_if(events, [](const auto& event) { return trim(event).empty() || trim(event) == "[DONE]"; });
  return events;
}

}  // namespace

reply_body::reply_body(const http_response& response)
    : is_stream{response.ok() &&
                contains(header_value(response.headers, "content-type"), "text/event-stream")} {
  const auto add = [&](std::string_view text) {
    auto parsed = parse_json(text);
    if (!parsed) {
      parsed = parse_json(with_valid_unicode(text));
      had_invalid_unicode = true;
    }
    documents.push_back(std::move(parsed).value_or(json{}));
  };
  if (is_stream) {
    std::ranges::for_each(event_data(response.body), add);
  } else {
    add(response.body);
  }
}

answer reply_body::checked(answer answer) const {
  if (had_invalid_unicode && answer.reply.end == ending::complete && contains(answer.reply.text, "\uFFFD")) {
    answer.reply.end = ending::garbled;
  }
  return answer;
}

fault broken_stream() {
  return {fault::kind::failed, "the stream broke off before the answer's end"};
}

}  // namespace understudy::gateway
