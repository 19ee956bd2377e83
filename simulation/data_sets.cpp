#include "simulation/data_sets.hpp"

#include <fmt/format.h>

#include "simulation/sweep.hpp"

namespace understudy::simulation {
namespace {

std::string prefix_of(const study_on_data_set& set) {
  return set.name + '/';
}

/// An error names the set, since its cause may be a setting that suits the others.
report::result_schema import_set(const study_on_data_set& set, const data_files& all,
                                 const input_sink& store) try {
  data_files own;
  for (const auto& [name, key] : set.files) {
    own[name] = all.at(key);
  }
  return set.on->import(own, [&](std::string_view name, const json& value) {
    store(prefix_of(set) + std::string{name}, value);
  });
} catch (const setting_error& error) {
  throw setting_error{error.key(), fmt::format("In the data set {}: {}", set.name, error.what())};
}

class study_of_data_sets final : public study {
public:
  explicit study_of_data_sets(std::vector<study_on_data_set> sets) : sets_{std::move(sets)} {}

  json resolved_settings() const override { return sets_.front().on->resolved_settings(); }
  model_needs needs() const override { return sets_.front().on->needs(); }

  report::result_schema import(const data_files& files, const input_sink& store) const override {
    std::vector<report::result_schema> schemas;
    schemas.reserve(sets_.size());
    for (const auto& set : sets_) {
      schemas.push_back(import_set(set, files, store));
    }
    auto all = schemas.front();
    all.units = 0;
    all.pairs = 0;
    all.notes.clear();
    all.data = nullptr;
    for (std::size_t i = 0; i < sets_.size(); ++i) {
      add(all, sets_[i].name, schemas[i]);
    }
    if (!all.trec_query.empty()) {
      all.trec_query.insert(all.trec_query.begin(), report::data_set_field);
    }
    return all;
  }

  task<> run(context& ctx) const override {
    std::vector<sweep_point> points;
    points.reserve(sets_.size());
    for (const auto& set : sets_) {
      points.push_back({{{report::data_set_field, set.name}}, set.on, prefix_of(set)});
    }
    return run_points(ctx, std::move(points));
  }

private:
  void add(report::result_schema& all, const std::string& name, const report::result_schema& own) const {
    if (own.metrics != all.metrics) {
      throw setting_error{"data.sets." + name,
                          fmt::format("Only one of the data sets {} and {} can be scored, so they cannot be "
                                      "pooled. Run them separately.",
                                      sets_.front().name, name)};
    }
    all.data_sets.push_back(name);
    all.units += own.units;
    all.pairs += own.pairs;
    all.data["sets"][name] = own.data;
    for (const auto& note : own.notes) {
      all.notes.push_back(fmt::format("{}: {}", name, note));
    }
    if (own.consent_needed) {
      all.consent_needed = own.consent_needed;
    }
  }

  std::vector<study_on_data_set> sets_;
};

}  // namespace

std::shared_ptr<const study> across_data_sets(std::vector<study_on_data_set> sets) {
  return std::make_shared<study_of_data_sets>(std::move(sets));
}

}  // namespace understudy::simulation
