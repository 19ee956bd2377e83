#include "core/text_template.hpp"

#include <kainjow/mustache.hpp>

#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy {
namespace {

namespace mustache = kainjow::mustache;

/// Nested sections multiply, so a short template could otherwise run for years.
constexpr std::size_t sections_rendered_max = 1'000'000;
constexpr std::size_t prompt_bytes_max = 16 << 20;
/// The library buffers a line until it ends, so only an upper bound on its size is known. This limit on that
/// bound is loose enough to refuse no real prompt.
constexpr std::size_t line_bound_max = 16 * prompt_bytes_max;

mustache::data to_mustache(const json& value) {
  if (value.is_object()) {
    mustache::data object;
    for (const auto& [name, child] : value.get_ref<const json::object_t&>()) {
      object[name] = to_mustache(child);
    }
    return object;
  }
  if (value.is_array()) {
    mustache::data list{mustache::data::type::list};
    for (const auto& element : value) {
      list << to_mustache(element);
    }
    return list;
  }
  if (value.is_boolean() || value.is_null()) {
    return {value == true};
  }
  // The library would show a section for an empty string.
  const auto text = to_display_string(value);
  return text.empty() ? mustache::data{false} : mustache::data{text};
}

/// The library's default context would read the value that `{{>name}}` names as a template.
class context_without_partials : public mustache::context<std::string> {
public:
  using context::context;
  const mustache::data* get_partial(const std::string&) const override { return nullptr; }
};

/// The context and the output stream for rendering one prompt. Throws `input_error` once a limit is passed.
class bounded_rendering final : public context_without_partials {
public:
  bounded_rendering(const mustache::data& values, std::size_t source_bytes)
      : context_without_partials{&values}, source_bytes_{source_bytes} {}

  /// Called for each section shown. Until the next one, no part of the source can be output twice.
  void push(const mustache::data* scope) override {
    ++sections_;
    grow_line(source_bytes_);
    context::push(scope);
  }

  const mustache::data* get(const std::string& name) const override {
    const auto* value = context::get(name);
    grow_line(value != nullptr && value->is_string() ? value->string_value().size() : 0);
    return value;
  }

  void operator<<(const std::string& line) {
    text_ += line;
    line_bound_ = 0;
  }

  std::string text() && { return std::move(text_); }

private:
  void grow_line(std::size_t bytes) const {
    line_bound_ += bytes;
    if (sections_ > sections_rendered_max || text_.size() > prompt_bytes_max ||
        line_bound_ > line_bound_max) {
      throw input_error{
          "A template gives a prompt of more than {} MB or {} sections. Do not put a list within itself.",
          prompt_bytes_max >> 20, sections_rendered_max};
    }
  }

