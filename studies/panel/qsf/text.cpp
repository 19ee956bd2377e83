#include "studies/panel/qsf/text.hpp"

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/html.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t text_bytes_max = 1 << 20;

std::string on_one_line(std::string text) {
  static const RE2 spaces{R"(\s+)"};
  RE2::GlobalReplace(&text, spaces, " ");
  return trimmed(std::move(text));
}

}  // namespace

std::string replace_each(std::string_view text, const RE2& pattern,
                         const std::function<std::string(const std::string&)>& replace) {
  std::string replaced;
  re2::StringPiece rest{text};
  const auto* copied_to = text.data();
  for (re2::StringPiece match; RE2::FindAndConsume(&rest, pattern, &match); copied_to = rest.data()) {
    replaced.append(copied_to, match.data()).append(replace({match.data(), match.size()}));
    if (replaced.size() > text.size() + text_bytes_max) {
      throw input_error{"Piped text adds more than a megabyte to a question. Shorten it."};
    }
  }
  return replaced.append(copied_to, text.data() + text.size());
}

void substitute(json& value, std::string_view code, std::string_view replacement) {
  if (value.is_string() && contains(value.get_ref<const std::string&>(), code)) {
    value = replace_each(value.get_ref<const std::string&>(), RE2{fmt::format("({})", RE2::QuoteMeta(code))},
                         [&](const std::string&) { return std::string{replacement}; });
  } else if (value.is_structured()) {
    for (auto& each : value) {
      substitute(each, code, replacement);
    }
  }
}

std::string read_html(std::string_view html, losses& lost) {
  static const RE2 picture{R"((?i)<(?:img|svg)\b)"};
  static const RE2 media{R"((?i)<(?:video|audio|iframe|embed|object|script)\b)"};
  static const RE2 cell{R"((?i)(<t[dh]\b.*?</t[dh]>))"};
  static const RE2 line_tag{R"((?i)</?(?:br|p|div|li|ul|ol|h\d)\b[^<>]*>)"};
  static const RE2 last_bar{R"((?i)\| </tr>)"};
  static const RE2 item{R"((?i)(<li\b[^<>]*>))"};
  static const RE2 spaces{R"( {2,})"};
  static const RE2 line_ends{R"( ?\n ?)"};
  static const RE2 blank_lines{R"(\n{3,})"};
  static const RE2 braces{R"(\{\{)"};
  if (RE2::PartialMatch(html, picture)) {
    lost.insert("A picture is left out. Describe it in words.");
  }
  if (RE2::PartialMatch(html, media)) {
    lost.insert("A video, sound, script or embedded page is left out.");
  }
  auto text = on_one_line(replace_each(on_one_line(std::string{html}), cell, [](std::string inside) {
    static const RE2 inner_break{R"((?i)(?:<br\b[^<>]*>\s*)+([^<\s]|<[^/]))"};
    RE2::GlobalReplace(&inside, inner_break, R"(; \1)");
    RE2::GlobalReplace(&inside, line_tag, " ");
    return inside + "| ";
  }));
  RE2::GlobalReplace(&text, last_bar, "</tr>");
  RE2::GlobalReplace(&text, item, R"(\1- )");
  text = datasets::plain_text(text);
  RE2::GlobalReplace(&text, spaces, " ");
  RE2::GlobalReplace(&text, line_ends, "\n");
  RE2::GlobalReplace(&text, blank_lines, "\n\n");
  while (RE2::GlobalReplace(&text, braces, "{ {") > 0) {
    lost.insert(R"("{{" is written "{ {", since it would start a tag.)");
  }
  return text;
}

std::string read_label(std::string_view html, losses& lost) {
  return pipe_text(on_one_line(read_html(html, lost)), [](const std::string&) { return ""; }, lost);
}

std::string pipe_text(std::string_view text, const std::function<std::string(const std::string&)>& tag_of,
                      losses& lost) {
  static const RE2 code{R"((\$e?\{(?:\w+://| )[^{}]*\}))"};
  static const RE2 brace_before_tag{R"(\{\{\{)"};
  auto piped = replace_each(text, code, [&](const std::string& found) {
    auto tag = tag_of(found.substr(2, found.size() - 3));
    if (tag.empty()) {
      lost.insert(fmt::format("The piped text {} is written \"[…]\". Replace it.", abbreviate(found, 80)));
      tag = "[…]";
    }
    return tag;
  });
  RE2::GlobalReplace(&piped, brace_before_tag, "{ {{");
  return piped;
}

}  // namespace understudy::panel::qsf
