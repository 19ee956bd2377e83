#pragma once

#include <re2/re2.h>

#include "core/seeded_rng.hpp"
#include "tests/programs/panel_setup.hpp"

// Sets up the market study, and scripted consumers who read its prompts as a model would.
namespace understudy::testing {

/// One option of a decision: its label, and all its lines.
struct seen_offer {
  std::string label;
  std::string text;

  bool says(std::string_view words) const { return contains(text, words); }
  /// The number after these words, or 0.
  int number_after(std::string_view words) const {
    const auto place = text.find(words);
    return place == std::string::npos ? 0 : std::stoi(text.substr(place + words.size()));
  }
};

struct seen_decision {
  /// The value of the attribute "tag", which is the consumer's id.
  std::string user;
  std::string prompt;
  /// Without the last option, which is not to buy.
  std::vector<seen_offer> offers;

  /// From 0 to 1. It depends on the consumer and the label alone.
  double draw(std::string_view label) const { return seeded_rng{0, {user, label}}.uniform(); }
};

/// Returns the index of the offer to buy, if any.
using consumer_script = std::function<std::optional<std::size_t>(const seen_decision&)>;

inline std::optional<std::size_t> first_if(bool buys) {
  return buys ? std::optional<std::size_t>{0} : std::nullopt;
}

inline seen_decision decision_in(const chat_request& request) {
  const auto turns = request.turns();
  seen_decision decision{.prompt = turns.back()};
  RE2::PartialMatch(turns.front(), "- tag: (.*)", &decision.user);
  static const RE2 option{R"((\w{1,2})\. (.*))"};
  for (const auto line : split(turns.back(), '\n')) {
    if (seen_offer offer; RE2::FullMatch(line, option, &offer.label, &offer.text)) {
      decision.offers.push_back(std::move(offer));
    } else if (!decision.offers.empty()) {
      decision.offers.back().text.append("\n").append(line);
    }
  }
  return decision;
}

/// A review is signed, and has one star if the product leaks.
inline scripted_provider::script consumers_who(const consumer_script& script) {
  return [script](const received_call& call) {
    auto decision = decision_in(call.request);
    if (contains(decision.prompt, "You are a market researcher")) {
      send_text(call, theme_coder_reply(call.request));
    } else if (contains(decision.prompt, "You bought it")) {
      const bool leaks = contains(decision.prompt, "leaks");
      send_text(
          call,
          to_text({{"stars", leaks ? "1" : "5"},
                   {"review", fmt::format("{} <b>Signed</b> [{}]",
                                          leaks ? "It dripped." : "It is just my thing.", decision.user)}}));
    } else {
      const auto no_purchase = decision.offers.back().label;
      decision.offers.pop_back();
      const auto bought = script(decision);
      send_text(call, to_text({{"answer", bought ? decision.offers.at(*bought).label : no_purchase}}));
    }
  };
}

/// Buys one of the offers or none, by a draw that depends on the whole prompt.
inline std::optional<std::size_t> buy_at_random(const seen_decision& decision) {
  seeded_rng random{0, {decision.user, decision.prompt}};
  return random.uniform() < 0.4 ? std::optional{random.below(decision.offers.size())} : std::nullopt;
}

inline constexpr std::string_view one_flask = "id,text,price\nflask,A steel flask.,$30\n";
inline constexpr std::string_view flask_and_cup =
    "id,text,price,experience\nflask,A steel flask.,$30,It stays hot.\ncup,A cup that folds.,$12,It leaks.\n";

/// The people are u0, u1 and so on, and every third one is old. `tables` follows the line `[market]`.
inline void write_market(const lab& env, std::size_t people, std::string_view concepts,
                         std::string_view tables, std::string_view data = "") {
  std::string rows = "id,age,tag\n";
  for (std::size_t number = 0; number < people; ++number) {
    rows += fmt::format("u{0},{1},u{0}\n", number, number % 3 == 0 ? "old" : "young");
  }
  env.folder.write("people.csv", rows);
  env.folder.write("concepts.csv", concepts);
  env.folder.write(
      "experiment.toml",
      fmt::format("study = 'market'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\npeople = 'people.csv'\n"
                  "concepts = 'concepts.csv'\n{}\n[market]\nshow = ['tag']\n{}",
                  data, tables));
}

/// Has a shop, a scenario and themes.
inline void write_small_market(const lab& env, std::size_t people, int rounds) {
  write_market(env, people, flask_and_cup,
               fmt::format("rounds = {}\nworlds = 2\nfirst_buyers = 1\nadvertising = 0.1\ntalk = 0.6\nthemes "
                           "= true\nnetwork.ties = 3\nshop.visits = 0.1\n"
                           "[[market.scenarios]]\nname = 'cut'\nround = 1\nconcept = 'flask'\nprice = 20",
                           rounds));
}

inline json market_scenario(const lab& env, std::string_view name = "base") {
  return entry_with(summary_of(env).at("market").at("scenarios"), {{"scenario", name}});
}

inline double mean_at(const json& figures, const char* path) {
  return figures.at(json::json_pointer{path}).at("mean");
}

inline std::optional<std::size_t> never_buy(const seen_decision&) {
  return std::nullopt;
}

inline std::optional<std::size_t> always_buy(const seen_decision&) {
  return 0;
}

/// Whether the speaker's review persuades the listener. It is fixed for each pair, as in an independent
/// cascade.
inline bool persuades(std::string_view speaker, std::string_view listener) {
  return seeded_number(7, {speaker, listener}) % 4 == 0;
}

inline std::optional<std::size_t> buy_if_persuaded(const seen_decision& decision) {
  re2::StringPiece rest{decision.prompt};
  bool is_persuaded = false;
  for (std::string speaker; RE2::FindAndConsume(&rest, R"(\[(\w+)\])", &speaker);) {
    is_persuaded |= persuades(speaker, decision.user);
  }
  return first_if(is_persuaded);
}

}  // namespace understudy::testing
