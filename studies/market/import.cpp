#include "studies/market/import.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/survey.hpp"
#include "simulation/survey/sampling.hpp"
#include "studies/market/population.hpp"

namespace understudy::market {
namespace {

/// Reviewers are alike if they share one of this many items, which are the most reviewed.
constexpr std::size_t popular_items_max = 50;

using people_by_id = std::unordered_map<std::string, person>;

/// Notes what the population needs of each person while the sample is drawn.
class sample_notes {
public:
  void add(const std::string& id, const survey::respondent& who, const json& segments) {
    indices.emplace(id, indices.size());
    for (std::size_t index = 0; index < who.groups.size(); ++index) {
      const auto& labels = segments.at(index).at("groups");
      groups_.push_back(
          static_cast<std::uint8_t>(std::ranges::find(labels, json(who.groups[index])) - labels.begin()));
    }
    if (!who.history.is_null()) {
      std::set<std::uint32_t> own;
      for (const auto& review : who.history) {
        own.insert(item_numbers_.try_emplace(review.at("title"), item_numbers_.size()).first->second);
      }
      items.emplace_back(own.begin(), own.end());
    }
  }

  /// Puts everything in the order of `ids`. Returns the population, without ties.
  population finish(const std::vector<std::string>& ids) {
    const auto segments = groups_.size() / ids.size();
    population people{.groups = std::vector<std::uint8_t>(groups_.size())};
    auto added_items = std::exchange(items, {});
    for (person index = 0; index < ids.size(); ++index) {
      const auto added_as = std::exchange(indices.at(ids[index]), index);
      people.keys.push_back(population::key_of(ids[index]));
      for (std::size_t segment = 0; segment < segments; ++segment) {
        people.groups[segment * ids.size() + index] = groups_[added_as * segments + segment];
      }
      if (!added_items.empty()) {
        items.push_back(std::move(added_items[added_as]));
      }
    }
    people.likeness = items.empty() ? people.groups : likeness_by_items();
    people.likeness.resize(ids.size());
    return people;
  }

  people_by_id indices;
  /// If people come from reviews, the items of each.
  std::vector<std::vector<std::uint32_t>> items;

private:
  /// The rank of each person's most popular item.
  std::vector<std::uint8_t> likeness_by_items() const {
    std::vector<std::pair<std::int64_t, std::size_t>> by_popularity(item_numbers_.size());
    for (const auto& own : items) {
      for (const auto item : own) {
        by_popularity[item] = {by_popularity[item].first - 1, item};
      }
    }
    std::ranges::sort(by_popularity);
    by_popularity.resize(std::min(by_popularity.size(), popular_items_max));
    std::vector<std::uint8_t> likeness;
    for (const auto& own : items) {
      const auto first = std::ranges::find_if(
          by_popularity, [&](const auto& entry) { return std::ranges::binary_search(own, entry.second); });
      likeness.push_back(static_cast<std::uint8_t>(first - by_popularity.begin()));
    }
    return likeness;
  }

