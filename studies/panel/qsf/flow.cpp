#include "studies/panel/qsf/flow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "core/text.hpp"
#include "studies/panel/qsf/blocks.hpp"

namespace understudy::panel::qsf {
namespace {

constexpr std::size_t combinations_max = 50;

bool has_value(const json& field) {
  return scalar_at(field, "Type") != "Recipient" && field.contains("Value");
}

/// Whether all the elements only set the same fields, so that the last one shown decides.
bool overwrite_each_other(const json& elements) {
  std::set<std::set<std::string>> sets_of_fields;
  for (const auto& element : elements) {
    if (scalar_at(element, "Type") != "EmbeddedData") {
      return false;
    }
    std::set<std::string> names;
    for (const auto& field : member(element, "EmbeddedData")) {
      if (has_value(field)) {
        names.insert(scalar_at(field, "Field"));
      }
    }
    sets_of_fields.insert(std::move(names));
  }
  return sets_of_fields.size() == 1;
}

/// For each way to show `shown` of `count` elements, which they are. If there are too many ways, only the
/// runs of neighbours, which still show each element equally often.
std::vector<std::vector<char>> subsets_of(std::size_t count, std::size_t shown, bool& is_complete) {
  std::vector<char> subset(count);
  std::fill_n(subset.begin(), shown, 1);
  std::vector<std::vector<char>> subsets{subset};
  while (subsets.size() <= std::max(combinations_max, count) && std::ranges::prev_permutation(subset).found) {
    subsets.push_back(subset);
  }
  is_complete = subsets.size() <= std::max(combinations_max, count);
  if (!is_complete) {
    subsets.resize(count);
    for (std::size_t index = 1; index < count; ++index) {
      std::ranges::rotate_copy(subsets[index - 1], subsets[index - 1].end() - 1, subsets[index].begin());
    }
  }
  return subsets;
}

class flow_reader {
public:
  explicit flow_reader(const document& survey) : survey_{survey} {}

  draft run() && {
    read_all(survey_.flow, everybody(), {});
    blocks_.finish();
    draft_.note_changes_of_order();
    return std::move(draft_);
  }

private:
  static std::string place_of(const json& element) {
    return trimmed(fmt::format("{} {}", scalar_at(element, "Type"), scalar_at(element, "FlowID")));
  }

  const json& block_of(const json& element) const {
    static const json absent;
    const auto found = survey_.blocks.find(scalar_at(element, "ID"));
    return element.contains("ID") && found != survey_.blocks.end() ? found->second : absent;
  }

  /// `inherited` names the logic above that was left out. If there is any, `reaching` is too many.
  void read_all(const json& elements, const audience& reaching, const losses& inherited) {
    for (const auto& element : elements) {
      read(element, reaching, inherited);
    }
  }

  void read(const json& element, const audience& reaching, const losses& inherited) try {
    blocks_.count_step();
    const auto type = scalar_at(element, "Type");
    if (type == "Block" || type == "Standard" || type == "Default") {
      if (block_of(element).is_null()) {
        throw unsupported{"the file does not have its block"};
      }
      blocks_.read(block_of(element), reaching, inherited);
    } else if (type == "Branch") {
      read_branch(element, reaching, inherited);
    } else if (type == "BlockRandomizer") {
      read_randomiser(element, reaching, inherited);
    } else if (type == "EmbeddedData") {
      for (const auto& field : member(element, "EmbeddedData")) {
        const bool is_known = has_value(field) && inherited.empty();
        logic_.set_field(scalar_at(field, "Field"),
                         {reaching, is_known ? std::optional{scalar_at(field, "Value")} : std::nullopt});
      }
    } else if (type == "EndSurvey" && inherited.empty()) {
      blocks_.end_survey(reaching);
    } else {
      if (type != "Group") {
        draft_.note(place_of(element), "This step of the survey flow is left out.");
      }
      read_all(member(element, "Flow"), reaching, inherited);
    }
  } catch (const unsupported& error) {
    draft_.note(place_of(element), fmt::format("Left out{}: {}.", with_tags(element), error.what()));
  }

  void collect_tags(const json& element, std::vector<std::string>& tags) const {
    for (const auto& each : member(block_of(element), "BlockElements")) {
      if (each.contains("QuestionID") && tags.size() < 30) {
        tags.push_back(blocks_.tag_of(scalar_at(each, "QuestionID")));
      }
    }
    for (const auto& inner : member(element, "Flow")) {
      collect_tags(inner, tags);
    }
  }

