#pragma once

#include <array>
#include <optional>

#include "datasets/table.hpp"

// People's Big Five scores, and the questionnaires that measure them.
namespace understudy::datasets {

inline constexpr std::array<std::string_view, 5> trait_names{"openness", "conscientiousness", "extraversion",
                                                             "agreeableness", "neuroticism"};

/// In the order of `trait_names`, each from 1 to 7.
using trait_scores = std::array<double, 5>;

struct scored_person {
  std::string gender;
  trait_scores traits{};
};

const table_layout& trait_layout();

/// The people by id. `scale` is the lowest and highest score that the file could hold. Emotional Stability is
/// turned into Neuroticism.
std::map<std::string, scored_person> read_traits(const data_file& file, const column_map& columns,
                                                 std::pair<double, double> scale);

struct scale_item {
  std::string text;
  /// An index into `trait_names`.
  std::size_t trait = 0;
  /// Agreeing with the item lowers the trait.
  bool is_reversed = false;

  /// `trait` is a name or its initial, and `keyed` says plus or minus. An item of Emotional Stability becomes
  /// one of Neuroticism, keyed the other way. Throws `input_error`.
  static scale_item parse(std::string_view text, std::string_view trait, std::string_view keyed);
};

struct questionnaire {
  std::vector<scale_item> items;
  /// What the answers 1 to 7 are called, if the file names seven. Otherwise empty.
  std::vector<std::string> choices;
};

const table_layout& questionnaire_layout();

/// Every trait must have an item.
questionnaire read_questionnaire(const data_file& file, const column_map& columns);

}  // namespace understudy::datasets
