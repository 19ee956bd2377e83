#include "datasets/lorebook.hpp"

#include <re2/re2.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::datasets {
namespace {

/// How many times the entries that were found are searched for further keys.
constexpr int lore_recursions_max = 3;

/// SillyTavern's `selectiveLogic`: how many of the secondary keys must occur.
enum class secondary_logic { any, not_all, none, all };

/// Some editors write a number as text.
json number_at(const json& object, std::string_view name) {
  const auto& value = member(object, name);
  return value.is_string() ? parse_json(to_display_string(value)).value_or(nullptr) : value;
}

std::optional<std::int64_t> whole_number_at(const json& object, std::string_view name) {
  return count_at({{"value", number_at(object, name)}}, "value");
}

/// A key as a regular expression. A plain one matches whole words, in scripts that space them.
std::string key_pattern(const std::string& key, bool ignores_case, bool whole_words) {
  static const RE2 slashed{"(?s)/(.+)/([gimsuy]*)"};
  static const RE2 starts_word{R"(^\w)"};
  static const RE2 ends_word{R"(\w$)"};
  std::string pattern;
  if (std::string flags; RE2::FullMatch(key, slashed, &pattern, &flags)) {
    std::erase_if(flags, [](char flag) { return flag != 'i' && flag != 'm' && flag != 's'; });
    return flags.empty() ? pattern : fmt::format("(?{}){}", flags, pattern);
  }
  const auto edge = [&](const RE2& word) { return whole_words && RE2::PartialMatch(key, word) ? "\\b" : ""; };
  return fmt::format("{}{}{}{}", ignores_case ? "(?i)" : "", edge(starts_word), RE2::QuoteMeta(key),
                     edge(ends_word));
}

/// An expression that does not compile never matches, as the V3 specification requires.
std::shared_ptr<const RE2> compiled_key(const std::string& key) {
  RE2::Options options{RE2::Quiet};
  options.set_max_mem(128 << 10);
  return std::make_shared<RE2>(key_pattern(key, true, true), options);
}

/// One element of `entries`, with the settings that SillyTavern keeps in its `extensions`.
class card_entry {
public:
  card_entry(const json& fields, macro_expander& macros) : fields_{fields}, macros_{macros} {
    std::string body;
    const auto content = text_at(fields, "content");
    for (const auto line : split(content, '\n')) {
      if (trim(line).starts_with("@@")) {
        add_decorator(trim(line));
      } else {
        body.append(line) += '\n';
      }
    }
    text_ = macros.expand(std::move(body));
  }

  void add_to(lorebook& read, const json& book) const {
    const bool is_forced = decorators_.contains("activate");
    if (text_.empty() || member(fields_, "enabled") == false ||
        (!is_forced && (decorators_.contains("dont_activate") || number("is_greeting").value_or(0) > 0))) {
      return;
    }
    const bool is_constant = is_forced || member(fields_, "constant") == true;
    auto entry = is_forced ? lore_entry{text_} : with_conditions(book, is_constant);
    if (entry.keys.empty() && entry.with.empty() && entry.without.empty() && entry.after_replies == 0) {
      (is_constant ? read.constant : read.unkeyed).push_back(text_);
    } else if (is_constant || !entry.keys.empty()) {
      read.unusable_keys +=
          std::ranges::count_if(entry.keys, [](const auto& key) { return !compiled_key(key)->ok(); });
      read.keyed.push_back(std::move(entry));
    }
  }

private:
  /// A decorator with three marks is a fallback, for when the one before it is not known.
  void add_decorator(std::string_view line) {
    static const std::set<std::string> known{"activate",    "dont_activate",   "activate_only_after",
                                             "is_greeting", "additional_keys", "exclude_keys",
                                             "scan_depth"};
    const bool is_fallback = line.starts_with("@@@");
    if (is_fallback && knows_last_decorator_) {
      return;
    }
    line.remove_prefix(is_fallback ? 3 : 2);
    const std::string name{line.substr(0, line.find(' '))};
    knows_last_decorator_ = known.contains(name);
    decorators_.emplace(name, trim(line.substr(name.size())));
  }

  std::string decorator(const std::string& name) const {
    return decorators_.contains(name) ? decorators_.at(name) : "";
  }

  std::optional<std::int64_t> number(const std::string& name) const {
    return whole_number_at({{name, decorator(name)}}, name);
  }

  const json& extension(std::string_view name) const { return member(member(fields_, "extensions"), name); }

  /// The key in a form that needs no setting beside it.
  std::string plain_key(const std::string& key) const {
    const bool ignores_case =
        member(fields_, "case_sensitive") != true && extension("case_sensitive") != true;
    // SillyTavern sets `use_regex` on every entry, and means only the keys between slashes.
    if (member(fields_, "use_regex") == true && extension("selectiveLogic").is_null() &&
        !key.starts_with('/') && key.find_first_of("\\|[(*+?^$") != std::string::npos) {
      return fmt::format("/{}/{}", key, ignores_case ? "i" : "");
    }
    const bool whole_words = extension("match_whole_words") != false;
    return ignores_case && whole_words ? key : '/' + key_pattern(key, ignores_case, whole_words) + '/';
  }

  /// `list` is a list of keys, or one text with commas between them.
  std::vector<std::string> keys_in(const json& list) const {
    std::vector<std::string> keys;
    for (const auto& each : list.is_string() ? json(split_trimmed(list.get<std::string>(), ',')) : list) {
      if (const auto key =
              each.is_primitive() && !each.is_null() ? macros_.expand(to_display_string(each)) : "";
          !key.empty()) {
        keys.push_back(plain_key(key));
      }
    }
    return keys;
  }

