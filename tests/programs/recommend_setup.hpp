#pragma once

#include <fmt/format.h>

#include "core/seeded_rng.hpp"
#include "tests/programs/fixture.hpp"

// Sets up the recommend study, and its scripted models: shoppers in four groups with known tastes.
namespace understudy::testing {

/// User N is in group N % 4, and reviews `items` consecutive items of the group's 8. A review names the
/// group, the user and its own number, and the last one says "heldout".
inline void write_recommend_experiment(const lab& env, std::string_view study, std::size_t users = 48,
                                       std::size_t items = 5) {
  std::string rows = "user,item,time,text\n";
  for (std::size_t user = 0; user < users; ++user) {
    for (std::size_t k = 0; k < items; ++k) {
      rows += fmt::format("u{0},g{1}-{2},{3},taste{1} by-u{0}-{4} {5}\n", user, user % 4, (user / 4 + k) % 8,
                          1'700'000'000 + 1000 * k + 100 * user, k, k + 1 == items ? "heldout" : "");
    }
  }
  env.folder.write("reviews.csv", rows);
  env.folder.write(
      "experiment.toml",
      fmt::format(
          "study = 'recommend'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\nreviews = 'reviews.csv'\n"
          "[recommend]\nembedding_model = 'lab/model'\nhistory = {}\ncandidates = 10\n{}\n",
          items - 1, study));
}

/// What follows `prefix` on each line that starts with it.
inline strings lines_after(std::string_view text, std::string_view prefix) {
  strings lines;
  for (const auto line : split(text, '\n')) {
    if (line.starts_with(prefix)) {
      lines.emplace_back(line.substr(prefix.size()));
    }
  }
  return lines;
}

/// Writes profiles that name the group of a review or earlier profile, and never reorders a list.
inline std::string keep_given_order(const chat_request& request) {
  const auto text = request.turns().front();
  if (!request.body.contains("response_format")) {
    return contains(text, "Candidates:") ? "1, 2, 3, 4, 5, 6, 7, 8, 9, 10" : "1, 2, 3";
  }
  // Finds a word that the scripted embedding puts in the bin of this group.
  const auto group =
      text.at(text.find("taste", text.find("Review:") == std::string::npos ? text.find("likes:")
                                                                           : text.find("Review:")) +
              5);
  std::string group_word = fmt::format("taste{}", group);
  while (scripted_embedding(group_word).at(group - '0') == 0) {
    group_word += '+';
  }
  return to_text({{"likes", {group_word}}, {"dislikes", json::array()}, {"features", json::array()}});
}

/// Ranks first the candidates from the group of the first neighbour.
inline std::string rank_like_neighbours(const chat_request& request) {
  const auto text = request.turns().front();
  const auto next = lines_after(text, "Next they chose: ");
  std::string reply;
  const auto candidates = text.substr(std::min(text.find("Candidates:"), text.size()));
  for (const auto line : split(candidates, '\n')) {
    if (!next.empty() && contains(line, split(next.front(), '-').front())) {
      reply += std::string{line} + '\n';
    }
  }
  return reply.empty() ? keep_given_order(request) : reply;
}

inline scripted_provider::script script_from(std::string (*model)(const chat_request&)) {
  return [model](const received_call& call) {
    call.answer({model(call.request), ending::complete, {.input = 100, .output = 10}});
  };
}

}  // namespace understudy::testing
