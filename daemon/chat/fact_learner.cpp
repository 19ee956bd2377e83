#include "daemon/chat/fact_learner.hpp"

#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "core/text.hpp"
#include "metrics/words.hpp"
#include "simulation/ask.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t batch_turns_max = 20;
/// A batch ends with the turn that takes the user's messages past this.
constexpr std::size_t batch_tokens = 800;
constexpr std::int64_t facts_reply_tokens = 1200;
constexpr std::size_t fact_bytes_max = 300;
constexpr std::size_t facts_per_batch_max = 200;
/// How much the model is shown of a user's message, and of the end of a character's.
constexpr std::size_t user_bytes_max = 4000;
constexpr std::size_t character_bytes_max = 200;

constexpr std::string_view facts_prompt =
    R"(Below is part of a chat between a user and {0}. Note what {0} should still know about the user much later: who they are, their people, animals, places, work, likes, plans and promises, and what has happened to them.

<chat>
{1}</chat>

Note only what the user says or confirms, and leave out small talk. Write each fact as one short sentence that makes sense alone, in the user's language and close to their words. Do not name the user as its subject. With each, give a few other keywords that a later question about it might use.

Reply with JSON alone, in the form {{"facts": [{{"fact": "...", "keywords": "..."}}]}}. The list may be empty.)";

std::string on_one_line(std::string text, std::size_t bytes_max) {
  static const RE2 gaps{R"([\s\p{Cc}]+)"};
  RE2::GlobalReplace(&text, gaps, " ");
  return abbreviate(trim(text), bytes_max);
}

/// The last sentences, which hold any question that the user then answers.
std::string ending_of_reply(std::string_view reply) {
  auto sentences = sentences_of(reply);
  for (std::size_t i = 0; i + 1 < sentences.size() && reply.size() > character_bytes_max; ++i) {
    reply.remove_prefix(sentences[i].size());
  }
  return on_one_line(std::string{reply}, 2 * character_bytes_max);
}

std::string transcript_of(std::span<const message> batch, const std::string& name) {
  std::string lines;
  for (const auto& each : batch) {
    if (each.speaker == role::user) {
      lines += fmt::format("User: {}\n", on_one_line(each.text, user_bytes_max));
    } else if (&each != &batch.back()) {
      lines += fmt::format("{}: {}\n", name, ending_of_reply(each.text));
    }
  }
  return lines;
}

/// The terms of a fact that are numbers or, by their capital, names. A model must not invent these.
term_set specific_terms(std::string_view text) {
  static const RE2 specific{R"(^[\p{Lu}\d])"};
  term_set terms;
  const auto words = metrics::unicode_words(text);
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (RE2::PartialMatch(words[i], specific)) {
      terms.merge(terms_in(words[i]));
    }
  }
  return terms;
}

/// The place of the user's message that best bears the fact out. It must share a term with the fact, and
/// together with the message before it hold half of the fact's terms and all its names and numbers.
std::optional<std::size_t> source_of(std::string_view text, std::span<const message> batch,
                                     const std::vector<term_set>& batch_terms) {
  const auto terms = terms_in(text);
  const auto specific = specific_terms(text);
  std::optional<std::size_t> source;
  std::ptrdiff_t most_shared = 0;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto is_said = [&](const std::string& term) { return batch_terms[i].contains(term); };
    const auto is_near = [&](const std::string& term) {
      return is_said(term) || (i > 0 && batch_terms[i - 1].contains(term));
    };
    const auto shared = std::ranges::count_if(terms, is_said);
    if (batch[i].speaker == role::user && shared > most_shared && std::ranges::all_of(specific, is_near) &&
        2 * std::ranges::count_if(terms, is_near) >= std::ssize(terms)) {
      source = i;
      most_shared = shared;
    }
  }
  return source;
}

