#include "simulation/survey/table_sampling.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/survey.hpp"
#include "metrics/survey.hpp"
#include "simulation/people/review_files.hpp"

namespace understudy::survey {
namespace {

/// The rows of a people table that the sample may be drawn from.
class sampling_frame {
public:
  sampling_frame(const datasets::data_file& file, const survey_settings& settings, std::uint64_t seed,
                 bool has_attributes)
      : file_{file}, settings_{settings}, seed_{seed}, has_attributes_{has_attributes} {}

  /// Returns whether the person is eligible.
  bool offer(const datasets::row& row, const json& attributes) {
    ++rows_;
    const auto id = id_at(row, 0);
    if (id.empty()) {
      refuse(file_, row.line, "the person has no id. Fill one in, or remove the row.");
    }
    // A row with only an id is probably a footnote.
    if (attributes.empty() && has_attributes_) {
      ++bare_;
      return false;
    }
    const auto cell = cell_of(attributes);
    const auto weight = weight_in(row, attributes);
    outside_quotas_ += cell ? 0 : 1;
    weightless_ += cell && weight == 0 ? 1 : 0;
    if (cell && weight > 0) {
      people_.push_back(
          {simulation::user_key(id, seed_), weight, *cell, static_cast<std::uint32_t>(row.line)});
    }
    return cell && weight > 0;
  }

  /// Draws the sample, ordered by sort key. The weights have a mean of 1.
  std::vector<sample_candidate> choose(bool may_rake, report::result_schema& schema) {
    check();
    const auto eligible = people_.size();
    const bool are_quotas_met =
        fill_quotas(people_, settings_.size.value_or(eligible), settings_.quotas, cells_);
    const bool rakes =
        may_rake && !settings_.quotas.empty() && (!are_quotas_met || !settings_.weights.empty());
    if (const auto gap = rakes ? rake(people_, settings_.quotas, cells_) : 0; gap > share_gap_max) {
      throw setting_error{
          settings_.key("quotas"),
          fmt::format("No weights make all the quotas hold among the {} drawn from {}: one stays {:.0f} "
                      "points off. Raise size, or drop a quota that another decides.",
                      counted(people_.size(), "respondent"), file_.name, 100 * gap)};
    }
    metrics::weighted_mean all;
    std::ranges::for_each(people_, [&](const sample_candidate& each) { all.add(0, each.weight); });
    for (auto& person : people_) {
      person.weight *= static_cast<double>(all.count()) / all.total_weight();
    }

    report::account_for(schema, "row", rows_,
                        {{"only_id", "with nothing but an id", bare_},
                         {"outside_quotas", "with a value that the quotas do not list", outside_quotas_},
                         {"no_weight", "with a weight of 0", weightless_},
                         {"not_chosen", "not drawn", eligible - people_.size()}});
    if (rakes || !settings_.weights.empty()) {
      schema.notes.push_back(fmt::format("Answers are weighted{}, which makes {} as precise as {:.0f}.",
                                         rakes ? " to the quotas" : "", counted(all.count(), "respondent"),
                                         all.effective_count()));
    } else if (!settings_.quotas.empty() && !are_quotas_met) {
      schema.notes.emplace_back("The people drawn miss the quotas, and their answers are not weighted.");
    }
    return std::move(people_);
  }

  const quota_cell& groups_of(const sample_candidate& person) const { return cells_[person.cell]; }

private:
  std::optional<std::uint32_t> cell_of(const json& attributes) {
    quota_cell cell;
    for (const auto& quota : settings_.quotas) {
      const auto index = quota.index_of(cell_at(attributes, quota.attribute));
      if (!index) {
        return std::nullopt;
      }
      cell.push_back(*index);
    }
    const auto [entry, is_new] = indices_.try_emplace(cell, cells_.size());
    if (is_new) {
      cells_.push_back(std::move(cell));
    }
    return entry->second;
  }

  double weight_in(const datasets::row& row, const json& attributes) {
    if (settings_.weights.empty()) {
      return 1;
    }
    const auto cell = cell_at(attributes, settings_.weights);
    const auto weight = datasets::parse_amount(cell);
    if (!weight || *weight < 0 || *weight > weight_max) {
      refuse(file_, row.line,
             fmt::format("the weight under {} is \"{}\". Make it a number, 0 or more, or correct {}.",
                         settings_.weights, abbreviate(cell, 40), settings_.key("weights")));
    }
    return *weight;
  }

