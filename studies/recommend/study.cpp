#include "studies/recommend/study.hpp"

#include <fmt/format.h>

#include <set>

#include "datasets/candidates.hpp"
#include "datasets/columns.hpp"
#include "studies/recommend/import.hpp"
#include "studies/recommend/ranking_unit.hpp"
#include "studies/recommend/report.hpp"
#include "studies/recommend/resources.hpp"

namespace understudy::recommend {
namespace {

using user_ids = std::vector<std::string>;

json condition_of(method ranker) {
  return {{"method", method_names[ranker]}};
}

/// The paper's: similar users add to a profile, and it matters that they are similar.
std::vector<report::condition_pair> claims() {
  using enum method;
  return {{condition_of(vector), condition_of(pure)},
          {condition_of(recent_item), condition_of(pure)},
          {condition_of(llm_select), condition_of(pure)},
          {condition_of(vector), condition_of(random)}};
}

class recommend_study final : public simulation::study {
public:
  explicit recommend_study(simulation::study_setup setup)
      : settings_{study_settings::parse(setup.settings, setup.language)}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return settings_; }

  simulation::model_needs needs() const override { return {.embedding_model = settings_.embedding_model}; }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    auto schema = import_users(files, settings_, setup_, store);
    schema.units = units_on(schema);
    for (const auto ranker : settings_.methods) {
      schema.conditions.push_back(condition_of(ranker));
    }
    schema.pairs = schema.data.at("users").at("scored");
    if (schema.pairs > 0) {
      schema.metrics = {"ndcg@10", "ndcg@1", "ndcg@5", "ndcg@20"};
    }
    schema.paired_by = "user";
    schema.item_fields = {"repeat"};
    schema.control = condition_of(settings_.control);
    schema.comparisons = claims();
    schema.tallies = {"repeated", "invented", "omitted", "no_neighbours", "profile_gaps"};
    schema.bootstrapped = schema.metrics;
    schema.breakdown = "position";
    schema.trec_query = settings_.repeats > 1 ? user_ids{"user", "repeat"} : user_ids{"user"};
    schema.samples = {{"title", "user"}, {"reference", "target_title"}, {"text", "top_titles"}};
    schema.files = {std::string{profiles_file}};
    return schema;
  }

  std::int64_t units_on(const report::result_schema& imported) const override {
    const auto& users = imported.data.at("users");
    const std::int64_t targets = users.at("targets");
    const auto profiles = settings_.needs_pool_profiles() ? users.at("used").get<std::int64_t>() : targets;
    return targets * std::ssize(settings_.methods) * settings_.repeats +
           (settings_.uses(shows_own_profile) ? profiles : 0);
  }

  task<> run(simulation::context& ctx) const override {
    const user_ids targets = ctx.input("targets");
    const auto others = settings_.uses(shows_neighbours) ? ctx.input("pool").get<user_ids>() : user_ids{};
    const auto pool = std::make_shared<neighbour_index>();
    for (const auto& user : others) {
      pool->add_user(user, load_history(ctx, user).window(settings_.history));
    }
    const shared_state state{settings_, setup_.prompts, setup_.seed, pool};

    if (settings_.uses(shows_own_profile)) {
      co_await build_profiles(ctx, state, targets, others);
    }
    auto methods = settings_.methods;
    if (ctx.is_dry_run()) {
      // A pilot ends where it would need the whole pool's profiles, so the other methods go first.
      std::vector<method> without_search;
      std::ranges::remove_copy_if(methods, std::back_inserter(without_search), searches_profiles);
      co_await map_rankings(ctx, state, targets, without_search);
      std::erase_if(methods, std::not_fn(searches_profiles));
    }
    for (std::size_t place = 0; settings_.uses(searches_profiles) && place < others.size(); ++place) {
      if (auto profiles = load_profiles(ctx, others[place])) {
        co_await ctx.compute([pool, place, vectors = std::move(profiles->vectors)] {
          pool->add_vectors(place, vectors);
          return json();
        });
      }
    }
    co_await map_rankings(ctx, state, targets, methods);
  }

private:
  task<> build_profiles(simulation::context& ctx, const shared_state& state, const user_ids& targets,
                        const user_ids& pool) const {
    std::vector<task<ack>> phases;
    phases.push_back(map_profiles(ctx, targets, shows_own_profile, std::nullopt));
    if (settings_.needs_pool_profiles()) {
      user_ids others;
      std::ranges::set_difference(pool, targets, std::back_inserter(others));
      phases.push_back(map_profiles(
          ctx, std::move(others), [&](method ranker) { return settings_.needs_pool_profiles(ranker); },
          settings_.uses(searches_profiles) ? std::nullopt
                                            : std::optional{drawn_neighbours(ctx, state, targets)}));
    }
    co_await when_all(std::move(phases));
  }