  std::string with_tags(const json& element) const {
    std::vector<std::string> tags;
    collect_tags(element, tags);
    return tags.empty() ? "" : fmt::format(", with {}", join(tags, ", "));
  }

  void read_branch(const json& branch, audience reaching, losses inherited) {
    const auto& elements = member(branch, "Flow");
    losses lost;
    try {
      reaching = both(reaching, logic_.holds(member(branch, "BranchLogic"), lost));
    } catch (const unsupported& error) {
      if (std::ranges::any_of(elements,
                              [](const json& each) { return scalar_at(each, "Type") == "EndSurvey"; })) {
        throw unsupported{fmt::format("{}. Those whose survey it would end go on", error.what())};
      }
      lost.insert(fmt::format("Everybody takes it. Its logic is left out: {}.", error.what()));
      inherited.insert(fmt::format("It is shown whether or not the logic of {} holds.", place_of(branch)));
    }
    for (const auto& text : lost) {
      draft_.note(place_of(branch), text);
    }
    read_all(elements, reaching, inherited);
  }

  /// A name for the arm that is shown the element: a value that it sets, or its description.
  std::string name_of(const json& element) const {
    for (const auto& field : member(element, "EmbeddedData")) {
      if (has_value(field)) {
        return identifier(fmt::format("{} {}", scalar_at(field, "Field"), scalar_at(field, "Value")));
      }
    }
    return identifier(scalar_at(block_of(element).is_null() ? element : block_of(element), "Description"));
  }

  std::shared_ptr<const variable> add_arms(const json& elements,
                                           const std::vector<std::vector<char>>& subsets) {
    variable arm{
        .id = draft_.new_id(draft_.arms.empty() ? "arm" : fmt::format("arm{}", draft_.arms.size() + 1)),
        .asked = everybody()};
    std::set<std::string> distinct;
    for (const auto& element : elements) {
      arm.values.push_back(name_of(element));
      distinct.insert(ascii_lower(arm.values.back()));
    }
    static const RE2 word{R"(\pL.*)"};
    if (std::ranges::count(subsets.front(), 1) > 1 || distinct.size() < subsets.size() ||
        !std::ranges::all_of(arm.values,
                             [](const std::string& name) { return RE2::FullMatch(name, word); })) {
      arm.values.assign(subsets.size(), "shown");
      for (std::size_t value = 0; value < subsets.size(); ++value) {
        for (std::size_t index = 0; index < elements.size(); ++index) {
          arm.values[value] += subsets[value][index] != 0 ? fmt::format("_{}", index + 1) : "";
        }
      }
    }
    return draft_.arms.emplace_back(std::make_shared<const variable>(std::move(arm)));
  }

  void read_randomiser(const json& randomiser, const audience& reaching, const losses& inherited) {
    const auto& elements = member(randomiser, "Flow");
    const auto count = elements.size();
    if (count > 4 * combinations_max) {
      throw unsupported{fmt::format("it has more than {} elements", 4 * combinations_max)};
    }
    const auto stated = number_at(randomiser, "SubSet").value_or(0);
    auto shown = stated >= 1 ? std::min(static_cast<std::size_t>(stated), count) : count;
    shown = overwrite_each_other(elements) ? 1 : shown;
    if (shown > 1) {
      draft_.note(place_of(randomiser),
                  fmt::format("Its elements come in a fixed order{}.", with_tags(randomiser)));
    }
    if (shown == count) {
      read_all(elements, reaching, inherited);
      return;
    }
    bool is_complete = true;
    const auto subsets = subsets_of(count, shown, is_complete);
    if (!is_complete) {
      draft_.note(place_of(randomiser),
                  fmt::format("Only {} of its combinations are used. Each element is in {}.", count, shown));
    }
    const auto arm = add_arms(elements, subsets);
    for (std::size_t index = 0; const auto& element : elements) {
      variable_test test{arm};
      for (std::size_t value = 0; value < subsets.size(); ++value) {
        if (subsets[value][index] != 0) {
          test.values.insert(value);
        }
      }
      read(element, both(reaching, passing(test)), inherited);
      ++index;
    }
  }

  const document& survey_;
  draft draft_;
  logic_reader logic_{draft_};
  block_reader blocks_{survey_, draft_, logic_};
};

}  // namespace

draft follow_flow(const document& survey) {
  return flow_reader{survey}.run();
}

}  // namespace understudy::panel::qsf
