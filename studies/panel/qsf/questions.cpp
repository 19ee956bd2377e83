#include "studies/panel/qsf/questions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/panel/qsf/audience.hpp"
#include "studies/panel/qsf/document.hpp"
#include "studies/panel/qsf/scales.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t choices_max = 100;

/// The keys of `table` as `order` lists them. One that it does not list is not shown, unless it lists none.
std::vector<std::string> keys_in_order(const json& table, const json& order) {
  if (table.size() > 10 * choices_max || order.size() > 10 * choices_max) {
    throw unsupported{fmt::format("it has more than {} choices", choices_max)};
  }
  std::vector<std::string> keys;
  for (const auto& each : order) {
    if (!entry_at(table, scalar(each)).is_null() && std::ranges::count(keys, scalar(each)) == 0) {
      keys.push_back(scalar(each));
    }
  }
  if (keys.empty()) {
    std::ranges::transform(numbered_entries(table), std::back_inserter(keys),
                           [](const auto& entry) { return entry.first; });
  }
  if (keys.size() > choices_max) {
    throw unsupported{fmt::format("it has more than {} choices", choices_max)};
  }
  return keys;
}

std::string display_of(const json& entry) {
  return entry.is_object() ? scalar_at(entry, "Display") : scalar(entry);
}

/// A blank label stays blank.
std::vector<choice> read_choices(const json& question, const char* table, const char* order, losses& lost) {
  std::vector<choice> choices;
  for (const auto& key : keys_in_order(member(question, table), member(question, order))) {
    const auto& entry = entry_at(member(question, table), key);
    const auto recode = scalar(entry_at(member(question, "RecodeValues"), key));
    choices.push_back({key, read_label(display_of(entry), lost), recode.empty() ? key : recode,
                       is_set(entry, "ExclusiveAnswer")});
    const auto& label = choices.back().label;
    if (has_entries(entry, "Image") || contains(ascii_lower(display_of(entry)), "<img")) {
      lost.insert("A picture is left out. Describe it in words.");
      if (label.empty()) {
        throw unsupported{"its choices are pictures"};
      }
    }
    if (is_set(entry, "TextEntry") && scalar_at(question, "QuestionType") != "TE") {
      lost.insert(fmt::format("The text box of \"{}\" is left out.", abbreviate(label, 40)));
    }
    if (has_entries(entry, "DisplayLogic")) {
      lost.insert(
          fmt::format("\"{}\" is always shown: its display logic is left out.", abbreviate(label, 40)));
    }
  }
  return choices;
}

/// Gives a blank label its position, and a repeated one a mark.
std::vector<choice> with_distinct_labels(std::vector<choice> choices, losses& lost) {
  std::set<std::string> seen;
  for (int position = 1; auto& each : choices) {
    each.label = each.label.empty() ? std::to_string(position) : each.label;
    while (!seen.insert(datasets::folded(each.label)).second) {
      lost.insert(fmt::format("\"{}\" is there twice, so one is numbered.", abbreviate(each.label, 40)));
      each.label += fmt::format(" ({})", position);
    }
    ++position;
  }
  return choices;
}

std::vector<std::string> labels_of(const std::vector<choice>& choices) {
  std::vector<std::string> labels(choices.size());
  std::ranges::transform(choices, labels.begin(), &choice::label);
  return labels;
}

class question_converter {
public:
  question_converter(const json& question, losses& lost)
      : question_{question},
        validation_{member(member(question, "Validation"), "Settings")},
        selector_{scalar_at(question, "Selector")},
        lost_{lost} {}