/// The message's statements, but for those that `known` covers. With `only_personal`, just those in the first
/// person, in English or Japanese.
std::vector<std::string> quotes_from(std::string_view text, const term_set& known, bool only_personal) {
  static const RE2 question{R"([?？؟][\s\p{P}]*$)"};
  static const RE2 personal{R"((?i)\b(?:i|me|my|mine|we|our)\b|私|僕|俺|わたし|うちの)"};
  std::vector<std::string> quotes;
  for (const auto part : sentences_of(text)) {
    const auto sentence = on_one_line(std::string{part}, fact_bytes_max);
    const auto terms = terms_in(sentence);
    const bool is_personal = RE2::PartialMatch(sentence, personal);
    // A fact may put one word in another way. More are left over if the sentence says two things.
    const auto covered = std::ranges::count_if(terms, [&](const auto& term) { return known.contains(term); });
    const bool is_known = covered > 0 && covered + 1 >= std::ssize(terms);
    const bool says_enough = is_personal ? !terms.empty() : !only_personal && terms.size() > 1;
    if (says_enough && !is_known && !RE2::PartialMatch(sentence, question)) {
      quotes.push_back(fmt::format("Said: \"{}\"", sentence));
    }
  }
  return quotes;
}

}  // namespace

std::size_t fact_learner::batch_end(std::span<const message> messages, std::size_t from) {
  std::size_t turns = 0;
  std::size_t tokens = 0;
  for (auto end = from; end < messages.size(); ++end) {
    if (messages[end].speaker == role::user) {
      if (turns++ == batch_turns_max || tokens > batch_tokens) {
        return end;
      }
      tokens += approximate_tokens(messages[end].text);
    }
  }
  return messages.size();
}

std::optional<std::vector<fact>> fact_learner::proposed_facts(std::span<const message> batch) try {
  static const json text{{"type", "string"}};
  static const simulation::reply_schema schema{simulation::closed_object(
      {{"facts", simulation::list_of(simulation::closed_object({{"fact", text}, {"keywords", text}}))}})};
  if (std::ranges::count(batch, role::user, &message::speaker) == 0 || batches_left_-- <= 0) {
    return std::nullopt;
  }
  auto ctx = speaker_.context("memory");
  // The character's settings are meant for its replies.
  ctx.adjust = [](gateway::request& settings) {
    settings.max_tokens = facts_reply_tokens;
    settings.has_default_cap = true;
    settings.top_p.reset();
    settings.stop.clear();
  };
  const auto& name = speaker_.character().name;
  const auto request =
      simulation::message_to("", fmt::format(facts_prompt, name, transcript_of(batch, name)), 0);
  const auto reply = run_now(simulation::ask_for_json(ctx, request, {"facts"}, schema));
  std::vector<fact> facts;
  for (const auto& each : reply.at("facts")) {
    facts.push_back({on_one_line(text_at(each, "fact"), fact_bytes_max),
                     on_one_line(text_at(each, "keywords"), fact_bytes_max)});
  }
  return facts;
} catch (const simulation::unusable_reply&) {
  return std::nullopt;
} catch (const chat_error& error) {
  spdlog::warn("A chat's memory keeps the user's own words, since a call failed: {}",
               printable(error.what()));
  batches_left_ = 0;
  return std::nullopt;
}

std::vector<fact> fact_learner::facts_in(std::span<const message> batch) {
  const auto proposed = proposed_facts(batch);
  std::vector<term_set> batch_terms(batch.size());
  std::ranges::transform(batch, batch_terms.begin(), [](const message& each) { return terms_in(each.text); });

  std::vector<std::vector<fact>> by_message(batch.size());
  std::size_t borne_out = 0;
  for (const auto& each : proposed.value_or(std::vector<fact>{})) {
    if (const auto source = source_of(each.text, batch, batch_terms)) {
      by_message[*source].push_back(each);
      ++borne_out;
    }
  }
  // Even a model that is trusted to leave out small talk may overlook what users say of themselves.
  const bool is_trusted = proposed && 2 * borne_out >= proposed->size();

  std::vector<fact> facts;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    term_set known;
    for (auto& each : by_message[i]) {
      known.merge(terms_in(each.text));
      facts.emplace_back(std::move(each)).message = i;
    }
    for (auto& quote : quotes_from(batch[i].speaker == role::user ? batch[i].text : "", known, is_trusted)) {
      facts.push_back({.text = std::move(quote), .is_quote = true, .message = i});
    }
  }
  facts.resize(std::min(facts.size(), facts_per_batch_max));
  return facts;
}

}  // namespace understudy::daemon
