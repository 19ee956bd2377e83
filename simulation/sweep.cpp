#include "simulation/sweep.hpp"

#include <numeric>
#include <set>

#include "core/text.hpp"
#include "simulation/rounds.hpp"

namespace understudy::simulation {
namespace {

using shared_point = std::shared_ptr<const sweep_point>;

std::string unit_id_at(const sweep_point& point, const std::string& id) {
  return point.prefix.empty() ? id + '/' + point.name() : point.prefix + id;
}

/// Forwards every operation, adding the point to unit ids, bindings and rows.
class point_context final : public context {
public:
  point_context(context& outer, shared_point point) : outer_{outer}, point_{std::move(point)} {}

  task<chat_reply> chat(chat_request request, draw label) override {
    request.binding = binding_here(request.binding);
    return outer_.chat(std::move(request), std::move(label));
  }

  task<tuned_model> tune(const tuning_request& request) override {
    auto at_this_point = request;
    at_this_point.binding = binding_here(request.binding);
    co_return co_await outer_.tune(at_this_point);
  }

  task<> map(unit_group group) override {
    group.units_of = [point = point_, units_of = std::move(group.units_of)](std::size_t member) {
      auto units = units_of(member);
      for (auto& work : units) {
        work = at_point(std::move(work), *point);
        work.body = [point, body = std::move(work.body)](context& ctx) { return run_unit(ctx, point, body); };
      }
      return units;
    };
    return outer_.map(std::move(group));
  }

  task<> run_rounds(round_plan plan) override {
    plan.unit_of = [point = point_, unit_of = std::move(plan.unit_of)](std::size_t round, member_id member) {
      return at_point(unit_of(round, member), *point);
    };
    plan.act = [point = point_, act = std::move(plan.act)](context& ctx, round_input input) {
      return run_member_round(ctx, point, act, std::move(input));
    };
    return outer_.run_rounds(std::move(plan));
  }

  void emit_to(std::string_view file, json row) override {
    for (const auto& [setting, value] : point_->fields.items()) {
      // If the row has a column of that name already, the setting goes under "sweep".
      auto& fields = row.contains(setting) ? row["sweep"] : row;
      fields[setting] = value;
    }
    outer_.emit_to(file, std::move(row));
  }

  json result_of(const std::string& unit) override { return outer_.result_of(unit_id_at(*point_, unit)); }

  void note_reply(const chat_reply& reply, bool is_usable) override { outer_.note_reply(reply, is_usable); }
  task<std::vector<embedding>> embed(std::string model, std::vector<std::string> texts) override {
    return outer_.embed(std::move(model), std::move(texts));
  }
  task<std::vector<double>> score(std::string metric, std::vector<std::string> texts,
                                  std::string reference) override {
    return outer_.score(std::move(metric), std::move(texts), std::move(reference));
  }
  task<std::vector<std::string>> sentiment(std::vector<std::string> texts) override {
    return outer_.sentiment(std::move(texts));
  }
  task<json> compute(std::function<json()> work) override { return outer_.compute(std::move(work)); }
  task<json> job(std::string name, std::function<json()> work) override {
    return outer_.job(std::move(name), std::move(work));
  }
  void set_result(json result) override { outer_.set_result(std::move(result)); }
  bool is_dry_run() const override { return outer_.is_dry_run(); }
  bool follows_pilot() const override { return outer_.follows_pilot(); }
  json input(std::string_view name) override { return outer_.input(point_->prefix + std::string{name}); }
  json restore() override { return outer_.restore(); }
  task<> checkpoint(json state) override { return outer_.checkpoint(std::move(state)); }

private:
  /// Data sets share their bindings.
  std::string binding_here(const std::string& role) const {
    return point_->prefix.empty() ? binding_name(role, point_->name()) : role;
  }

  static unit at_point(unit work, const sweep_point& point) {
    work.cache_scope = work.label();
    work.id = unit_id_at(point, work.id);
    work.condition.update(point.fields);
    return work;
  }

  static task<> run_unit(context& outer, shared_point point, std::function<task<>(context&)> body) {
    point_context ctx{outer, std::move(point)};
    co_await body(ctx);
  }

  static task<round_output> run_member_round(context& outer, shared_point point,
                                             decltype(round_plan::act) act, round_input input) {
    point_context ctx{outer, std::move(point)};
    co_return co_await act(ctx, std::move(input));
  }

  context& outer_;
  shared_point point_;
};

task<ack> run_point(context& outer, shared_point point) {
  point_context ctx{outer, point};
  co_await point->at->run(ctx);
  co_return ack{};
}

class swept_study final : public study {
public:
  explicit swept_study(std::vector<sweep_point> points) : points_{std::move(points)} {}

  /// The settings that all points agree on. The rest follow from them and the sweep.
  json resolved_settings() const override {
    auto shared = json::object();
    std::set<std::string> varying;
    for (const auto& point : points_) {
      const auto settings = point.at->resolved_settings();
      for (const auto& [name, value] : settings.items()) {
        if (*shared.emplace(name, json(value)).first != value) {
          varying.insert(name);
        }
      }
    }
    for (const auto& name : varying) {
      shared.erase(name);
    }
    return shared;
  }

  model_needs needs() const override {
    auto all = first().needs();
    for (const auto& point : points_) {
      auto point_needs = point.at->needs();
      all.roles.merge(point_needs.roles);
      all.bertscore = all.bertscore || point_needs.bertscore;
      all.sentiment = all.sentiment || point_needs.sentiment;
      all.embedding_model = all.embedding_model.empty() ? point_needs.embedding_model : all.embedding_model;
    }
    return all;
  }

  report::result_schema import(const data_files& files, const input_sink& store) const override {
    auto schema = first().import(files, store);
    schema.units = std::accumulate(
        points_.begin(), points_.end(), std::int64_t{0},
        [&](std::int64_t sum, const auto& point) { return sum + point.at->units_on(schema); });
    const auto unswept = std::exchange(schema.conditions, {});
    for (const auto& point : points_) {
      for (auto condition : unswept) {
        condition.update(point.fields);
        schema.conditions.push_back(std::move(condition));
      }
    }
    for (const auto& field : points_.front().fields.items()) {
      schema.swept.push_back(field.key());
    }
    return schema;
  }

  task<> run(context& ctx) const override { return run_points(ctx, points_); }

private:
  const study& first() const { return *points_.front().at; }

  std::vector<sweep_point> points_;
};

}  // namespace

std::string sweep_point::name() const {
  std::vector<std::string> parts;
  for (const auto& [setting, value] : fields.items()) {
    parts.push_back(setting + '=' + to_display_string(value));
  }
  return join(parts, ",");
}

task<> run_points(context& ctx, std::vector<sweep_point> points) {
  std::vector<task<ack>> runs;
  runs.reserve(points.size());
  for (auto& point : points) {
    runs.push_back(run_point(ctx, std::make_shared<const sweep_point>(std::move(point))));
  }
  co_await when_all(std::move(runs));
}

std::string binding_name(const std::string& role, const std::string& point) {
  return point.empty() ? role : role + '@' + point;
}

std::shared_ptr<const study> sweep_over(std::vector<sweep_point> points) {
  return std::make_shared<swept_study>(std::move(points));
}

}  // namespace understudy::simulation
