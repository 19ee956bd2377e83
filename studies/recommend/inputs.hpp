#pragma once

#include "simulation/context.hpp"

// The records that the import stores for a run.
namespace understudy::recommend {

struct product {
  std::string id;
  /// One line, and never empty.
  std::string title;
};

struct event {
  product item;
  /// Milliseconds since 1970.
  std::int64_t time = 0;
  /// Each is empty where there is none.
  std::string review;
  std::string rating;
};

/// One user's events. Held-out events are left out, so nothing made from histories can leak them.
struct user_history {
  /// Oldest first.
  std::vector<event> events;
  /// Whether the user is no target. Their last event is then shown only as a next choice, and not profiled.
  bool is_only_neighbour = false;

  /// The events to use for that `history` setting. A sweep may have stored more.
  std::span<const event> window(std::size_t history) const {
    return std::span{events}.last(std::min(events.size(), history + (is_only_neighbour ? 1 : 0)));
  }
};

/// What one target has to rank.
struct ranking_input {
  /// In the retriever's order, if they are from one.
  std::vector<product> candidates;
  /// Its id is "" if nothing is held out.
  product held_out;
  std::int64_t time = INT64_MAX;
  /// Items that the user never chose. `feedback` tests neighbours by ranking the latest item among them.
  std::vector<product> decoys;
  /// A score for each candidate. `item_knn` is keyed by the length of the history.
  std::vector<double> popularity;
  std::map<std::string, std::vector<double>> item_knn;
};

UNDERSTUDY_JSON_MEMBERS(product, id, title)
UNDERSTUDY_JSON_MEMBERS(event, item, time, review, rating)
UNDERSTUDY_JSON_MEMBERS(user_history, events, is_only_neighbour)
UNDERSTUDY_JSON_MEMBERS(ranking_input, candidates, held_out, time, decoys, popularity, item_knn)

inline std::string history_input_name(const std::string& id) {
  return "shopper/" + id;
}

inline std::string ranking_input_name(const std::string& id) {
  return "assignment/" + id;
}

inline user_history load_history(simulation::context& ctx, const std::string& id) {
  return ctx.input(history_input_name(id));
}

}  // namespace understudy::recommend
