#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_fwd.hpp"

// A conversation with a model, independent of any provider's format.
namespace understudy {

enum class role { system, user, assistant };

/// Refers to a picture that a run has stored. It is cheap to copy: see core/picture.hpp for the bytes.
struct picture {
  /// The file's SHA-256.
  std::string digest;
  std::string media_type;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t bytes = 0;
  /// Text that the model reads just before the picture, such as "Option 2:", or "".
  std::string label;
  /// The file in Base64. It is set only in a call that may be sent, and is not part of the JSON form.
  std::shared_ptr<const std::string> base64;

  bool operator==(const picture&) const = default;
};

struct message {
  role speaker = role::user;
  std::string text;
  /// Shown before the text. Only a user's message that has text may have any.
  std::vector<picture> pictures;

  bool operator==(const message&) const = default;
};

/// A model that is only known once a run is under way.
struct runtime_model {
  /// "provider/model"
  std::string name;
};

/// What the later calls of a conversation repeat of one call. It changes neither the prompt nor its key.
struct conversation_step {
  /// They begin with all that comes before this byte of this message.
  std::size_t message = 0;
  std::size_t bytes = 0;
  bool is_last = true;
};

struct chat_request {
  std::vector<message> messages;
  /// How many of the first messages other calls with the same schema will repeat. Providers are asked to
  /// cache them.
  std::size_t shared_messages = 0;
  /// A JSON Schema, from `to_text`, that the reply is to follow. Empty for prose.
  std::string schema;
  /// Which of the run's models and settings answer: a role's name, or "" for the experiment's own.
  std::string binding;
  /// The default temperature for this call. The user's setting overrides it.
  std::optional<double> temperature;
  /// Lowers the binding's token limit for this call.
  std::optional<std::int64_t> max_tokens;
  /// Replaces the binding's model and keeps its settings. Such a call is never batched.
  std::optional<runtime_model> model_override;
  /// Set if it is one of a series of calls that each extend the one before.
  std::optional<conversation_step> step;
  /// The prompt gives the form of the reply, and the caller asks again if the reply lacks it. The schema may
  /// then be left out, so that calls with different schemas share a prompt cache. The key stays the same.
  bool is_schema_optional = false;
  /// It asks for a rewrite of an earlier reply. Such replies tend to grow, which an estimate allows for.
  bool is_rewrite = false;
};

/// A `garbled` reply was not valid Unicode, and has U+FFFD in those places; or the provider marked it as
/// invalid, and it is empty.
enum class ending { complete, cut_off, refused, garbled };

/// A dry run uses placeholders for replies that are not stored. A method that branches on one should take its
/// cheaper or its more expensive branch, as this says.
enum class placeholder { no, cheap, expensive };

struct chat_reply {
  std::string text;
  ending end = ending::complete;
  placeholder placeholder_kind = placeholder::no;
  /// The model that this run paid for the reply, or "" if the reply was reused from another run.
  std::string billed_model;
};

struct embedding {
  std::vector<float> values;
};

/// Distinguishes the calls within a unit. The same request with the same label is sent and paid for once.
struct draw {
  std::string step;
  int repeat = 0;
  int repair = 0;
};

/// Tokens as they are billed. No token is in two classes, and `output` includes reasoning.
struct token_usage {
  std::int64_t input = 0;
  std::int64_t cached_input = 0;
  std::int64_t cache_write = 0;
  std::int64_t output = 0;

  std::int64_t all_input() const { return input + cached_input + cache_write; }
  bool operator==(const token_usage&) const = default;
};

std::string_view name_of(role speaker);

// These forms are stored and exported.
void to_json(json& out, const picture& shown);
void from_json(const json& in, picture& shown);
void to_json(json& out, const message& turn);
void from_json(const json& in, message& turn);
void to_json(json& out, const chat_reply& reply);
void from_json(const json& in, chat_reply& reply);
void to_json(json& out, const embedding& vector);
void from_json(const json& in, embedding& vector);
void to_json(json& out, const token_usage& usage);
void from_json(const json& in, token_usage& usage);

}  // namespace understudy
