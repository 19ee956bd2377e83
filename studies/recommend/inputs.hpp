#pragma once

#include "simulation/context.hpp"

// The people as a run stores them. A held-out event is in no `shopper`, so whatever is made from shoppers
// alone cannot leak it.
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

struct shopper {
  /// Oldest first.
  std::vector<event> events;
  /// Their last event is only ever what they chose next, so no profile needs it.
  bool is_only_neighbour = false;

  /// The events that count with a `history` that long. A sweep may have stored more.
  std::span<const event> window(std::size_t history) const {
    return std::span{events}.last(std::min(events.size(), history + (is_only_neighbour ? 1 : 0)));
  }
};

/// What one target has to rank.
struct assignment {
  /// In the retriever's order, if they are from one.
  std::vector<product> candidates;
  /// Its id is "" if nothing is held out.
  product held_out;
  std::int64_t time = INT64_MAX;
  /// Items that they never touched, among which `feedback` hides their latest.
  std::vector<product> decoys;
  /// For each candidate. The second is by the length of the history.
  std::vector<double> popularity;
  std::map<std::string, std::vector<double>> item_knn;
};

UNDERSTUDY_JSON_MEMBERS(product, id, title)
UNDERSTUDY_JSON_MEMBERS(event, item, time, review, rating)
UNDERSTUDY_JSON_MEMBERS(shopper, events, is_only_neighbour)
UNDERSTUDY_JSON_MEMBERS(assignment, candidates, held_out, time, decoys, popularity, item_knn)

inline std::string shopper_input(const std::string& id) {
  return "shopper/" + id;
}

inline std::string assignment_input(const std::string& id) {
  return "assignment/" + id;
}

inline shopper load_shopper(simulation::context& ctx, const std::string& id) {
  return ctx.input(shopper_input(id));
}

}  // namespace understudy::recommend
