#include "core/text_template.hpp"

#include <kainjow/mustache.hpp>

#include <ranges>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace understudy {
namespace {

namespace mustache = kainjow::mustache;

using component = mustache::component<std::string>;

/// Sections within sections multiply, so a short template could otherwise run for years.
constexpr std::size_t sections_filled_max = 1'000'000;
constexpr std::size_t prompt_bytes_max = 16 << 20;

/// Fills the library's parsed tags in. Its own renderer takes values only in its own type, and copies each
/// text five times.
class filling {
public:
  filling(const json& values, text_template::escaping escape) : scopes_{&values}, escape_{escape} {}

  std::string text_of(const component& whole) && {
    add_children(whole);
    end_line("");
    return std::move(text_);
  }

private:
  void add_children(const component& parent) {
    using enum mustache::tag_type;
    for (const auto& part : parent.children) {
      const auto& [name, type] = std::tie(part.tag.name, part.tag.type);
      if (part.is_newline()) {
        end_line(part.text);
      } else if (type == text) {
        text_ += part.text;
      } else if (type == variable || type == unescaped_variable) {
        add_value(find(name), type == variable && escape_ == text_template::escaping::html);
      } else if (type == section_begin || type == section_begin_inverted) {
        add_section(part, find(name), type == section_begin_inverted);
      }
    }
  }

  void add_value(const json* value, bool as_html) {
    if (value && value->is_number()) {
      text_ += to_text(*value);
    } else if (value && value->is_string()) {
      const auto& words = value->get_ref<const std::string&>();
      as_html ? text_ += mustache::html_escape(words) : text_ += words;
    }
  }

  void add_section(const component& section, const json* value, bool is_inverted) {
    if (is_inverted == (value != nullptr && counts_as_true(*value))) {
      return;
    }
    if (is_inverted || !value->is_array()) {
      add_within(section, value ? *value : *scopes_.back());
      return;
    }
    for (const auto& entry : *value) {
      add_within(section, entry);
    }
  }

  void add_within(const component& section, const json& scope) {
    // Pages are made from our own templates, and are as long as their results.
    if (escape_ == text_template::escaping::none &&
        (++sections_filled_ > sections_filled_max || text_.size() > prompt_bytes_max)) {
      throw input_error{
          "A template gives a prompt of more than {} MB or {} sections. Do not put a list within itself.",
          prompt_bytes_max >> 20, sections_filled_max};
    }
    line_has_section_tag_ = true;
    scopes_.push_back(&scope);
    add_children(section);
    scopes_.pop_back();
    line_has_section_tag_ = true;
  }

  void end_line(std::string_view line_break) {
    if (std::exchange(line_has_section_tag_, false) &&
        text_.find_first_not_of(" \t", line_start_) == std::string::npos) {
      text_.resize(line_start_);
    } else {
      text_ += line_break;
    }
    line_start_ = text_.size();
  }

  const json* find(std::string_view name) const {
    for (const auto* scope : std::views::reverse(scopes_)) {
      if (const auto* value = name == "." ? scope : at_path(*scope, name)) {
        return value;
      }
    }
    return nullptr;
  }

  static const json* at_path(const json& scope, std::string_view path) {
    const auto dot = path.find('.');
    const auto found = scope.find(path.substr(0, dot));
    if (found == scope.end()) {
      return nullptr;
    }
    return dot == std::string_view::npos ? &*found : at_path(*found, path.substr(dot + 1));
  }

  static bool counts_as_true(const json& value) {
    if (value.is_string()) {
      return !value.get_ref<const std::string&>().empty();
    }
    return value.is_boolean() ? value.get<bool>() : value.is_object() || !value.empty();
  }

  std::vector<const json*> scopes_;
  text_template::escaping escape_;
  std::string text_;
  std::size_t sections_filled_ = 0;
  std::size_t line_start_ = 0;
  bool line_has_section_tag_ = false;
};

component parse_tags(const std::string& source) {
  mustache::context<std::string> values;
  mustache::context_internal<std::string> state{values};
  component root;
  std::string problem;
  const mustache::parser<std::string> parser{source, state, root, problem};
  if (!problem.empty()) {
    throw input_error{"{} (in bytes from the start). Close every {{{{tag}}}} and section.", problem};
  }
  return root;
}

/// The library makes a part of each word and each space.
component with_words_joined(component whole) {
  const auto is_words = [](const component& part) { return part.is_text() && !part.is_newline(); };
  for (auto& part : std::exchange(whole.children, {})) {
    if (is_words(part) && !whole.children.empty() && is_words(whole.children.back())) {
      whole.children.back().text += part.text;
    } else {
      whole.children.push_back(with_words_joined(std::move(part)));
    }
  }
  return whole;
}

/// Mustache leaves out a line that holds only a section's tag. That is noticed only if some section is
/// shown on that line, so each such closing tag gets an empty one that always is.
std::string with_tag_lines_marked(std::string_view source) {
  std::vector<std::string> lines;
  for (const auto line : split(source, '\n')) {
    const auto tag = trim(line);
    const bool closes_alone = tag.starts_with("{{/") && tag.find("}}") == tag.size() - 2;
    lines.push_back(std::string{line} + (closes_alone ? "{{^-}}{{/-}}" : ""));
  }
  return join(lines, "\n");
}

[[noreturn]] void refuse_unknown(const std::string& name, const json& shape) {
  std::vector<std::string> names;
  for (const auto& [known, value] : shape.items()) {
    if (first_of(value).contains(name)) {
      throw input_error{"{{{{{0}}}}} belongs between {{{{#{1}}}}} and {{{{/{1}}}}}.", name, known};
    }
    names.push_back(known);
  }
  throw input_error{"It is given nothing called \"{}\". {}", name, suggest(name, names)};
}

void check_tags(const component& part, const json& shape) {
  using enum mustache::tag_type;
  const auto& [name, type] = std::tie(part.tag.name, part.tag.type);
  for (const auto& known : shape.items()) {
    if (part.is_text() && contains(part.text, '{' + known.key() + '}')) {
      throw input_error{"{{{0}}} would be sent as it is. Write {{{{{0}}}}}.", known.key()};
    }
  }
  if (type == partial) {
    // The library would read the value of that name as a template.
    throw input_error{"{{{{>{0}}}}} is a partial, which is not supported. Write {{{{{0}}}}}.", name};
  }
  const bool is_value = type == variable || type == unescaped_variable;
  if ((is_value || type == section_begin || type == section_begin_inverted) && !shape.contains(name)) {
    refuse_unknown(name, shape);
  }
  if (is_value && shape.at(name).is_array()) {
    throw input_error{
        "{0} is a list. Write what each entry is to show between {{{{#{0}}}}} and {{{{/{0}}}}}.", name};
  }
  auto inner = shape;
  if (const auto& entry = first_of(member(shape, name)); type == section_begin && entry.is_object()) {
    inner.update(entry);
  }
  for (const auto& child : part.children) {
    check_tags(child, inner);
  }
}

}  // namespace

struct text_template::parsed {
  /// Mistakes are reported from these, so that their places are those in the source.
  component tags;
  component tags_to_fill;
  escaping escape;
};

text_template::text_template(std::string_view source, escaping escape)
    : parsed_{std::make_shared<parsed>(parsed{parse_tags(std::string{source}),
                                              with_words_joined(parse_tags(with_tag_lines_marked(source))),
                                              escape})} {}

void text_template::check_against(const json& shape) const {
  check_tags(parsed_->tags, shape);
}

std::string text_template::render(const json& values) const {
  return filling{values, parsed_->escape}.text_of(parsed_->tags_to_fill);
}

}  // namespace understudy
