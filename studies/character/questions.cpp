#include "studies/character/questions.hpp"

#include <re2/re2.h>

#include "core/text.hpp"
#include "metrics/cosine.hpp"
#include "simulation/ask.hpp"
#include "simulation/reply_text.hpp"

namespace understudy::character {
namespace {

constexpr double question_likeness_max = 0.8;
constexpr std::size_t questions_per_call_max = 8;
/// The teacher is shown the latest so many, so as not to repeat them.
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
  question_writer(simulation::context& ctx, const stage& on, const rule& about)
      : ctx_{ctx}, on_{on}, about_{about} {}

  task<question_search> search() {
    const auto wanted = on_.chosen->questions_to_write();
    while (state_.kept.size() < wanted && state_.attempts < on_.chosen->question_attempts) {
      const auto count = std::min({wanted - state_.kept.size(),
                                   on_.chosen->question_attempts - state_.attempts, questions_per_call_max});
      const auto drafts = co_await draft(count);
      // A reply with nothing in it uses up attempts too.
      state_.attempts += drafts.empty() ? count : drafts.size();
      ++state_.rounds;
      co_await sift(drafts);
    }
    co_return state_;
  }

private:
  task<std::vector<std::string>> draft(std::size_t count) {
    json values{{"rule", about_.text}, {"count", count}, {"has_kept", !state_.kept.empty()}};
    for (const auto& text : std::span{state_.kept}.last(std::min(state_.kept.size(), kept_shown_max))) {
      values["kept"].push_back({{"text", text}});
    }
    const auto reply =
        co_await simulation::ask(ctx_, simulation::message_to("teacher", on_.render("questions", values), 1),
                                 {"write", state_.rounds});
    is_rehearsal_ = reply.placeholder_kind != placeholder::no;
    auto drafts = is_rehearsal_ ? std::vector<std::string>{} : questions_in(reply);
    while (is_rehearsal_ && drafts.size() < count) {
      drafts.push_back(fmt::format("{} {}", drafts.size(), reply.text.substr(0, 60)));
    }
    drafts.resize(std::min(drafts.size(), count));
    co_return drafts;
  }

  task<> sift(std::vector<std::string> drafts) {
    auto texts = state_.kept;
    texts.insert(texts.end(), drafts.begin(), drafts.end());
    auto vectors = co_await ctx_.embed(on_.chosen->embedding_model, std::move(texts));
    const std::vector<embedding> drafted{vectors.end() - std::ssize(drafts), vectors.end()};
    vectors.resize(state_.kept.size());
    const auto is_new = [&](std::size_t place) {
      return is_rehearsal_ || std::ranges::none_of(vectors, [&](const embedding& kept) {
               return metrics::cosine(kept.values, drafted[place].values) > question_likeness_max;
             });
    };

    std::vector<task<bool>> trials;
    trials.reserve(drafts.size());
    for (const auto& text : drafts) {
      trials.push_back(touches_rule(is_new(trials.size()) ? text : ""));
    }
    const auto touching = co_await when_all(std::move(trials));
    for (std::size_t place = 0; place < drafts.size(); ++place) {
      if (!is_new(place)) {
        ++state_.too_alike;
      } else if (!touching[place]) {
        ++state_.off_target;
      } else {
        state_.kept.push_back(drafts[place]);
        vectors.push_back(drafted[place]);
      }
    }
  }

  /// A question that is empty, or gets no usable reply, does not.
  task<bool> touches_rule(std::string text) const try {
    co_return !text.empty() &&
        (co_await on_.answer(ctx_, about_, text, {}, simulation::reply_temperature, {"try"})).shown.on_target;
  } catch (const simulation::unit_failure&) {
    co_return false;
  }

  simulation::context& ctx_;
  const stage& on_;
  const rule& about_;
  question_search state_;
  bool is_rehearsal_ = false;
};

}  // namespace

task<std::vector<question>> write_questions(simulation::context& ctx, const stage& on, const rule& about) {
  question_writer writer{ctx, on, about};
  const auto found = co_await writer.search();
  if (found.kept.size() < 2) {
    throw simulation::unit_failure{fmt::format(
        "Only {} of {} attempts gave a question for the rule {}: {} were too like another, and {} drew no "
        "reply that touches the rule. Look at its check, or supply questions under [data].",
        found.kept.size(), found.attempts, about.id, found.too_alike, found.off_target)};
  }
  std::vector<question> questions(found.kept.size());
  std::ranges::transform(found.kept, questions.begin(), [](const auto& text) { return question{text}; });
  split_in_half(questions, on.given->seed);
  co_return questions;
}

std::vector<std::string> questions_in(const chat_reply& reply) {
  static const RE2 listed{R"((?:[-*]\s|[•・]|Q?[\d０-９]{1,3}(?:[.):]\s|[．）：、]|\.(\PN)))\s*)"};
  static const RE2 wrapped{R"re([*"“「]+([^"“「」]*?)[*"”」]+)re"};
  auto lines = simulation::filled_lines(reply.text);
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
