#include "studies/panel/fieldwork.hpp"

#include <fmt/format.h>

#include "studies/panel/materials.hpp"

namespace understudy::panel {
namespace {

bool asks(const study_settings& chosen, bool across_concepts) {
  return std::ranges::count(chosen.questions, across_concepts, &question::across_concepts) > 0;
}

class field_plan : public std::enable_shared_from_this<field_plan> {
public:
  field_plan(studies::context& ctx, std::shared_ptr<const moderator> host)
      : host_{std::move(host)}, back_tested_{ctx.input("back-tested").get<std::set<std::string>>()} {
    std::vector<stimulus> presented;
    for (const auto& each : ctx.input("concepts")) {
      presented.push_back(present(host_->given.prompts, each.get<stimulus>()));
      each_alone_.push_back(exhibit({presented.back()}));
    }
    concepts_ = exhibit(std::move(presented));
  }

  std::vector<studies::unit> units_of(std::size_t place) const {
    const auto user = host_->people[place];
    const auto& chosen = host_->chosen;
    std::vector<studies::unit> units;
    add_interviews(units, {user, user, chosen.themes && place < chosen.theme_sample});
    if (place < chosen.baseline) {
      add_interviews(units, {"", fmt::format("nobody {:06}", place + 1)});
    }
    for (const auto* method : {"persona", "no-persona"}) {
      if (back_tested_.contains(user)) {
        units.push_back({fmt::format("/back-test/{}/{}", unit_prefix_of(user), method), nullptr,
                         [self = shared_from_this(), user, method](auto& ctx) {
                           return self->back_test(ctx, user, method);
                         }});
      }
    }
    return units;
  }

private:
  struct sitter {
    /// Empty in the baseline.
    std::string user;
    std::string name;
    bool is_coded = false;
  };

  void add_interviews(std::vector<studies::unit>& units, const sitter& who) const {
    const auto add = [&](std::string_view id, json condition, std::optional<std::size_t> about) {
      units.push_back(
          {(who.user.empty() ? "/" : "") + interview_id(who.name, id),
           who.user.empty() ? json() : json{{"concept", std::move(condition)}},
           [self = shared_from_this(), who, about](auto& ctx) { return self->sit(ctx, who, about); }});
    };
    auto ids = json::array();
    for (const auto& each : *concepts_) {
      if (asks(host_->chosen, false)) {
        add(each.id, each.id, ids.size());
      }
      ids.push_back(each.id);
    }
    if (asks(host_->chosen, true)) {
      add(all_concepts, std::move(ids), std::nullopt);
    }
  }

  /// The checkpoint holds the rows so far, so that a retry pays only from the question that failed.
  task<> sit(studies::context& ctx, sitter who, std::optional<std::size_t> about) const {
    interview talk{*host_, co_await host_->introduce(ctx, who.user), who.name,
                   about ? each_alone_[*about] : concepts_};
    auto rows = ctx.restore();
    const auto recalled = rows.size();
    for (std::size_t number = 0; const auto& asked : host_->chosen.questions) {
      if (asked.across_concepts == about.has_value()) {
        continue;
      }
      if (number++ < recalled) {
        talk.recall(asked, rows.at(number - 1));
        continue;
      }
      if (rows.size() > recalled) {
        co_await ctx.checkpoint(rows);
      }
      rows.push_back(co_await talk.ask(ctx, asked));
    }

    auto words = json::object();
    for (auto& answered : rows) {
      if (who.is_coded && !answered.at("text").is_null()) {
        words[text_at(answered, "question")] = answered.at("text");
      }
      json row;
      row["user"] = who.name;
      row["concept"] = about ? json(concepts_->at(*about).id) : json();
      for (const auto& [name, value] : answered.items()) {
        row[name] = std::move(value);
      }
      ctx.emit_to(who.user.empty() ? baseline_file : "", std::move(row));
    }
    if (!words.empty()) {
      ctx.conclude(std::move(words));
    }
  }

  task<> back_test(studies::context& ctx, std::string user, std::string method) const {
    const auto real = ctx.input(input_name_of(user)).at("held_out");
    const auto item = real.at("item").get<stimulus>();
    const question asked{.id = "stars",
                         .text = host_->given.prompts.render("back_test", json::object()),
                         .type = question_type::review,
                         .min = 1,
                         .max = stars_max};
    interview talk{*host_, co_await host_->introduce(ctx, method == "persona" ? user : ""), user,
                   exhibit({present(host_->given.prompts, item)})};
    const auto row = co_await talk.ask(ctx, asked);
    ctx.emit_to(back_test_file, {{"user", user},
                                 {"item", item.id},
                                 {"method", method},
                                 {"stars", row.at("value")},
                                 {"text", row.at("text")},
                                 {"real_stars", real.at("stars")},
                                 {"real_text", real.at("text")},
                                 {"usual_stars", real.at("usual_stars")}});
  }

  std::shared_ptr<const moderator> host_;
  exhibits concepts_;
  std::vector<exhibits> each_alone_;
  std::set<std::string> back_tested_;
};

}  // namespace

std::string interview_id(std::string_view user, std::string_view about) {
  return fmt::format("{}/{}", unit_prefix_of(user), about);
}

std::size_t count_interviews(const study_settings& chosen, std::size_t concepts) {
  return (asks(chosen, false) ? concepts : 0) + (asks(chosen, true) ? 1 : 0);
}

task<> conduct_fieldwork(studies::context& ctx, std::shared_ptr<const moderator> host) {
  const auto size = host->people.size();
  co_await host->prepare_voices(ctx, size);
  co_await ctx.map({size, [plan = std::make_shared<field_plan>(ctx, host)](std::size_t place) {
                      return plan->units_of(place);
                    }});
}

}  // namespace understudy::panel
