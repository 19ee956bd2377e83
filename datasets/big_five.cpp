#include "datasets/big_five.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"

namespace understudy::datasets {
namespace {

constexpr std::size_t neuroticism = 4;
/// The index of Emotional Stability, which follows the five traits.
constexpr std::size_t stability = 5;
constexpr std::size_t scale_items_max = 1000;

const std::array<std::vector<std::string>, 6> names_by_trait{{
    {"openness", "o", "openness_to_experience", "openness_to_experiences", "intellect",
     "intellect_imagination", "開放性"},
    {"conscientiousness", "c", "誠実性", "勤勉性"},
    {"extraversion", "e", "extroversion", "外向性"},
    {"agreeableness", "a", "協調性", "調和性"},
    {"neuroticism", "n", "神経症傾向", "情緒不安定性"},
    {"emotional_stability", "es", "stability", "情緒安定性"},
}};

bool is_one_of(std::string_view cell, const std::vector<std::string>& names) {
  return std::ranges::count(names, column_key(cell), column_key) > 0;
}

double score_in(const row& input, std::size_t trait, std::pair<double, double> scale) {
  const auto cell = input.cells[2 + trait];
  const auto score = parse_number(cell);
  if (!score || *score < scale.first || *score > scale.second) {
    refuse(
        input.file, input.line,
        fmt::format("{} is \"{}\", which is no number from {} to {}. Correct it, or set persona.trait_scale.",
                    names_by_trait.at(trait).front(), abbreviate(cell, 40), scale.first, scale.second));
  }
  return scale == std::pair{1.0, 7.0} ? *score
                                      : 1 + 6 * (*score - scale.first) / (scale.second - scale.first);
}

bool is_reversed(const row& item) {
  const auto cell = item.cells[3];
  const auto flag = cell == "*" || is_one_of(cell, {"r", "reverse", "reversed"}) ? true : parse_flag(cell);
  if (!flag && item.cells[2].empty()) {
    refuse(item.file, item.line,
           fmt::format("reversed is \"{}\". Make it yes or no.", printable(abbreviate(cell, 40))));
  }
  return flag == true;
}

}  // namespace

const table_layout& trait_layout() {
  static const auto layout = [] {
    table_layout traits{
        .fields = {{"person", {"interlocutor_id", "speaker", "speaker_id", "id", "name"}, true},
                   {"gender", {"gender", "demographic_information.gender", "sex"}}},
        .row_lists = {"speakers", "interlocutors", "data", "rows", "records"},
        .key_column = "speaker"};
    for (const auto& names : names_by_trait) {
      auto& added =
          traits.fields.emplace_back(field{names.front(), names, traits.fields.size() < 2 + neuroticism});
      for (const std::string prefix : {"big_five_", "personality.big_five_"}) {
        added.usual_columns.push_back(prefix + names.front());
      }
    }
    return traits;
  }();
  return layout;
}

std::map<std::string, scored_person> read_traits(const data_file& file, const column_map& columns,
                                                 std::pair<double, double> scale) {
  std::map<std::string, scored_person> people;
  read_table(file, trait_layout(), columns, [&](const row& input) {
    scored_person person{std::string{input.cells[1]}};
    for (std::size_t trait = 0; trait < neuroticism; ++trait) {
      person.traits.at(trait) = score_in(input, trait, scale);
    }
    const bool has_only_stability =
        input.cells[2 + neuroticism].empty() && !input.cells[2 + stability].empty();
    person.traits[neuroticism] =
        has_only_stability ? 8 - score_in(input, stability, scale) : score_in(input, neuroticism, scale);
    if (const std::string id{id_at(input, 0)}; id.empty() || !people.emplace(id, person).second) {
      refuse(file, input.line,
             "the speaker's id is missing, or is that of an earlier row. Give each one row.");
    }
  });
  return people;
}

scale_item scale_item::parse(std::string_view text, std::string_view trait, std::string_view keyed) {
  const std::size_t trait_index =
      std::ranges::find_if(names_by_trait, [&](const auto& names) { return is_one_of(trait, names); }) -
      names_by_trait.begin();
  if (trait.empty()) {
    throw input_error{"the item has no trait. Give one, such as Extraversion, under `trait`."};
  }
  if (trait_index == names_by_trait.size()) {
    throw input_error{"\"{}\" is none of the Big Five. Give a name such as Extraversion, or O, C, E, A or N.",
                      abbreviate(trait, 40)};
  }
  const auto key = folded(keyed);
  const bool is_minus =
      key == "-" || key == "−" || key == "-1" || is_one_of(key, {"minus", "negative", "reversed", "r"});
  if (!is_minus && key != "+" && !is_one_of(key, {"plus", "positive", "1"})) {
    throw input_error{"the item is keyed \"{}\". Make it plus or minus.", abbreviate(keyed, 40)};
  }
  return {std::string{text}, std::min(trait_index, neuroticism), is_minus != (trait_index == stability)};
}

const table_layout& questionnaire_layout() {
  static const table_layout layout{.fields = {{"statement", {"statement", "text", "question", "item"}, true},
                                              {"trait", {"trait", "domain", "factor"}, true},
                                              {"keyed", {"keyed", "key", "keying", "direction"}},
                                              {"reversed", {"reversed", "reverse"}},
                                              {"choices", {"choices"}}},
                                   .row_lists = {"items", "questions", "data", "rows", "records"}};
  return layout;
}

questionnaire read_questionnaire(const data_file& file, const column_map& columns) {
  questionnaire result;
  bool has_keying = false;
  read_table(file, questionnaire_layout(), columns, [&](const row& input) {
    if (input.cells[0].empty()) {
      refuse(file, input.line, "the item has no text. Write it in, or remove the row.");
    }
    if (result.items.size() == scale_items_max) {
      refuse(file, input.line,
             fmt::format("there are more than {} items. Use a shorter scale.", scale_items_max));
    }
    has_keying |= !input.cells[2].empty() || !input.cells[3].empty();
    const auto* const keying_from_flag = is_reversed(input) ? "minus" : "plus";
    try {
      result.items.push_back(scale_item::parse(input.cells[0], input.cells[1],
                                               input.cells[2].empty() ? keying_from_flag : input.cells[2]));
    } catch (const input_error& error) {
      refuse(file, input.line, error.what());
    }
    if (auto choices = split_trimmed(input.cells[4], '\n'); choices.size() == 7) {
      result.choices = std::move(choices);
    }
  });
  if (!has_keying) {
    throw input_error{"{} does not say which items are reversed. Add a column keyed, with plus or minus.",
                      file.name};
  }
  for (std::size_t trait = 0; trait < trait_names.size(); ++trait) {
    if (std::ranges::count(result.items, trait, &scale_item::trait) == 0) {
      throw input_error{"{} has no item for {}. Add one.", file.name, trait_names.at(trait)};
    }
  }
  return result;
}

}  // namespace understudy::datasets