  void check() {
    if (bare_ == rows_) {
      throw input_error{"{} has nothing but ids. Fill in its other columns, or remove them.", file_.name};
    }
    std::ranges::sort(people_, {},
                      [](const sample_candidate& each) { return std::pair{each.sort_key, each.line}; });
    if (const auto duplicate = std::ranges::adjacent_find(people_, {}, &sample_candidate::sort_key);
        duplicate != people_.end()) {
      refuse(file_, std::next(duplicate)->line,
             fmt::format("the id is that of line {}. Give each person their own, or name the column that has "
                         "the ids as person under [data.columns].",
                         duplicate->line));
    }
    for (std::size_t index = 0; const auto& quota : settings_.quotas) {
      for (std::size_t value = 0; value < quota.values.size(); ++value) {
        if (std::ranges::none_of(cells_, [&](const auto& cell) { return cell[index] == value; })) {
          throw setting_error{settings_.key("quotas"),
                              fmt::format("Nobody in {} has {} = \"{}\" and fits the other quotas. Spell "
                                          "every value as the file does, or remove it.",
                                          file_.name, quota.attribute, quota.values[value])};
        }
      }
      ++index;
    }
    if (people_.empty()) {
      throw input_error{"Everybody in {} has a weight of 0. Correct the weights.", file_.name};
    }
  }

  static constexpr double share_gap_max = 0.02;
  static constexpr double weight_max = 1e15;

  const datasets::data_file& file_;
  const survey_settings& settings_;
  std::uint64_t seed_;
  bool has_attributes_;
  std::vector<sample_candidate> people_;
  std::vector<quota_cell> cells_;
  std::map<quota_cell, std::uint32_t> indices_;
  std::size_t rows_ = 0;
  std::size_t bare_ = 0;
  std::size_t outside_quotas_ = 0;
  std::size_t weightless_ = 0;
};

}  // namespace

bool sample_from_table(const datasets::data_file& file, const survey_settings& settings,
                       const simulation::study_setup& setup, sample_builder& builder,
                       report::result_schema& schema) {
  datasets::decimal_commas numbers;
  bool has_attributes = false;
  bool has_labels = false;
  read_table(file, datasets::person_layout(), setup.columns, [&](const datasets::row& row) {
    if (!std::exchange(has_labels, true)) {
      builder.label_columns(row.labels);
    }
    has_attributes |= !row.others.empty();
    for (const auto& [column, text] : row.others) {
      numbers.observe(column, text);
    }
  });
  sampling_frame pool{file, settings, setup.seed, has_attributes};
  read_table(file, datasets::person_layout(), setup.columns, [&](const datasets::row& row) {
    for (const auto& cell : row.others) {
      builder.observe_column(cell.column);
    }
    if (const auto attributes = other_cells(row, numbers); pool.offer(row, attributes)) {
      builder.observe_row(id_at(row, 0), attributes, file.name);
    }
  });
  builder.finalise();
  const auto people = pool.choose(builder.scope().may_rake, schema);
  concept_set concepts;
  for (auto allocator = builder.allocator(setup.seed); const auto& person : people) {
    std::ranges::copy(allocator.next(pool.groups_of(person)), std::back_inserter(concepts));
  }
  const auto set_size = concepts.size() / people.size();
  read_table(file, datasets::person_layout(), setup.columns, [&](const datasets::row& row) {
    const auto id = id_at(row, 0);
    const auto sort_key = simulation::user_key(id, setup.seed);
    const auto drawn = std::ranges::lower_bound(people, sort_key, {}, &sample_candidate::sort_key);
    if (drawn != people.end() && drawn->sort_key == sort_key && drawn->line == row.line) {
      builder.add(std::string{id}, {.attributes = other_cells(row, numbers), .weight = drawn->weight},
                  std::span{concepts}.subspan((drawn - people.begin()) * set_size, set_size));
    }
  });
  return std::ranges::adjacent_find(people, std::ranges::not_equal_to{}, &sample_candidate::weight) !=
         people.end();
}

}  // namespace understudy::survey
