#include "datasets/html.hpp"

#include <gumbo.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "core/text.hpp"

// Gumbo knows the tags and entities. It never gets a whole text, since an HTML parser would swallow prose in
// angle brackets, and recurses on nesting.

namespace understudy::datasets {
namespace {

constexpr std::array block_tags{GUMBO_TAG_P,     GUMBO_TAG_DIV, GUMBO_TAG_LI,        GUMBO_TAG_UL,
                                GUMBO_TAG_OL,    GUMBO_TAG_H1,  GUMBO_TAG_H2,        GUMBO_TAG_H3,
                                GUMBO_TAG_H4,    GUMBO_TAG_H5,  GUMBO_TAG_H6,        GUMBO_TAG_HR,
                                GUMBO_TAG_TABLE, GUMBO_TAG_TR,  GUMBO_TAG_BLOCKQUOTE};

/// The character that `&name;` stands for, or `entity` itself if it stands for none.
std::string decode_entity(std::string_view entity) {
  using spelling = std::pair<std::string_view, std::string_view>;
  static constexpr std::array common{spelling{"&#34;", "\""}, spelling{"&quot;", "\""},
                                     spelling{"&amp;", "&"},  spelling{"&#39;", "'"},
                                     spelling{"&nbsp;", " "}, spelling{"&#160;", " "}};
  if (const auto match = std::ranges::find(common, entity, &spelling::first); match != common.end()) {
    return std::string{match->second};
  }
  const auto page = "<html lang=\"" + std::string{entity} + "\">";
  const auto destroy = [](GumboOutput* output) { gumbo_destroy_output(&kGumboDefaultOptions, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> parsed{gumbo_parse(page.c_str()), destroy};
  return gumbo_get_attribute(&parsed->root->v.element.attributes, "lang")->value;
}

/// True for a byte that may start markup, a control character or a no-break space. Other bytes are copied
/// unchanged.
constexpr auto may_start_markup = [](unsigned char c) {
  return c == '<' || c == '&' || c == '[' || c == 0xC2 || (c < ' ' && c != '\n' && c != '\t');
};

class markup_remover {
public:
  explicit markup_remover(std::string_view text) : rest_{text} {}

  std::string run() && {
    while (!rest_.empty()) {
      text_ += take(std::ranges::find_if(rest_, may_start_markup) - rest_.begin());
      if (!take_break() && !take_tag() && !take_comment() && !take_entity() && !take_amazon_mark() &&
          !take_invisible()) {
        text_ += take(1);
      }
    }
    return std::string{trim(text_)};
  }

private:
  std::string_view take(std::size_t size) {
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  /// Takes what `pattern` matches at the front, if it does.
  template <class... Groups>
  bool take(const RE2& pattern, Groups*... groups) {
    re2::StringPiece input{rest_};
    const bool matched = RE2::Consume(&input, pattern, groups...);
    take(rest_.size() - input.size());
    return matched;
  }

  /// Ends the line, unless the text already ends with `enough`.
  void break_line(std::string_view enough) {
    while (text_.ends_with(' ')) {
      text_.pop_back();
    }
    text_ += text_.ends_with(enough) ? "" : "\n";
    take(rest_.find_first_not_of(" \n"));
  }

  /// By far the commonest tag, in its commonest spelling.
  bool take_break() {
    constexpr std::string_view tag = "<br />";
    if (!rest_.starts_with(tag)) {
      return false;
    }
    take(tag.size());
    break_line("\n\n");
    return true;
  }

  bool take_tag() {
    // Without a "=", words after the name are prose: "<a little bit>".
    static const RE2 pattern{R"(<(/?)([a-zA-Z][a-zA-Z0-9]*)(?:\s[^<>=]*=[^<>]*|\s*/?)>)"};
    const auto start = rest_;
    std::string slash;
    std::string name;
    if (!rest_.starts_with('<') || !take(pattern, &slash, &name)) {
      return false;
    }
    const auto tag = gumbo_tag_enum(name.c_str());
    if (tag == GUMBO_TAG_UNKNOWN) {
      rest_ = start;
      return false;
    }
    if (tag == GUMBO_TAG_BR) {
      break_line("\n\n");
    } else if (std::ranges::count(block_tags, tag) > 0) {
      break_line("\n");
    } else if (slash.empty() && (tag == GUMBO_TAG_SCRIPT || tag == GUMBO_TAG_STYLE)) {
      skip_to("</");
    } else if (!slash.empty() && (tag == GUMBO_TAG_TD || tag == GUMBO_TAG_TH)) {
      text_ += ' ';
    }
    return true;
  }

  bool take_comment() {
    if (!rest_.starts_with("<!--") || !skip_to("-->")) {
      return false;
    }
    take(3);
    return true;
  }

  bool skip_to(std::string_view end) {
    // Searching only so far keeps a text full of unclosed openings from taking quadratic time.
    constexpr std::size_t hidden_bytes_max = 8192;
    const auto position = rest_.substr(0, hidden_bytes_max).find(end);
    take(position == std::string_view::npos ? 0 : position);
    return position != std::string_view::npos;
  }

  bool take_entity() {
    static const RE2 pattern{R"((&(?:#\d{1,7}|#[xX][[:xdigit:]]{1,6}|[[:alnum:]]{2,32});))"};
    std::string entity;
    if (!rest_.starts_with('&') || !take(pattern, &entity)) {
      return false;
    }
    text_ += decode_entity(entity);
    return true;
  }

  /// `[[VIDEOID:...]]` shows nothing, and `[[ASIN:id words]]` shows its words.
  bool take_amazon_mark() {
    static const RE2 pattern{R"(\[\[(?:VIDEOID|ASIN):\w+ ?([^\[\]]*)\]\])"};
    std::string words;
    if (!rest_.starts_with("[[") || !take(pattern, &words)) {
      return false;
    }
    text_ += plain_text(words);
    return true;
  }

  /// Control characters and a terminal's colour codes are removed, and a no-break space becomes a plain one.
  bool take_invisible() {
    static const RE2 control{R"(\x1b\[[\d;]*m|[\x00-\x1f])"};
    constexpr std::string_view no_break_space = "\u00A0";
    if (rest_.starts_with(no_break_space)) {
      take(no_break_space.size());
      text_ += ' ';
      return true;
    }
    if (rest_.starts_with('\r') && !rest_.starts_with("\r\n")) {
      text_ += '\n';
    }
    return !rest_.empty() && take(control);
  }

  std::string_view rest_;
  std::string text_;
};

}  // namespace

std::string plain_text(std::string_view marked_up) {
  return markup_remover{marked_up}.run();
}

}  // namespace understudy::datasets
