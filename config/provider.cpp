#include "config/provider.hpp"

#include <algorithm>
#include <set>

#include "core/json.hpp"
#include "core/names.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace understudy::config {
namespace {

constexpr enum_names<wire_api, 4> api_names{{"openai", "azure", "anthropic", "responses"}};

std::vector<std::string> read_urls(const settings_reader& table, std::string_view name) {
  auto urls = table.texts(name).value_or(std::vector<std::string>{});
  for (auto& url : urls) {
    if ((!url.starts_with("http://") && !url.starts_with("https://")) ||
        url.find_first_of("@?# \t") != std::string::npos) {
      table.refuse(name, "must be http:// or https://, a host and a path, with no password or query.");
    }
    url.erase(url.find_last_not_of('/') + 1);
  }
  return urls;
}

http_headers read_extra_headers(const settings_reader& table) {
  static const std::set<std::string> key_headers{"authorization", "api-key", "x-api-key", "x-goog-api-key"};
  static const std::set<std::string> reserved_headers{"accept-encoding",  "anthropic-version", "connection",
                                                      "content-length",   "content-type",      "host",
                                                      "transfer-encoding"};
  const auto is_name_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  const auto is_value_character = [](char c) { return c >= ' ' && c <= '~'; };
  http_headers headers;
  for (const auto& name : table.names()) {
    if (key_headers.contains(ascii_lower(name))) {
      table.refuse(name, "carries the key. Remove it, and give api_key_env or api_key_file.");
    }
    if (reserved_headers.contains(ascii_lower(name))) {
      table.refuse(name, "is set by Understudy. Remove it.");
    }
    auto value = to_display_string(table.raw(name));
    if (name.empty() || !std::ranges::all_of(name, is_name_character) || table.raw(name).is_structured() ||
        !std::ranges::all_of(value, is_value_character)) {
      table.refuse(name,
                   "is no valid header. Use letters, digits and hyphens for its name, and one line of ASCII "
                   "for its value.");
    }
    headers.emplace_back(name, std::move(value));
  }
  return headers;
}

std::string read_extra_body(const settings_reader& table) {
  static const std::set<std::string> reserved_fields{"input",
                                                     "max_completion_tokens",
                                                     "max_output_tokens",
                                                     "max_tokens",
                                                     "messages",
                                                     "model",
                                                     "reasoning_effort",
                                                     "response_format",
                                                     "service_tier",
                                                     "stop",
                                                     "stop_sequences",
                                                     "stream",
                                                     "stream_options",
                                                     "system",
                                                     "temperature",
                                                     "top_p"};
  static const std::set<std::string> unpriced_fields{"best_of",
                                                     "models",
                                                     "n",
                                                     "n_cmpl",
                                                     "n_predict",
                                                     "plugins",
                                                     "search_parameters",
                                                     "enable_search",
                                                     "speed",
                                                     "tools",
                                                     "web_search_options",
                                                     "audio",
                                                     "cache_control",
                                                     "conversation",
                                                     "max_new_tokens",
                                                     "mcp_servers",
                                                     "modalities",
                                                     "prediction",
                                                     "previous_response_id",
                                                     "prompt"};
  // Sorted, so that the order in the file is no part of a call's key.
  auto body = nlohmann::json::object();
  for (const auto& name : table.names()) {
    if (reserved_fields.contains(name)) {
      table.refuse(name, "is set by the experiment or by the model's rules. Remove it here.");
    }
    if (unpriced_fields.contains(name)) {
      table.refuse(name, "can cost more than a call reserves, so no budget could be kept. Remove it.");
    }
    body[name] = nlohmann::json::parse(to_text(table.raw(name)));
  }
  return body.empty() ? "" : body.dump();
}

std::string read_variable_name(const settings_reader& table) {
  auto name =
      to_display_string(table.raw("api_key_env")).empty() ? "" : table.text("api_key_env").value_or("");
  if (!std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) {
    // The value is left out of the message, since it is most likely the key itself.
    table.refuse("api_key_env", "must be the name of an environment variable that holds the key.");
  }
  return name;
}

std::filesystem::path read_path(const settings_reader& table, std::string_view name,
                                const std::filesystem::path& folder) {
  const auto path = table.text(name);
  return path ? folder / *path : std::filesystem::path{};
}

std::optional<std::chrono::milliseconds> read_seconds(const settings_reader& table, std::string_view name) {
  const auto seconds = table.number(name, 0.001, 86'400);
  return seconds ? std::optional{std::chrono::milliseconds{static_cast<std::int64_t>(*seconds * 1000)}}
                 : std::nullopt;
}

std::vector<std::string> provider_settings(bool is_local) {
  if (is_local) {
    return {"free", "max_in_flight", "timeout_s", "patience_s", "context_tokens"};
  }
  return {"api",           "base_url",  "api_version",         "api_key_env",       "api_key_file",
          "ca_file",       "free",      "max_in_flight",       "timeout_s",         "patience_s",
          "stream",        "batches",   "requests_per_minute", "tokens_per_minute", "moved_from",
          "extra_headers", "extra_body"};
}

}  // namespace

provider provider::parse(const std::string& name, const json& values, const std::filesystem::path& folder) {
  const bool is_local = name == "local";
  const settings_reader table{values, "providers." + name, provider_settings(is_local)};

  provider parsed;
  parsed.name = name;
  parsed.api = *api_names.find(table.choice("api", api_names.all()).value_or("openai"));
  parsed.base_urls = read_urls(table, "base_url");
  if (parsed.base_urls.empty() && !is_local) {
    table.refuse("base_url", "is missing. Add it, as in base_url = \"http://127.0.0.1:8000/v1\".");
  }
  parsed.moved_from = read_urls(table, "moved_from");
  parsed.extra_headers = read_extra_headers({table.raw("extra_headers"), table.key("extra_headers")});
  parsed.extra_body = read_extra_body({table.raw("extra_body"), table.key("extra_body")});
  parsed.api_version = table.text("api_version").value_or("");
  parsed.api_key_env = read_variable_name(table);
  parsed.api_key_file = read_path(table, "api_key_file", folder);
  parsed.ca_file = read_path(table, "ca_file", folder);
  parsed.free = table.flag("free").value_or(false);
  parsed.in_flight_max = table.integer("max_in_flight", 1, 50'000).value_or(parsed.in_flight_max);
  parsed.timeout = read_seconds(table, "timeout_s").value_or(parsed.timeout);
  parsed.patience = read_seconds(table, "patience_s").value_or(parsed.patience);
  parsed.requests_per_minute = table.number("requests_per_minute", 0.1, 1e9);
  parsed.tokens_per_minute = table.number("tokens_per_minute", 1, 1e12);
  parsed.stream = table.flag("stream");
  parsed.batches = table.flag("batches").value_or(!is_local && parsed.api != wire_api::azure);
  parsed.context_tokens = table.integer("context_tokens", 256, 1 << 20).value_or(parsed.context_tokens);
  return parsed;
}

std::vector<std::string> provider::hosts() const {
  std::vector<std::string> names(base_urls.size());
  std::ranges::transform(base_urls, names.begin(), [](const std::string& url) {
    const auto start = url.find("//") + 2;
    return ascii_lower(url.substr(start, url.find_first_of(":/", start) - start));
  });
  return names;
}

bool provider::is_azure() const {
  return api == wire_api::azure ||
         std::ranges::any_of(hosts(), [](const std::string& host) { return host.ends_with(".azure.com"); });
}

// A pool that keeps one of its servers is the same pool.
bool provider::counts_answers_from(const std::vector<std::string>& earlier_urls) const {
  return earlier_urls.empty() || std::ranges::find_first_of(earlier_urls, base_urls) != earlier_urls.end() ||
         std::ranges::find_first_of(earlier_urls, moved_from) != earlier_urls.end();
}

std::string provider::describe_move(const std::vector<std::string>& earlier_urls) const {
  return fmt::format(
      "The base_url of the provider \"{0}\" has changed, and answers from {1} are stored. If {2} has the "
      "same "
      "models, add moved_from = \"{1}\" under [providers.{0}] in config.toml. If not, give it a provider of "
      "another name, whose answers are bought anew.",
      name, earlier_urls.front(), base_urls.front());
}

}  // namespace understudy::config
