#include "simulation/survey/people.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/survey.hpp"
#include "metrics/survey.hpp"
#include "simulation/people/review_files.hpp"

namespace understudy::survey {
namespace {

/// Who could take part.
class applicant_pool {
public:
  applicant_pool(const datasets::data_file& file, const survey_settings& chosen, std::uint64_t seed,
                 bool has_attributes)
      : file_{file}, chosen_{chosen}, seed_{seed}, has_attributes_{has_attributes} {}

  /// False if they are left out.
  bool offer(const datasets::row& one, const json& attributes) {
    ++rows_;
    const auto id = id_at(one, 0);
    if (id.empty()) {
      refuse(file_, one.line, "the person has no id. Fill one in, or remove the row.");
    }
    // Such as a footnote.
    if (attributes.empty() && has_attributes_) {
      ++bare_;
      return false;
    }
    const auto cell = cell_of(attributes);
    const auto weight = weight_in(one, attributes);
    outside_quotas_ += cell ? 0 : 1;
    weightless_ += cell && weight == 0 ? 1 : 0;
    if (cell && weight > 0) {
      people_.push_back(
          {simulation::user_key(id, seed_), weight, *cell, static_cast<std::uint32_t>(one.line)});
    }
    return cell && weight > 0;
  }

  /// In the order of their lots, with weights whose mean is 1.
  std::vector<applicant> choose(report::result_schema& found) {
    check();
    const auto eligible = people_.size();
    const bool are_quotas_met = fill_quotas(people_, chosen_.size.value_or(eligible), chosen_.quotas, cells_);
    const bool rakes = !chosen_.quotas.empty() && (!are_quotas_met || !chosen_.weights.empty());
    if (const auto gap = rakes ? rake(people_, chosen_.quotas, cells_) : 0; gap > share_gap_max) {
      throw setting_error{
          "panel.quotas",
          fmt::format("No weights make all the quotas hold among the {} drawn from {}: one stays {:.0f} "
                      "points off. Raise size, or drop a quota that another decides.",
                      counted(people_.size(), "respondent"), file_.name, 100 * gap)};
    }
    metrics::weighted_mean all;
    std::ranges::for_each(people_, [&](const applicant& each) { all.add(0, each.weight); });
    for (auto& each : people_) {
      each.weight *= static_cast<double>(all.count()) / all.total_weight();
    }

    report::account_for(found, "row", rows_,
                        {{"only_id", "with nothing but an id", bare_},
                         {"outside_quotas", "with a value that the quotas do not list", outside_quotas_},
                         {"no_weight", "with a weight of 0", weightless_},
                         {"not_chosen", "not drawn", eligible - people_.size()}});
    if (rakes || !chosen_.weights.empty()) {
      found.notes.push_back(fmt::format("Answers are weighted{}, which makes {} as precise as {:.0f}.",
                                        rakes ? " to the quotas" : "", counted(all.count(), "respondent"),
                                        all.effective_count()));
    }
    return std::move(people_);
  }

private:
  std::optional<std::uint32_t> cell_of(const json& attributes) {
    quota_cell cell;
    for (const auto& each : chosen_.quotas) {
      const auto place = each.place_of(cell_at(attributes, each.attribute));
      if (!place) {
        return std::nullopt;
      }
      cell.push_back(*place);
    }
    const auto [known, is_new] = places_.try_emplace(cell, cells_.size());
    if (is_new) {
      cells_.push_back(std::move(cell));
    }
    return known->second;
  }

  double weight_in(const datasets::row& one, const json& attributes) {
    if (chosen_.weights.empty()) {
      return 1;
    }
    const auto cell = cell_at(attributes, chosen_.weights);
    const auto weight = datasets::parse_amount(cell);
    if (!weight || *weight < 0 || *weight > weight_max) {
      refuse(
          file_, one.line,
          fmt::format("the weight under {} is \"{}\". Make it a number, 0 or more, or correct panel.weights.",
                      chosen_.weights, abbreviate(cell, 40)));
    }
    return *weight;
  }

  void check() {
    if (bare_ == rows_) {
      throw input_error{"{} has nothing but ids. Fill in its other columns, or remove them.", file_.name};
    }
    std::ranges::sort(people_, {}, [](const applicant& each) { return std::pair{each.lot, each.line}; });
    if (const auto twin = std::ranges::adjacent_find(people_, {}, &applicant::lot); twin != people_.end()) {
      refuse(file_, std::next(twin)->line,
             fmt::format("the id is that of line {}. Give each person their own.", twin->line));
    }
    for (std::size_t place = 0; const auto& each : chosen_.quotas) {
      for (std::size_t value = 0; value < each.values.size(); ++value) {
        if (std::ranges::none_of(cells_, [&](const auto& cell) { return cell[place] == value; })) {
          throw setting_error{"panel.quotas",
                              fmt::format("Nobody in {} has {} = \"{}\" and fits the other quotas. Spell "
                                          "every value as the file does, or remove it.",
                                          file_.name, each.attribute, each.values[value])};
        }
      }
      ++place;
    }
    if (people_.empty()) {
      throw input_error{"Everybody in {} has a weight of 0. Correct the weights.", file_.name};
    }
  }

  static constexpr double share_gap_max = 0.02;
  static constexpr double weight_max = 1e15;

  const datasets::data_file& file_;
  const survey_settings& chosen_;
  std::uint64_t seed_;
  bool has_attributes_;
  std::vector<applicant> people_;
  std::vector<quota_cell> cells_;
  std::map<quota_cell, std::uint32_t> places_;
  std::size_t rows_ = 0;
  std::size_t bare_ = 0;
  std::size_t outside_quotas_ = 0;
  std::size_t weightless_ = 0;
};

}  // namespace

bool enrol_people(const datasets::data_file& file, const survey_settings& chosen,
                  const simulation::study_setup& given, enrolment& panel, report::result_schema& found) {
  datasets::decimal_commas numbers;
  bool has_attributes = false;
  read_table(file, datasets::person_layout(), given.columns, [&](const datasets::row& one) {
    has_attributes |= !one.others.empty();
    for (const auto& [column, text] : one.others) {
      numbers.observe(column, text);
    }
  });
  applicant_pool pool{file, chosen, given.seed, has_attributes};
  read_table(file, datasets::person_layout(), given.columns, [&](const datasets::row& one) {
    for (const auto& cell : one.others) {
      panel.observe_column(cell.column);
    }
    if (const auto attributes = other_cells(one, numbers); pool.offer(one, attributes)) {
      panel.observe_row(id_at(one, 0), attributes, file.name);
    }
  });
  panel.settle();
  const auto people = pool.choose(found);
  read_table(file, datasets::person_layout(), given.columns, [&](const datasets::row& one) {
    const auto id = id_at(one, 0);
    const auto lot = simulation::user_key(id, given.seed);
    const auto own = std::ranges::lower_bound(people, lot, {}, &applicant::lot);
    if (own != people.end() && own->lot == lot && own->line == one.line) {
      panel.add(std::string{id}, {.attributes = other_cells(one, numbers), .weight = own->weight});
    }
  });
  return std::ranges::adjacent_find(people, std::ranges::not_equal_to{}, &applicant::weight) != people.end();
}

}  // namespace understudy::survey