  std::vector<converted_question> convert() {
    const auto type = scalar_at(question_, "QuestionType");
    if (type == "MC") {
      return {selector_ == "NPS" ? net_promoter() : multiple_choice()};
    }
    if (type == "Matrix" && selector_ == "Likert") {
      return {likert()};
    }
    if (type == "Matrix" && selector_ == "Bipolar") {
      return for_each_row([&](const choice& row) { return bipolar(row); });
    }
    if (type == "TE" && selector_ == "FORM") {
      return for_each_row([&](const choice& row) { return form_field(row); });
    }
    if (type == "TE") {
      return {text_entry()};
    }
    if (type == "Slider") {
      return for_each_row([&](const choice& row) { return slider(row); });
    }
    if (type == "RO" || (type == "CS" && number_at(validation_, "ChoiceTotal"))) {
      return {rank_or_sum(type == "RO")};
    }
    if (type == "CS") {
      return for_each_row([](const choice& row) {
        return converted_question{.settings = {{"type", "number"}}, .text_after = row.label};
      });
    }
    throw unsupported{
        fmt::format("its type, {}, has no counterpart", trim(fmt::format("{} {}", type, selector_)))};
  }

  /// Names what the conversion did not use.
  void note_the_rest() const {
    if (const auto check = scalar_at(validation_, "Type");
        !check.empty() && check != "None" && !is_validation_used_) {
      lost_.insert(fmt::format("Its validation ({}) is left out.", check));
    }
    if (has_entries(question_, "DefaultChoices")) {
      lost_.insert("Its default answer is left out.");
    }
    if (has_entries(question_, "ChoiceGroups")) {
      lost_.insert("The headings of its groups of choices are left out.");
    }
  }

private:
  std::vector<choice> options() { return with_distinct_labels(choices_of(question_, lost_), lost_); }

  std::vector<choice> rows() {
    auto all = choices_of(question_, lost_);
    for (auto& row : all) {
      row.code = scalar(entry_at(member(question_, "ChoiceDataExportTags"), row.key));
      if (row.code.empty()) {
        row.code = fmt::format("{}_{}", scalar_at(question_, "DataExportTag"), row.key);
      }
    }
    if (all.empty()) {
      throw unsupported{"it has no rows"};
    }
    return all;
  }

  std::vector<converted_question> for_each_row(const std::function<converted_question(const choice&)>& make) {
    if (is_randomised()) {
      lost_.insert("Its rows are asked in a fixed order.");
    }
    std::vector<converted_question> all;
    for (const auto& row : rows()) {
      all.emplace_back(make(row)).row = row;
    }
    return all;
  }

  bool is_randomised() const {
    const auto type = scalar_at(member(question_, "Randomization"), "Type");
    return !type.empty() && type != "None";
  }

  /// Whether to shuffle `shuffled`. Any other choices come last.
  bool shuffles(const std::vector<choice>& shuffled) {
    const auto& settings = member(question_, "Randomization");
    const auto type = scalar_at(settings, "Type");
    const auto is_shuffled = [&](const choice& each) { return is_in_random_order(each); };
    if (!is_randomised() || (type == "Advanced" && std::ranges::all_of(shuffled, is_shuffled)) ||
        type == "All") {
      return is_randomised();
    }
    const bool is_mostly = type == "SubSet" || has_entries(member(settings, "Advanced"), "RandomSubSet") ||
                           std::ranges::count_if(shuffled, is_shuffled) > 1;
    lost_.insert(fmt::format("Its randomisation ({}) is simplified: all choices are shown, in {} order.",
                             type, is_mostly ? "a random" : "a fixed"));
    return is_mostly;
  }

  bool is_in_random_order(const choice& option) const {
    const auto& keys = member(member(member(question_, "Randomization"), "Advanced"), "RandomizeAll");
    return std::ranges::any_of(keys, [&](const json& key) { return scalar(key) == option.key; });
  }

  bool is_fixed(const choice& option) const {
    return scalar_at(member(question_, "Randomization"), "Type") == "Advanced" && !is_in_random_order(option);
  }

