#pragma once

#include <fmt/format.h>

#include "core/seeded_rng.hpp"
#include "tests/programs/fixture.hpp"

// Shoppers with planted tastes, and scripted models for them.
namespace understudy::testing {

/// User N is of group N % 4, and chooses `items` of its 8 in turn from a place of their own. A review names
/// the group, the user and its own number, and the last one says "heldout".
inline void write_taste_experiment(const lab& here, std::string_view study, std::size_t users = 48,
                                   std::size_t items = 5) {
  std::string rows = "user,item,time,text\n";
  for (std::size_t user = 0; user < users; ++user) {
    for (std::size_t k = 0; k < items; ++k) {
      rows += fmt::format("u{0},g{1}-{2},{3},taste{1} by-u{0}-{4} {5}\n", user, user % 4, (user / 4 + k) % 8,
                          1'700'000'000 + 1000 * k + 100 * user, k, k + 1 == items ? "heldout" : "");
    }
  }
  here.folder.write("reviews.csv", rows);
  here.folder.write(
      "experiment.toml",
      fmt::format(
          "study = 'recommend'\nmodel = 'lab/model'\nbudget_usd = 100\n[data]\nreviews = 'reviews.csv'\n"
          "[recommend]\nembedding_model = 'lab/model'\nhistory = {}\ncandidates = 10\n{}\n",
          items - 1, study));
}

/// What follows `opening` on each line that starts with it.
inline words lines_after(std::string_view text, std::string_view opening) {
  words found;
  for (const auto line : split(text, '\n')) {
    if (line.starts_with(opening)) {
      found.emplace_back(line.substr(opening.size()));
    }
  }
  return found;
}

/// Notes the groups that a review or a profile names, and leaves every list as it was given.
inline std::string shop_without_thought(const question& asked) {
  const auto text = asked.turns().front();
  if (!asked.body.contains("response_format")) {
    return contains(text, "Candidates:") ? "1, 2, 3, 4, 5, 6, 7, 8, 9, 10" : "1, 2, 3";
  }
  // A word for each group that the scripted embedding tells from the others.
  const auto group =
      text.at(text.find("taste", text.find("Review:") == std::string::npos ? text.find("likes:")
                                                                           : text.find("Review:")) +
              5);
  std::string mark = fmt::format("taste{}", group);
  while (scripted_embedding(mark).at(group - '0') == 0) {
    mark += '+';
  }
  return to_text({{"likes", {mark}}, {"dislikes", json::array()}, {"features", json::array()}});
}

/// Puts first the candidates of the group that its first neighbour chose from.
inline std::string shop_like_neighbours(const question& asked) {
  const auto text = asked.turns().front();
  const auto next = lines_after(text, "Next they chose: ");
  std::string reply;
  const auto candidates = text.substr(std::min(text.find("Candidates:"), text.size()));
  for (const auto line : split(candidates, '\n')) {
    if (!next.empty() && contains(line, split(next.front(), '-').front())) {
      reply += std::string{line} + '\n';
    }
  }
  return reply.empty() ? shop_without_thought(asked) : reply;
}

inline scripted_provider::script replying(std::string (*model)(const question&)) {
  return [model](const received_call& call) {
    call.answer({model(call.asked), ending::complete, {.input = 100, .output = 10}});
  };
}

}  // namespace understudy::testing
