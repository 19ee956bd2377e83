#pragma once

#include <optional>

#include "simulation/study.hpp"

namespace understudy::survey {

/// What people are asked about: a concept, a pitch or an item. "concept" is a keyword.
struct stimulus {
  std::string id;
  std::string text;
  /// Such as a price, by name.
  json details = json::object();
  std::optional<picture> image;
};

/// `image` is left out if there is none.
void to_json(json& out, const stimulus& about);
void from_json(const json& in, stimulus& about);

/// One person, as the run stores them. The record also has `cell`: the index of their group in each of the
/// schema's `strata`.
struct respondent {
  /// What the model is told, and the exported columns that it is not.
  json attributes = json::object();
  json hidden = json::object();
  /// Their group in each segment.
  std::vector<std::string> groups;
  /// The panel's weights have a mean of 1.
  double weight = 1;
  /// If they come from reviews: the `title`, `stars` and `review` of each, oldest first.
  json history;
  /// If it has stars: their held-out review's `item` as a stimulus, its `text` and `stars`, and their
  /// `usual_stars`.
  json held_out;
};

/// A column whose groups keep their shares when some people do not answer.
struct stratum {
  std::string column;
  std::vector<std::string> groups;
  /// By group, in the whole panel.
  std::vector<std::size_t> counts;
  std::vector<double> weights;
};

UNDERSTUDY_JSON_MEMBERS(stratum, column, groups, counts, weights)
UNDERSTUDY_JSON_MEMBERS(respondent, attributes, hidden, groups, weight, history, held_out)

/// The name under which the user's `respondent` record is stored.
inline std::string input_name_of(std::string_view user) {
  return "person/" + std::string{user};
}

/// Starts the ids of the user's units. It has no slash, so their rows are stored together.
std::string unit_prefix_of(std::string_view user);

/// The respondents' ids in random order, so that any prefix is a fair sample. A million take about 15 MB.
class respondent_list {
public:
  /// Shuffles and stores the ids, and returns them in that order.
  static std::vector<std::string> store(std::vector<std::string> ids, std::uint64_t seed,
                                        const simulation::input_sink& sink);

  /// The name of the stored page that starts at index `first`.
  static std::string page_name(std::size_t first);

  explicit respondent_list(simulation::context& ctx);

  std::size_t size() const { return starts_.size() - 1; }
  std::string operator[](std::size_t index) const {
    return characters_.substr(starts_[index], starts_[index + 1] - starts_[index]);
  }

private:
  std::string characters_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace understudy::survey