  /// Person by person, in the order added.
  std::vector<std::uint8_t> groups_;
  std::map<std::string, std::uint32_t> item_numbers_;
};

/// If `is_sample`, some of the people in the file were not drawn, and their ties are left out.
std::vector<tie> read_ties(const datasets::data_file& file, const datasets::column_map& columns,
                           const people_by_id& indices, bool is_sample, report::result_schema& schema) {
  std::vector<tie> ties;
  std::size_t rows = 0;
  std::size_t to_oneself = 0;
  std::size_t not_drawn = 0;
  read_table(file, datasets::tie_layout(), columns, [&](const datasets::row& row) {
    const auto find = [&](std::size_t field) {
      const std::string id{id_at(row, field)};
      const auto entry = indices.find(id);
      if (id.empty()) {
        refuse(file, row.line, "the tie lacks its source or its target. Fill it in, or remove the row.");
      }
      if (entry == indices.end() && !is_sample) {
        refuse(file, row.line,
               fmt::format("\"{}\" is not the id of anybody in the market, such as \"{}\". Add that person, "
                           "or remove the tie.",
                           abbreviate(id, 80),
                           std::ranges::find(indices, 0, &people_by_id::value_type::second)->first));
      }
      return entry == indices.end() ? std::nullopt : std::optional{entry->second};
    };
    const auto source = find(0);
    const auto target = find(1);
    if (++rows > ties_max) {
      refuse(file, row.line, fmt::format("a market takes at most {} ties. Use fewer.", ties_max));
    }
    if (!source || !target) {
      ++not_drawn;
    } else if (source == target) {
      ++to_oneself;
    } else {
      ties.push_back({*source, *target});
    }
  });
  if (ties.empty()) {
    throw input_error{
        "No tie in {} joins two people of the market. Use the people's ids under source and target.",
        file.name};
  }
  report::account_for(schema, "tie", rows,
                      {{"not_drawn", "to somebody who was not drawn", not_drawn},
                       {"to_oneself", "from a person to themselves", to_oneself}});
  return ties;
}

std::vector<tie> generate_ties(const network_settings& settings, const population& people,
                               const sample_notes& notes, std::uint64_t seed) {
  if (people.size() * settings.ties / 2 > ties_max) {
    throw setting_error{"market.network.ties",
                        fmt::format("A market takes at most {} ties. Lower market.network.ties.", ties_max)};
  }
  const seeded_rng random{seed, {"network"}};
  switch (settings.kind) {
    case network_kind::small_world:
      return small_world_ties(people.size(), settings, random);
    case network_kind::scale_free:
      return scale_free_ties(people.size(), settings, random);
    case network_kind::alike:
      return alike_ties(people.likeness, settings, random);
    default:
      return shared_item_ties(notes.items, settings);
  }
}

void find_first_buyers(const first_buyers& buyers, const people_by_id& indices, population& people) {
  if (buyers.count > people.size()) {
    throw setting_error{buyers.key, fmt::format("{} is {}, but the market has {}. Lower it.", buyers.key,
                                                buyers.count, counted(people.size(), "consumer"))};
  }
  for (const auto& id : buyers.ids) {
    if (!indices.contains(id)) {
      throw setting_error{
          buyers.key, fmt::format("{} has \"{}\", which is not the id of anybody in the market. Correct it.",
                                  buyers.key, id)};
    }
    people.named[id] = indices.at(id);
  }
}

bool needs_likeness(const market_settings& settings, std::span<const scenario> scenarios) {
  return settings.network.kind == network_kind::alike ||
         std::ranges::any_of(scenarios, &scenario::recommends);
}

void describe_network(const network& ties, bool is_directed, report::result_schema& schema) {
  const auto people = ties.starts.size() - 1;
  std::size_t alone = 0;
  for (person each = 0; each < people; ++each) {
    alone += ties.sources_of(each).empty() ? 1 : 0;
  }
  const auto count = ties.sources.size() / (is_directed ? 1 : 2);
  schema.data["network"] = {{"ties", count}, {"people_with_none", alone}};
  schema.notes.push_back(fmt::format(
      "The network has {}. A consumer can hear from {:.1f} others on average{}.",
      counted(count, "distinct tie"), static_cast<double>(ties.sources.size()) / static_cast<double>(people),
      alone > 0 ? fmt::format(", and {} from nobody", alone) : ""));
}

}  // namespace

void import_population(const simulation::data_files& files, const market_settings& settings,
                       const survey::survey_settings& people_settings, const simulation::study_setup& setup,
                       std::span<const scenario> scenarios, survey::column_filter& columns,
                       const simulation::input_sink& store, report::result_schema& schema) {
  sample_notes notes;
  const survey::sample_scope scope{.on_stored = [&](const std::string& id, const survey::respondent& who) {
    notes.add(id, who, schema.data.at("segments"));
  }};
  auto people = [&] {
    const auto sample = draw_sample(files, people_settings, setup, scope, columns, store, schema);
    if (sample.are_weighted) {
      throw setting_error{"market.quotas",
                          "The people cannot fill market.quotas without weights, and in a market everybody "
                          "counts once. Set a smaller market.size, or remove the quotas."};
    }
    return notes.finish(sample.ids);
  }();
  if (notes.items.empty() && people.groups.empty() && needs_likeness(settings, scenarios)) {
    throw setting_error{"market.segments",
                        "People are alike if they share the first of market.segments, and there is none. "
                        "Name a column, as in segments = [\"age\"]."};
  }
  for (const auto& each : scenarios) {
    for (const auto& seeded : each.seedings) {
      find_first_buyers(seeded.buyers, notes.indices, people);
    }
  }
  const bool is_sample =
      people_settings.review_history ||
      (files.contains("people") && (people_settings.size || !people_settings.quotas.empty()));
  const auto ties = files.contains("ties")
                        ? read_ties(files.at("ties"), setup.columns, notes.indices, is_sample, schema)
                        : generate_ties(settings.network, people, notes, setup.seed);
  notes = {};
  people.ties = network::of(people.size(), ties, settings.is_directed);
  describe_network(people.ties, settings.is_directed, schema);
  people.store(store);
}

}  // namespace understudy::market