  void add_secondary_keys(lore_entry& entry) const {
    const auto keys = keys_in(member(fields_, "secondary_keys"));
    const auto logic = static_cast<secondary_logic>(
        whole_number_at(member(fields_, "extensions"), "selectiveLogic").value_or(0) % 4);
    auto& lists = logic == secondary_logic::any || logic == secondary_logic::all ? entry.with : entry.without;
    if (logic == secondary_logic::any || logic == secondary_logic::none) {
      lists.push_back(keys);
    } else {
      std::ranges::transform(keys, std::back_inserter(lists),
                             [](const auto& key) { return std::vector{key}; });
    }
  }

  lore_entry with_conditions(const json& book, bool is_constant) const {
    const auto& extensions = member(fields_, "extensions");
    const auto depth =
        whole_number_at(extensions, "scan_depth").value_or(whole_number_at(book, "scan_depth").value_or(2));
    const auto bounded = [](std::int64_t count) { return std::min<std::size_t>(count, lore_messages_max); };
    lore_entry entry{
        .text = text_,
        .scan_depth = bounded(number("scan_depth").value_or(depth)),
        .after_replies = bounded(number("activate_only_after").value_or(0)),
        .recursive = member(book, "recursive_scanning") == true && extension("exclude_recursion") != true};
    if (!is_constant) {
      entry.keys = keys_in(member(fields_, "keys"));
    }
    if (!entry.keys.empty() && member(fields_, "selective") == true) {
      add_secondary_keys(entry);
    }
    entry.with.push_back(keys_in(decorator("additional_keys")));
    if (auto excluded = keys_in(decorator("exclude_keys")); !excluded.empty()) {
      // Left out for one of these, or for one key of each earlier list.
      std::erase(entry.without, std::vector<std::string>{});
      entry.without.resize(std::max<std::size_t>(entry.without.size(), 1));
      for (auto& list : entry.without) {
        list.insert(list.end(), excluded.begin(), excluded.end());
      }
    }
    std::erase(entry.with, std::vector<std::string>{});
    std::erase(entry.without, std::vector<std::string>{});
    return entry;
  }

  const json& fields_;
  macro_expander& macros_;
  std::string text_;
  std::map<std::string, std::string> decorators_;
  bool knows_last_decorator_ = false;
};

}  // namespace

lorebook read_lorebook(const json& book, macro_expander& macros) {
  std::multimap<double, const json*> ordered;
  for (const auto& fields : member(book, "entries")) {
    const auto order = number_at(fields, "insertion_order");
    ordered.emplace(order.is_number() ? order.get<double>() : 0, &fields);
  }
  if (ordered.size() > lore_entries_max) {
    throw input_error{"The card's lorebook has more than {} entries. Remove some.", lore_entries_max};
  }
  lorebook read{.token_budget = whole_number_at(book, "token_budget").value_or(0)};
  for (const auto& [order, fields] : ordered) {
    card_entry{*fields, macros}.add_to(read, book);
  }
  return read;
}

lore_matcher::lore_matcher(std::vector<lore_entry> entries) : entries_{std::move(entries)} {
  for (const auto& entry : entries_) {
    for (const auto& lists : {std::vector<std::vector<std::string>>{entry.keys}, entry.with, entry.without}) {
      for (const auto& keys : lists) {
        for (const auto& key : keys) {
          expressions_.emplace(key, nullptr);
        }
      }
    }
  }
  if (expressions_.size() > lore_keys_max) {
    throw input_error{"The character's lore has more than {} keys. Remove some.", lore_keys_max};
  }
  for (auto& [key, expression] : expressions_) {
    expression = compiled_key(key);
  }
}

bool lore_matcher::is_called_for(const lore_entry& entry, const std::vector<std::string_view>& texts) const {
  const auto one_occurs = [&](const std::vector<std::string>& keys) {
    return std::ranges::any_of(keys, [&](const auto& key) {
      const auto& expression = *expressions_.at(key);
      return std::ranges::any_of(texts, [&](auto text) { return RE2::PartialMatch(text, expression); });
    });
  };
  return (entry.keys.empty() || one_occurs(entry.keys)) && std::ranges::all_of(entry.with, one_occurs) &&
         (entry.without.empty() || !std::ranges::all_of(entry.without, one_occurs));
}

std::vector<std::string> lore_matcher::texts_for(const std::vector<std::string_view>& messages,
                                                 std::size_t replies, std::size_t tokens_max) const {
  std::map<std::size_t, std::string_view> found;
  std::size_t tokens = 0;
  for (int pass = 0; pass <= lore_recursions_max; ++pass) {
    const auto before = found;
    for (auto index = entries_.size(); index-- > 0;) {
      const auto& entry = entries_[index];
      if (found.contains(index) || replies < entry.after_replies || (pass > 0 && !entry.recursive)) {
        continue;
      }
      std::vector texts(
          messages.end() - static_cast<std::ptrdiff_t>(std::min(messages.size(), entry.scan_depth)),
          messages.end());
      std::ranges::transform(before, std::back_inserter(texts), [](const auto& each) { return each.second; });
      if (is_called_for(entry, texts) && tokens + approximate_tokens(entry.text) <= tokens_max) {
        tokens += approximate_tokens(entry.text);
        found.emplace(index, entry.text);
      }
    }
    if (found.size() == before.size()) {
      break;
    }
  }
  std::vector<std::string> texts;
  std::ranges::transform(found, std::back_inserter(texts),
                         [](const auto& each) { return std::string{each.second}; });
  return texts;
}

}  // namespace understudy::datasets