  /// Runs a profile unit for each user, charged to the methods that it `serves`. If `needed` is set, the
  /// units of other users do nothing.
  task<ack> map_profiles(simulation::context& ctx, user_ids users, std::function<bool(method)> serves,
                         std::optional<std::set<std::string>> needed) const {
    json condition;
    for (const auto ranker : settings_.methods) {
      if (serves(ranker)) {
        condition["method"].push_back(method_names[ranker]);
      }
    }
    co_await ctx.map({users.size(), [self = shared(this), users, condition, needed](std::size_t member) {
                        const auto& user = users[member];
                        return std::vector<simulation::unit>{
                            {profile_unit(user), condition,
                             [self, user, is_needed = !needed || needed->contains(user)](auto& unit_ctx) {
                               return self->profile_if(is_needed, unit_ctx, user);
                             }}};
                      }});
    co_return ack{};
  }

  task<> profile_if(bool is_needed, simulation::context& ctx, std::string user) const {
    if (is_needed) {
      co_await build_profile(ctx, settings_, setup_.prompts, std::move(user));
    }
  }

  std::set<std::string> drawn_neighbours(simulation::context& ctx, const shared_state& state,
                                         const user_ids& targets) const {
    std::set<std::string> drawn;
    for (const auto& user : targets) {
      const auto time = ctx.input(ranking_input_name(user)).get<ranking_input>().time;
      for_each_ranking(settings_.methods, [&](method ranker, int repeat) {
        for (const auto& other : recommender{ctx, state, user, time, ranker, repeat}.drawn_neighbours()) {
          drawn.insert(other.user);
        }
      });
    }
    return drawn;
  }

  task<> map_rankings(simulation::context& ctx, const shared_state& state, const user_ids& targets,
                      const std::vector<method>& methods) const {
    return ctx.map({targets.size(), [self = shared(this), state, targets, methods](std::size_t member) {
                      return self->ranking_units(state, targets[member], methods);
                    }});
  }

  std::vector<simulation::unit> ranking_units(const shared_state& state, const std::string& user,
                                              std::span<const method> methods) const {
    std::vector<simulation::unit> units;
    for_each_ranking(methods, [&](method ranker, int repeat) {
      units.push_back({fmt::format("{}/{}/{}", user, method_names[ranker], repeat), condition_of(ranker),
                       [self = shared(this), state, user, ranker, repeat](auto& ctx) {
                         return run_ranking(ctx, state, user, ranker, repeat);
                       }});
    });
    return units;
  }

  void for_each_ranking(std::span<const method> methods,
                        const std::function<void(method, int repeat)>& visit) const {
    for (const auto ranker : methods) {
      for (int repeat = 1; repeat <= settings_.repeats; ++repeat) {
        visit(ranker, repeat);
      }
    }
  }

  study_settings settings_;
  simulation::study_setup setup_;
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
          .takes_data_sets = true,
          .prompts = recommend_templates(),
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<recommend_study>,
          .report = define_report()};
}

}  // namespace understudy::recommend