  std::size_t source_bytes_;
  std::size_t sections_ = 0;
  mutable std::size_t line_bound_ = 0;
  std::string text_;
};

mustache::mustache parse_template(const std::string& source) {
  mustache::mustache parsed{source};
  if (!parsed.is_valid()) {
    throw input_error{"{} (in bytes from the start). Close every {{{{tag}}}} and section.",
                      parsed.error_message()};
  }
  return parsed;
}

/// Mustache omits a line that holds only a section's tag, but the library does so only if a section is shown
/// on that line. This adds an empty section that is always shown after each such closing tag.
std::string with_tag_lines_marked(std::string_view source) {
  std::vector<std::string> lines;
  for (const auto line : split(source, '\n')) {
    const auto tag = trim(line);
    const bool closes_alone = tag.starts_with("{{/") && tag.find("}}") == tag.size() - 2;
    lines.push_back(std::string{line} + (closes_alone ? "{{^-}}{{/-}}" : ""));
  }
  return join(lines, "\n");
}

/// Literal text, and the tag that follows it.
struct template_token {
  std::string_view text;
  /// The tag's first character, such as '#'. It is '&' for every variable, and '!' if there is no tag.
  char sigil = '!';
  std::string name;
};

/// Lists the tags of a well-formed template, which the library has no public interface for.
std::vector<template_token> tokens_of(std::string_view source) {
  std::vector<template_token> tokens;
  std::string_view opening = "{{";
  std::string_view closing = "}}";
  for (auto start = source.find(opening); start != std::string_view::npos; start = source.find(opening)) {
    auto& token = tokens.emplace_back(template_token{source.substr(0, start)});
    const bool is_triple = opening == "{{" && closing == "}}" && source.substr(start).starts_with("{{{");
    source.remove_prefix(start + (is_triple ? 3 : opening.size()));
    const auto end = is_triple ? "}}}" : closing;
    const auto tag = trim(source.substr(0, source.find(end)));
    source.remove_prefix(source.find(end) + end.size());
    if (tag.starts_with('=')) {
      const auto delimiters = trim(tag.substr(1, tag.size() - 2));
      opening = delimiters.substr(0, delimiters.find(' '));
      closing = trim(delimiters.substr(opening.size()));
    } else {
      const bool has_sigil = !is_triple && tag.find_first_of("#^/>&!") == 0;
      token.sigil = has_sigil ? tag.front() : '&';
      token.name = trim(tag.substr(has_sigil ? 1 : 0));
    }
  }
  tokens.push_back({source});
  return tokens;
}

[[noreturn]] void refuse_unknown(const std::string& name, const json& shape) {
  for (const auto& [list, value] : shape.items()) {
    if (first_of(value).contains(name)) {
      throw input_error{"{{{{{0}}}}} belongs between {{{{#{1}}}}} and {{{{/{1}}}}}.", name, list};
    }
  }
  throw input_error{"It is given nothing called \"{}\". {}", name, suggest(name, names_in(shape))};
}

void check_token(const template_token& token, const json& shape) {
  const auto& [text, sigil, name] = token;
  for (const auto& variable : names_in(shape)) {
    if (contains(text, fmt::format("{{{}}}", variable))) {
      throw input_error{"{{{0}}} would be sent as it is. Write {{{{{0}}}}}.", variable};
    }
  }
  if (sigil == '>') {
    throw input_error{"{{{{>{0}}}}} is a partial, which is not supported. Write {{{{{0}}}}}.", name};
  }
  if (sigil != '!' && sigil != '/' && !shape.contains(name)) {
    refuse_unknown(name, shape);
  }
  if (sigil == '&' && shape.at(name).is_array()) {
    throw input_error{
        "{0} is a list. Write what each entry is to show between {{{{#{0}}}}} and {{{{/{0}}}}}.", name};
  }
}

}  // namespace

struct text_template::parsed {
  std::string source;
  escaping escape;
  /// The library's `render` is not const, but changes the template only for lambdas and partials.
  mutable mustache::mustache renderer;
};

text_template::text_template(std::string_view source, escaping escape) {
  // The source is parsed unchanged first, so that an error gives the true position.
  parse_template(std::string{source});
  auto renderer = parse_template(with_tag_lines_marked(source));
  if (escape == escaping::none) {
    renderer.set_custom_escape([](const std::string& text) { return text; });
  }
  parsed_ = std::make_shared<parsed>(parsed{std::string{source}, escape, std::move(renderer)});
}

void text_template::check_against(const json& shape) const {
  std::vector<json> scopes(1, shape);
  for (const auto& token : tokens_of(parsed_->source)) {
    check_token(token, scopes.back());
    if (token.sigil == '/') {
      scopes.pop_back();
    } else if (token.sigil == '#' || token.sigil == '^') {
      auto inner = scopes.back();
      if (const auto& entry = first_of(scopes.back().at(token.name));
          token.sigil == '#' && entry.is_object()) {
        inner.update(entry);
      }
      scopes.push_back(std::move(inner));
    }
  }
}

std::string text_template::render(const json& values) const {
  const auto data = to_mustache(values);
  if (parsed_->escape == escaping::html) {
    // Pages need no limit: they come from built-in templates, and are as long as the results.
    context_without_partials context{&data};
    return parsed_->renderer.render(context);
  }
  bounded_rendering rendering{data, parsed_->source.size()};
  parsed_->renderer.render(rendering, rendering);
  return std::move(rendering).text();
}

}  // namespace understudy
