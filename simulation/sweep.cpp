#include "simulation/sweep.hpp"

#include <numeric>

#include "core/text.hpp"

namespace understudy::simulation {
namespace {

using shared_point = std::shared_ptr<const sweep_point>;

/// Passes everything on, marked as the point's.
class point_context final : public context {
public:
  point_context(context& outer, shared_point point) : outer_{outer}, point_{std::move(point)} {}

  task<chat_reply> chat(chat_request request, draw label) override {
    request.binding = binding_name(request.binding, point_->name());
    return outer_.chat(std::move(request), std::move(label));
  }

  task<> map(unit_group members) override {
    members.units_of = [point = point_, unmarked = std::move(members.units_of)](std::size_t member) {
      auto units = unmarked(member);
      for (auto& each : units) {
        each.cache_scope = each.label();
        each.id += '/' + point->name();
        each.condition.update(point->fields);
        each.body = [point, body = std::move(each.body)](context& ctx) { return perform(ctx, point, body); };
      }
      return units;
    };
    return outer_.map(std::move(members));
  }

  void emit_to(std::string_view file, json row) override {
    for (const auto& [setting, value] : point_->fields.items()) {
      // A column of the row's own keeps its name.
      auto& fields = row.contains(setting) ? row["sweep"] : row;
      fields[setting] = value;
    }
    outer_.emit_to(file, std::move(row));
  }

  json result_of(const std::string& unit) override { return outer_.result_of(unit + '/' + point_->name()); }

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
  void set_result(json conclusion) override { outer_.set_result(std::move(conclusion)); }
  json input(std::string_view name) override { return outer_.input(name); }
  json restore() override { return outer_.restore(); }
  task<> checkpoint(json state) override { return outer_.checkpoint(std::move(state)); }

private:
  static task<> perform(context& outer, shared_point point, std::function<task<>(context&)> body) {
    point_context marked{outer, std::move(point)};
    co_await body(marked);
  }

  context& outer_;
  shared_point point_;
};

class swept_study final : public study {
public:
  explicit swept_study(std::vector<sweep_point> points) {
    for (auto& point : points) {
      points_.push_back(std::make_shared<sweep_point>(std::move(point)));
    }
  }

  /// Those that no two points disagree on. The rest follow from them and the sweep.
  json resolved_settings() const override {
    auto shared = json::object();
    std::set<std::string> disputed;
    for (const auto& point : points_) {
      const auto own = point->at->resolved_settings();
      for (const auto& [name, value] : own.items()) {
        if (*shared.emplace(name, json(value)).first != value) {
          disputed.insert(name);
        }
      }
    }
    for (const auto& name : disputed) {
      shared.erase(name);
    }
    return shared;
  }

  model_needs needs() const override {
    auto all = first().needs();
    for (const auto& point : points_) {
      auto own = point->at->needs();
      all.roles.merge(own.roles);
      all.bertscore = all.bertscore || own.bertscore;
      all.sentiment = all.sentiment || own.sentiment;
      all.embedding_model = all.embedding_model.empty() ? own.embedding_model : all.embedding_model;
    }
    return all;
  }

  report::result_schema import(const data_files& files, const input_sink& store) const override {
    auto found = first().import(files, store);
    found.units = std::accumulate(
        points_.begin(), points_.end(), std::int64_t{0},
        [&](std::int64_t sum, const auto& point) { return sum + point->at->units_on(found); });
    const auto unswept = std::exchange(found.conditions, {});
    for (const auto& point : points_) {
      for (auto condition : unswept) {
        condition.update(point->fields);
        found.conditions.push_back(std::move(condition));
      }
    }
    for (const auto& field : points_.front()->fields.items()) {
      found.swept.push_back(field.key());
    }
    return found;
  }

  task<> run(context& ctx) const override {
    std::vector<task<ack>> runs;
    runs.reserve(points_.size());
    for (const auto& point : points_) {
      runs.push_back(run_point(ctx, point));
    }
    co_await when_all(std::move(runs));
  }

private:
  const study& first() const { return *points_.front()->at; }

  static task<ack> run_point(context& outer, shared_point point) {
    point_context marked{outer, point};
    co_await point->at->run(marked);
    co_return ack{};
  }

  std::vector<shared_point> points_;
};

}  // namespace

std::string sweep_point::name() const {
  std::vector<std::string> parts;
  for (const auto& [setting, value] : fields.items()) {
    parts.push_back(setting + '=' + to_display_string(value));
  }
  return join(parts, ",");
}

std::string binding_name(const std::string& role, const std::string& point) {
  return point.empty() ? role : role + '@' + point;
}

std::shared_ptr<const study> sweep_over(std::vector<sweep_point> points) {
  return std::make_shared<swept_study>(std::move(points));
}

}  // namespace understudy::simulation