  /// A choice or a scale. The columns of a matrix are not `own_choices`, and are never shuffled.
  converted_question single_answer(std::vector<choice> all, bool own_choices) {
    converted_question converted{.options = all};
    std::vector<std::string> missing;
    for (; all.size() > 2 && means_no_opinion(all.back().label); all.pop_back()) {
      missing.insert(missing.begin(), all.back().label);
    }
    auto& settings = converted.settings;
    const auto order = scalar_at(member(question_, "Randomization"), "Type");
    if (!own_choices || !is_randomised() || order == "ScaleReversal") {
      settings = scale_of(labels_of(all));
    }
    if (settings.is_null()) {
      const bool has_none = own_choices && all.size() > 2 && is_fixed(all.back());
      settings = listed("choice", std::move(all), has_none, own_choices);
    } else if (own_choices && is_randomised()) {
      lost_.insert(
          "Its scale is never reversed. [panel] reverse_scales = true reverses every scale for half.");
    }
    if (!missing.empty()) {
      settings["missing"] = missing;
    }
    return converted;
  }

  json listed(const char* type, std::vector<choice> all, bool has_none, bool own_choices) {
    const auto none = has_none ? all.back().label : "";
    all.resize(all.size() - (has_none ? 1 : 0));
    json settings{{"type", type}, {"options", labels_of(all)}, {"shuffle", own_choices && shuffles(all)}};
    if (has_none) {
      settings["none"] = none;
    }
    return settings;
  }

  converted_question multiple_answer(const std::vector<choice>& all, bool own_choices) {
    const bool has_none = all.size() > 2 && all.back().is_exclusive;
    converted_question converted{.settings = listed("multi", all, has_none, own_choices), .options = all};
    for (const auto& each : all) {
      if (each.is_exclusive && (!has_none || &each != &all.back())) {
        lost_.insert(fmt::format("\"{}\" does not exclude the other options.", abbreviate(each.label, 40)));
      }
    }
    const auto check = scalar_at(validation_, "Type");
    if (const auto most = number_at(validation_, "MaxChoices");
        most >= 1 && most <= choices_max && contains(check, "Choice")) {
      converted.settings["max_choices"] = json_number(most.value());
      is_validation_used_ = !(number_at(validation_, "MinChoices") > 1);
    }
    return converted;
  }

  /// The labels that stand above a slider or a row of options.
  std::vector<std::string> headings(const char* name) {
    std::vector<std::string> labels;
    for (const auto& entry : numbered_entries(member(question_, name))) {
      if (auto label = read_label(display_of(*entry.second), lost_); !label.empty()) {
        labels.push_back(std::move(label));
      }
    }
    return labels;
  }

  std::string headings_as_text() {
    const auto labels = headings("Labels");
    return labels.empty() ? "" : fmt::format("(From one end to the other: {})", join(labels, "; "));
  }

  converted_question multiple_choice() {
    const bool is_multiple = selector_.starts_with("MA") || selector_ == "MSB";
    auto converted = is_multiple ? multiple_answer(options(), true) : single_answer(options(), true);
    converted.text_after = headings_as_text();
    return converted;
  }

  converted_question net_promoter() {
    converted_question converted{.settings = {{"type", "nps"}}};
    for (int point = 0; point <= 10; ++point) {
      const auto text = std::to_string(point);
      converted.options.push_back({text, text, text});
    }
    if (const auto ends = headings("ColumnLabels"); ends.size() == 2) {
      converted.settings["ends"] = ends;
    }
    return converted;
  }

  converted_question likert() {
    const auto columns =
        with_distinct_labels(read_choices(question_, "Answers", "AnswerOrder", lost_), lost_);
    auto converted = scalar_at(question_, "SubSelector") == "MultipleAnswer" ? multiple_answer(columns, false)
                                                                             : single_answer(columns, false);
    converted.rows = with_distinct_labels(rows(), lost_);
    converted.text_after = headings_as_text();
    auto named_rows = json::object();
    bool are_counted = true;
    for (const auto& row : converted.rows) {
      named_rows[identifier(row.key)] = row.label;
      are_counted &= row.key == std::to_string(named_rows.size());
    }
    json settings{{"type", "grid"},
                  {"row_type", converted.settings.at("type")},
                  {"rows", are_counted ? json(labels_of(converted.rows)) : named_rows}};
    converted.settings.erase("type");
    settings.update(converted.settings);
    settings["shuffle"] = shuffles(converted.rows);
    converted.settings = std::move(settings);
    if (const auto order = scalar_at(member(question_, "AnswerRandomization"), "Type");
        !order.empty() && order != "None") {
      lost_.insert("Its columns are shown in a fixed order.");
    }
    return converted;
  }

