#include "studies/character/questions.hpp"

#include <re2/re2.h>

#include "core/text.hpp"
#include "metrics/cosine.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::character {
namespace {

constexpr double question_similarity_max = 0.8;
constexpr std::size_t questions_per_call_max = 8;
/// The teacher is shown this many of the latest questions, so that it does not repeat them.
constexpr std::size_t kept_shown_max = 24;
constexpr std::size_t question_bytes_max = 1000;

/// The search for one rule's questions.
struct question_search {
  std::vector<std::string> kept;
  int rounds = 0;
  std::size_t attempts = 0;
  std::size_t too_alike = 0;
  std::size_t off_target = 0;
};

class question_writer {
public:
  question_writer(simulation::context& ctx, const shared_state& state, const rule& target, bool is_outside)
      : ctx_{ctx}, state_{state}, target_{target}, is_outside_{is_outside} {}

  task<question_search> search() {
    const auto count_needed = is_outside_ ? state_.settings->outside_questions_to_write(target_)
                                          : state_.settings->questions_to_write();
    while (search_.kept.size() < count_needed && search_.attempts < state_.settings->question_attempts) {
      const auto count =
          std::min({count_needed - search_.kept.size(), state_.settings->question_attempts - search_.attempts,
                    questions_per_call_max});
      const auto drafts = co_await draft(count);
      // A reply with nothing in it uses up attempts too.
      search_.attempts += drafts.empty() ? count : drafts.size();
      ++search_.rounds;
      co_await keep_usable(drafts);
    }
    co_return search_;
  }

private:
  task<std::vector<std::string>> draft(std::size_t count) {
    json values{{"rule", target_.text}, {"count", count}, {"has_kept", !search_.kept.empty()}};
    if (target_.has_situation()) {
      values[target_.when.has_value() == is_outside_ ? "outside" : "within"] =
          target_.when.value_or(target_.unless.value_or(""));
    }
    for (const auto& text : std::span{search_.kept}.last(std::min(search_.kept.size(), kept_shown_max))) {
      values["kept"].push_back({{"text", text}});
    }
    const auto reply = co_await simulation::ask(
        ctx_, simulation::message_to("teacher", state_.render("questions", values), 1),
        {is_outside_ ? "write outside" : "write", search_.rounds});
    is_dry_run_ = reply.placeholder_kind != placeholder::no;
    auto drafts = is_dry_run_ ? std::vector<std::string>{} : questions_in(reply);
    while (is_dry_run_ && drafts.size() < count) {
      drafts.push_back(fmt::format("{} {}", drafts.size(), reply.text.substr(0, 60)));
    }
    drafts.resize(std::min(drafts.size(), count));
    co_return drafts;
  }

  task<> keep_usable(std::vector<std::string> drafts) {
    auto texts = search_.kept;
    texts.insert(texts.end(), drafts.begin(), drafts.end());
    auto vectors = co_await ctx_.embed(state_.settings->embedding_model, std::move(texts));
    const std::vector<embedding> drafted{vectors.end() - std::ssize(drafts), vectors.end()};
    vectors.resize(search_.kept.size());
    const auto is_new = [&](std::size_t index) {
      return is_dry_run_ || std::ranges::none_of(vectors, [&](const embedding& kept) {
               return metrics::cosine(kept.values, drafted[index].values) > question_similarity_max;
             });
    };

    std::vector<task<bool>> trials;
    trials.reserve(drafts.size());
    for (const auto& text : drafts) {
      trials.push_back(is_on_target(is_new(trials.size()) ? std::optional{text} : std::nullopt));
    }
    const auto on_target = co_await when_all(std::move(trials));
    for (std::size_t index = 0; index < drafts.size(); ++index) {
      if (!is_new(index)) {
        ++search_.too_alike;
      } else if (!on_target[index]) {
        ++search_.off_target;
      } else {
        search_.kept.push_back(drafts[index]);
        vectors.push_back(drafted[index]);
      }
    }
  }

  /// Whether the question is on the right side of the rule's situation, and if that is inside, whether the
  /// rule applies to the character's reply. False if there is no question or no usable reply.
  task<bool> is_on_target(std::optional<std::string> text) const try {
    if (!text ||
        (co_await target_.holds_for(ctx_, state_.setup->prompts, *text) == is_outside_ && !is_dry_run_)) {
      co_return false;
    }
    co_return is_outside_ ||
        (co_await state_.answer(ctx_, target_, *text, {}, simulation::reply_temperature, {"try"}))
            .check.on_target;
  } catch (const simulation::unit_failure&) {
    co_return false;
  }

  simulation::context& ctx_;
  const shared_state& state_;
  const rule& target_;
  bool is_outside_;
  question_search search_;
  bool is_dry_run_ = false;
};

std::vector<question> in_halves(const std::vector<std::string>& texts, bool is_outside, std::uint64_t seed) {
  std::vector<question> questions(texts.size());
  std::ranges::transform(texts, questions.begin(),
                         [&](const auto& text) { return question{text, false, is_outside}; });
  split_in_half(questions, seed);
  return questions;
}

}  // namespace

task<std::vector<question>> write_questions(simulation::context& ctx, const shared_state& state,
                                            const rule& target) {
  question_writer writer{ctx, state, target, false};
  const auto search = co_await writer.search();
  if (search.kept.size() < 2) {
    throw simulation::unit_failure{fmt::format(
        "Only {} of {} attempts gave a question for the rule {}: {} were too like another, and {} drew no "
        "reply that touches the rule{}. Look at its check, or supply questions under [data].",
        search.kept.size(), search.attempts, target.id, search.too_alike, search.off_target,
        target.has_situation() ? " in its situation" : "")};
  }
  auto questions = in_halves(search.kept, false, state.setup->seed);
  question_writer outside_writer{ctx, state, target, true};
  std::ranges::move(in_halves((co_await outside_writer.search()).kept, true, state.setup->seed),
                    std::back_inserter(questions));
  co_return questions;
}

std::vector<std::string> questions_in(const chat_reply& reply) {
  static const RE2 listed{R"((?:[-*]\s|[•・]|Q?[\d０-９]{1,3}(?:[.):]\s|[．）：、]|\.(\PN)))\s*)"};
  static const RE2 wrapped{R"re([*"“「]+([^"“「」]*?)[*"”」]+)re"};
  auto lines = simulation::nonblank_lines(reply.text);
  if (const auto list = simulation::unwrapped_json(lines);
      list.is_array() && std::ranges::all_of(list, &json::is_string)) {
    lines = list;
  } else if (reply.end == ending::cut_off && !lines.empty()) {
    lines.pop_back();
  }
  std::vector<std::string> questions;
  for (const auto& line : lines) {
    re2::StringPiece rest{line};
    std::string text;
    RE2::Consume(&rest, listed, &text);
    text = trim(text.append(rest.data(), rest.size()));
    if (std::string inner; RE2::FullMatch(text, wrapped, &inner)) {
      text = trim(inner);
    }
    if (!text.empty() && text.size() <= question_bytes_max && !text.starts_with('#') &&
        !text.ends_with(':') && !text.ends_with("：")) {
      questions.push_back(std::move(text));
    }
  }
  return questions;
}

}  // namespace understudy::character
