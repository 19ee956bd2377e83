#include "studies/recommend/study.hpp"

#include <fmt/format.h>

#include <set>

#include "datasets/candidates.hpp"
#include "datasets/columns.hpp"
#include "studies/recommend/import.hpp"
#include "studies/recommend/report.hpp"
#include "studies/recommend/resources.hpp"
#include "studies/recommend/trial.hpp"

namespace understudy::recommend {
namespace {

using user_ids = std::vector<std::string>;

class recommend_study final : public simulation::study {
public:
  explicit recommend_study(simulation::study_setup given)
      : chosen_{study_settings::parse(given.settings, given.language)}, given_{std::move(given)} {}

  json resolved_settings() const override { return chosen_; }

  simulation::model_needs needs() const override { return {.embedding_model = chosen_.embedding_model}; }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    auto found = import_people(files, chosen_, given_, store);
    found.units = units_on(found);
    for (const auto used : chosen_.methods) {
      found.conditions.push_back({{"method", method_names[used]}});
    }
    if (found.data.at("users").at("scored") > 0) {
      found.metrics = {"ndcg@10", "ndcg@1", "ndcg@5", "ndcg@20"};
    }
    found.paired_by = "user";
    found.item_fields = {"repeat"};
    found.control = {{"method", method_names[chosen_.control]}};
    found.tallies = {"repeated", "invented", "omitted", "no_neighbours", "profile_gaps"};
    found.bootstrapped = found.metrics;
    found.breakdown = "position";
    found.trec_query = chosen_.repeats > 1 ? user_ids{"user", "repeat"} : user_ids{"user"};
    found.samples = {{"title", "user"}, {"reference", "target_title"}, {"text", "top_titles"}};
    found.files = {std::string{profiles_file}};
    return found;
  }

  std::int64_t units_on(const report::result_schema& imported) const override {
    const auto& users = imported.data.at("users");
    const std::int64_t targets = users.at("targets");
    const auto profiles = chosen_.needs_pool_profiles() ? users.at("used").get<std::int64_t>() : targets;
    return targets * std::ssize(chosen_.methods) * chosen_.repeats +
           (chosen_.uses(shows_own_profile) ? profiles : 0);
  }

  task<> run(simulation::context& ctx) const override {
    const user_ids targets = ctx.input("targets");
    const auto others = chosen_.uses(shows_neighbours) ? ctx.input("pool").get<user_ids>() : user_ids{};
    const auto pool = std::make_shared<neighbourhood>();
    for (const auto& user : others) {
      pool->add_user(user, load_shopper(ctx, user).window(chosen_.history));
    }
    const shop around{chosen_, given_.prompts, given_.seed, pool};

    if (chosen_.uses(shows_own_profile)) {
      co_await build_profiles(ctx, around, targets, others);
    }
    for (std::size_t place = 0; chosen_.uses(searches_profiles) && place < others.size(); ++place) {
      if (auto profiles = load_profiles(ctx, others[place])) {
        co_await ctx.compute([pool, place, vectors = std::move(profiles->vectors)] {
          pool->add_vectors(place, vectors);
          return json();
        });
      }
    }
    co_await ctx.map({targets.size(), [self = shared(this), around, targets](std::size_t member) {
                        return self->trials_of(around, targets[member]);
                      }});
  }

private:
  task<> build_profiles(simulation::context& ctx, const shop& around, const user_ids& targets,
                        const user_ids& pool) const {
    std::vector<task<ack>> phases;
    phases.push_back(map_profiles(ctx, targets, shows_own_profile, std::nullopt));
    if (chosen_.needs_pool_profiles()) {
      user_ids others;
      std::ranges::set_difference(pool, targets, std::back_inserter(others));
      phases.push_back(map_profiles(
          ctx, std::move(others), [&](method used) { return chosen_.needs_pool_profiles(used); },
          chosen_.uses(searches_profiles) ? std::nullopt : std::optional{users_drawn(ctx, around, targets)}));
    }
    co_await when_all(std::move(phases));
  }

  /// Their cost counts for the methods that they serve. If only some are `wanted`, the others' units do
  /// nothing.
  task<ack> map_profiles(simulation::context& ctx, user_ids users, std::function<bool(method)> serves,
                         std::optional<std::set<std::string>> wanted) const {
    json condition;
    for (const auto used : chosen_.methods) {
      if (serves(used)) {
        condition["method"].push_back(method_names[used]);
      }
    }
    co_await ctx.map({users.size(), [self = shared(this), users, condition, wanted](std::size_t member) {
                        const auto& user = users[member];
                        return std::vector<simulation::unit>{
                            {profile_unit(user), condition,
                             [self, user, is_wanted = !wanted || wanted->contains(user)](auto& own) {
                               return self->profile_if(is_wanted, own, user);
                             }}};
                      }});
    co_return ack{};
  }

  task<> profile_if(bool is_wanted, simulation::context& ctx, std::string user) const {
    if (is_wanted) {
      co_await build_profile(ctx, chosen_, given_.prompts, std::move(user));
    }
  }

  std::set<std::string> users_drawn(simulation::context& ctx, const shop& around,
                                    const user_ids& targets) const {
    std::set<std::string> drawn;
    for (const auto& user : targets) {
      const auto time = ctx.input(assignment_input(user)).get<assignment>().time;
      for_each_trial([&](method used, int repeat) {
        for (const auto& other : recommender{ctx, around, user, time, used, repeat}.drawn_neighbours()) {
          drawn.insert(other.user);
        }
      });
    }
    return drawn;
  }

  std::vector<simulation::unit> trials_of(const shop& around, const std::string& user) const {
    std::vector<simulation::unit> units;
    for_each_trial([&](method used, int repeat) {
      units.push_back({fmt::format("{}/{}/{}", user, method_names[used], repeat),
                       {{"method", method_names[used]}},
                       [self = shared(this), around, user, used, repeat](auto& ctx) {
                         return run_trial(ctx, around, user, used, repeat);
                       }});
    });
    return units;
  }

  void for_each_trial(const std::function<void(method, int repeat)>& visit) const {
    for (const auto used : chosen_.methods) {
      for (int repeat = 1; repeat <= chosen_.repeats; ++repeat) {
        visit(used, repeat);
      }
    }
  }

  study_settings chosen_;
  simulation::study_setup given_;
};

simulation::prompt_variables recommend_templates() {
  using simulation::shape_of;
  auto person = shape_of({"profile"});
  person["history"].push_back(shape_of({"item", "title"}));
  auto rank = shape_of({"count", "has_neighbours"}, person);
  rank["neighbours"].push_back(shape_of({"number", "next", "next_item"}, person));
  auto select = shape_of({"has_tries"}, rank);
  select["tries"].push_back(shape_of({"picked", "rank", "ranked"}));
  rank["candidates"].push_back(shape_of({"number", "item", "title"}));
  return {{"extract", shape_of({"title", "rating", "review", "max_entries"})},
          {"merge", shape_of({"likes", "dislikes", "features", "max_entries"})},
          {"rank", rank},
          {"select", select}};
}

}  // namespace

simulation::study_definition define() {
  return {.name = "recommend",
          .revision = 2,
          .default_max_tokens = 1024,
          .required_data = {"reviews"},
          .optional_data = {"items", "candidates"},
          .layouts = {&datasets::review_layout(), &datasets::item_layout(), &datasets::candidate_layout()},
          .settings = study_settings::declarations(),
          .prompts = recommend_templates(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<recommend_study>,
          .report = define_report()};
}

}  // namespace understudy::recommend