  /// A row is "Cheap:Dear". Neither end is known to be the better, so the points are a choice.
  converted_question bipolar(const choice& row) {
    auto points = read_choices(question_, "Answers", "AnswerOrder", lost_);
    const auto ends = split_trimmed(row.label, ':');
    if (ends.size() != 2 || points.size() < 2) {
      throw unsupported{"a row of it does not have two ends"};
    }
    for (int number = 1; auto& point : points) {
      point.label =
          trimmed(fmt::format("{} {}", number, point.label == std::to_string(number) ? "" : point.label));
      ++number;
    }
    points.front().label = fmt::format("1 - {}", ends.front());
    points.back().label = fmt::format("{} - {}", points.size(), ends.back());
    return {.settings = listed("choice", points, false, false),
            .text_after = fmt::format("{} or {}", ends.front(), ends.back()),
            .options = points};
  }

  static json number_within(const json& limits, const char* lowest, const char* highest) {
    json settings{{"type", "number"}};
    for (const auto& [name, limit] : {std::pair{"min", lowest}, {"max", highest}}) {
      if (const auto number = number_at(limits, limit)) {
        settings[name] = json_number(*number);
      }
    }
    return settings;
  }

  converted_question text_entry() {
    is_validation_used_ = scalar_at(validation_, "Type") == "ContentType" &&
                          scalar_at(validation_, "ContentType") == "ValidNumber";
    return {.settings = is_validation_used_ ? number_within(member(validation_, "ValidNumber"), "Min", "Max")
                                            : json{{"type", "text"}}};
  }

  converted_question form_field(const choice& row) const {
    const auto check = scalar_at(entry_at(member(question_, "Choices"), row.key), "TextEntryValidation");
    return {.settings = {{"type", check == "ValidNumber" ? "number" : "text"}}, .text_after = row.label};
  }

  converted_question slider(const choice& row) {
    const auto& configuration = member(question_, "Configuration");
    if (is_set(configuration, "NotApplicable")) {
      lost_.insert("Its box for \"Not applicable\" is left out.");
    }
    return {.settings = number_within(
                configuration, "CSSliderMin",
                selector_ == "STAR" && number_at(configuration, "StarCount") ? "StarCount" : "CSSliderMax"),
            .text_after = trimmed(fmt::format("{} {}", row.label, headings_as_text()))};
  }

  converted_question rank_or_sum(bool is_rank) {
    converted_question converted{.options = options()};
    converted.settings = listed(is_rank ? "rank" : "sum", converted.options, false, true);
    if (!is_rank) {
      converted.settings["total"] = json_number(number_at(validation_, "ChoiceTotal").value());
      is_validation_used_ = true;
    }
    return converted;
  }

  const json& question_;
  const json& validation_;
  std::string selector_;
  losses& lost_;
  bool is_validation_used_ = false;
};

}  // namespace

std::vector<choice> choices_of(const json& question, losses& lost) {
  auto choices = read_choices(question, "Choices", "ChoiceOrder", lost);
  const auto& randomisation = member(question, "Randomization");
  if (scalar_at(randomisation, "Type") == "Advanced") {
    for (const auto& key : member(member(randomisation, "Advanced"), "Undisplayed")) {
      std::erase_if(choices, [&](const choice& each) { return each.key == scalar(key); });
    }
  }
  return choices;
}

std::vector<converted_question> convert_question(const json& question, losses& lost) {
  question_converter converter{question, lost};
  auto converted = converter.convert();
  for (const auto& each : converted) {
    if (const auto refusal = refusal_of(each.settings); !refusal.empty()) {
      throw unsupported{fmt::format("it would be refused ({})", refusal)};
    }
  }
  converter.note_the_rest();
  return converted;
}

}  // namespace understudy::panel::qsf
