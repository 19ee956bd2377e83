#pragma once

#include <optional>
#include <span>
#include <unordered_map>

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
/// schema's `strata`. In a monadic test it has `concepts`, their `concept_set`.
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
  /// By group.
  std::vector<std::size_t> counts;
  std::vector<double> weights;
};

/// The size and make-up of a set of respondents.
struct sample_profile {
  std::size_t size = 0;
  std::vector<stratum> strata;

  /// `cell` has the index of the respondents' group in each stratum.
  void add(std::span<const std::size_t> cell, std::size_t count, double weight) {
    size += count;
    for (std::size_t index = 0; index < strata.size(); ++index) {
      strata[index].counts[cell[index]] += count;
      strata[index].weights[cell[index]] += weight;
    }
  }
  /// The same strata, with nobody in them.
  sample_profile without_people() const;
};

UNDERSTUDY_JSON_MEMBERS(stratum, column, groups, counts, weights)
UNDERSTUDY_JSON_MEMBERS(sample_profile, size, strata)
UNDERSTUDY_JSON_MEMBERS(respondent, attributes, hidden, groups, weight, history, held_out)

/// The name under which the user's `respondent` record is stored.
inline std::string input_name_of(std::string_view user) {
  return "person/" + std::string{user};
}

/// The name under which the labels of the people's columns are stored, if their file has any.
inline constexpr std::string_view column_labels_name = "column labels";

/// A list of `name` and `value`, for a template. A column that has a label is named by both.
json labelled_attributes(const json& attributes, const json& labels);

/// The name under which the user's answers in an earlier wave are stored, for the template "memory".
inline std::string memory_name_of(std::string_view user) {
  return "memory/" + std::string{user};
}

/// The indices of the concepts that a respondent is asked about, in rising order.
using concept_set = std::vector<std::uint8_t>;
using concepts_by_user = std::unordered_map<std::string, concept_set>;

/// Starts the ids of the user's units. It has no slash, so their rows are stored together.
std::string unit_prefix_of(std::string_view user);

/// The respondents' ids in random order, so that any prefix is a fair sample. A million take about 15 MB.
class respondent_list {
public:
  /// Shuffles and stores the ids, and returns them in that order. In a monadic test `concepts` has each one's
  /// `concept_set` in turn, and otherwise it is empty.
  static std::vector<std::string> store(std::vector<std::string> ids, const concept_set& concepts,
                                        std::uint64_t seed, const simulation::input_sink& sink);

  /// It rises with the user's place in the list.
  static std::uint64_t sort_key(std::string_view user, std::uint64_t seed);
  /// The name of the stored page that starts at index `first`.
  static std::string page_name(std::size_t first);

  explicit respondent_list(const simulation::input_source& input);
  explicit respondent_list(simulation::context& ctx)
      : respondent_list{[&](std::string_view name) { return ctx.input(name); }} {}

  std::size_t size() const { return starts_.size() - 1; }
  std::string operator[](std::size_t index) const {
    return characters_.substr(starts_[index], starts_[index + 1] - starts_[index]);
  }

  /// Empty unless the test is monadic.
  std::span<const std::uint8_t> concepts_of(std::size_t index) const {
    const auto count = concepts_.size() / size();
    return std::span{concepts_}.subspan(index * count, count);
  }

private:
  concept_set concepts_;
  std::string characters_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace understudy::survey
