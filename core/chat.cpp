#include "core/chat.hpp"

#include <bit>

#include "core/base64.hpp"
#include "core/json.hpp"
#include "core/names.hpp"

namespace understudy {
namespace {

constexpr enum_names<role, 3> role_names{{"system", "user", "assistant"}};
constexpr enum_names<ending, 4> ending_names{{"complete", "cut_off", "refused", "garbled"}};

}  // namespace

std::string_view name_of(role speaker) {
  return role_names[speaker];
}

void to_json(json& out, const picture& shown) {
  out = {{"sha256", shown.digest},
         {"media_type", shown.media_type},
         {"width", shown.width},
         {"height", shown.height},
         {"bytes", shown.bytes}};
  if (!shown.label.empty()) {
    out["label"] = shown.label;
  }
}

void from_json(const json& in, picture& shown) {
  shown = {in.at("sha256"), in.at("media_type"), in.at("width"),
           in.at("height"), in.at("bytes"),      text_at(in, "label")};
}

void to_json(json& out, const message& turn) {
  out["role"] = name_of(turn.speaker);
  out["content"] = turn.text;
  if (!turn.pictures.empty()) {
    out["pictures"] = turn.pictures;
  }
}

void from_json(const json& in, message& turn) {
  turn = {role_names.find(text_at(in, "role")).value_or(role::user), text_at(in, "content")};
  if (in.contains("pictures")) {
    in.at("pictures").get_to(turn.pictures);
  }
}

void to_json(json& out, const chat_reply& reply) {
  out["text"] = reply.text;
  out["ending"] = ending_names[reply.end];
}

void from_json(const json& in, chat_reply& reply) {
  reply = {in.at("text"), ending_names.find(text_at(in, "ending")).value()};
}

static_assert(std::endian::native == std::endian::little, "embeddings are stored as little-endian floats");

void to_json(json& out, const embedding& vector) {
  const auto& values = vector.values;
  out["embedding"] = to_base64({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
}

void from_json(const json& in, embedding& vector) {
  const auto bytes = from_base64(text_at(in, "embedding"));
  vector.values.resize(bytes.size() / sizeof(float));
  bytes.copy(reinterpret_cast<char*>(vector.values.data()), vector.values.size() * sizeof(float));
}

void to_json(json& out, const token_usage& usage) {
  out["input_tokens"] = usage.input;
  out["cached_input_tokens"] = usage.cached_input;
  out["cache_write_tokens"] = usage.cache_write;
  out["output_tokens"] = usage.output;
}

void from_json(const json& in, token_usage& usage) {
  usage = {in.at("input_tokens"), in.at("cached_input_tokens"), in.at("cache_write_tokens"),
           in.at("output_tokens")};
}

}  // namespace understudy
