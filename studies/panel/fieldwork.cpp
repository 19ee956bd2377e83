#include "studies/panel/fieldwork.hpp"

#include <fmt/format.h>

#include "report/estimates.hpp"
#include "simulation/survey/materials.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

bool asks(const survey::survey_settings& chosen, bool across_concepts) {
  return std::ranges::count(chosen.questions, across_concepts, &survey::question::across_concepts) > 0;
}

/// Null if there are none.
json words_by_question(const std::vector<survey::response>& rows) {
  json words;
  for (const auto& row : rows) {
    if (row.has_answer() && row.text) {
      words[row.question_id] = *row.text;
    }
  }
  return words;
}

class field_plan : public std::enable_shared_from_this<field_plan> {
public:
  field_plan(simulation::context& ctx, std::shared_ptr<const survey::moderator> host)
      : host_{std::move(host)}, back_tested_{ctx.input("back-tested").get<std::set<std::string>>()} {
    std::vector<survey::stimulus> presented;
    for (const auto& each : ctx.input("concepts")) {
      presented.push_back(present(host_->given.prompts, each.get<survey::stimulus>()));
      each_alone_.push_back(survey::exhibit({presented.back()}));
    }
    concepts_ = exhibit(std::move(presented));
  }

  std::vector<simulation::unit> units_of(std::size_t place) const {
    const auto user = host_->people[place];
    const auto& chosen = host_->chosen;
    std::vector<simulation::unit> units;
    add_interviews(units, {user, user, chosen.themes && place < chosen.theme_sample});
    if (place < chosen.baseline) {
      add_interviews(units, {std::nullopt, fmt::format("nobody {:06}", place + 1)});
    }
    for (const auto* method : {"persona", "no-persona"}) {
      if (back_tested_.contains(user)) {
        units.push_back({fmt::format("/back-test/{}/{}", survey::unit_prefix_of(user), method), nullptr,
                         [self = shared_from_this(), user, method](auto& ctx) {
                           return self->back_test(ctx, user, method);
                         }});
      }
    }
    return units;
  }

private:
  struct sitter {
    /// Absent in the baseline, which has no persona.
    std::optional<std::string> user;
    std::string name;
    bool is_coded = false;
  };

  void add_interviews(std::vector<simulation::unit>& units, const sitter& who) const {
    const auto add = [&](std::string_view id, json condition, std::optional<std::size_t> about) {
      units.push_back(
          {(who.user ? "" : "/") + interview_id(who.name, id),
           who.user ? json{{"concept", std::move(condition)}} : json(),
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
      add(survey::all_concepts, std::move(ids), std::nullopt);
    }
  }

  /// A question that gets no usable reply has a row with no answer, and the interview goes on. If none gets
  /// one, the unit fails, so that it can be tried again. Rows are saved as they come, and the checkpoint
  /// holds them too, so that after a provider's failure they stand and a retry pays only for the rest.
  task<> sit(simulation::context& ctx, sitter who, std::optional<std::size_t> about) const {
    survey::interview talk{*host_, co_await host_->introduce(ctx, who.user), who.name,
                           about ? each_alone_[*about] : concepts_};
    const auto checkpoint = ctx.restore();
    // Revision 1 stored a bare list, whose rows it had not saved.
    const auto& stored = checkpoint.is_object() ? checkpoint.at("saved") : checkpoint;
    std::vector<survey::response> rows(stored.begin(), stored.end());
    const auto recalled = rows.size();
    auto saved = member(checkpoint, "saved").size();
    const auto save_rows = [&] {
      for (; saved < rows.size(); ++saved) {
        emit(ctx, who, about, rows.at(saved));
      }
    };
    const auto has_answers = [&] { return std::ranges::any_of(rows, &survey::response::has_answer); };
    std::optional<simulation::unusable_reply> first_failure;
    for (std::size_t number = 0; const auto& asked : host_->chosen.questions) {
      if (asked.across_concepts == about.has_value()) {
        continue;
      }
      if (number++ < recalled) {
        talk.recall(asked, rows.at(number - 1));
        continue;
      }
      if (rows.size() > saved && has_answers()) {
        save_rows();
        co_await ctx.checkpoint({{"saved", rows}});
      }
      try {
        rows.push_back(co_await talk.ask(ctx, asked));
      } catch (const simulation::unusable_reply& failure) {
        first_failure = first_failure.value_or(failure);
        rows.push_back({.question_id = asked.id,
                        .cut_off = failure.fault == simulation::reply_fault::cut_off,
                        .missing = std::string{simulation::reply_fault_names[failure.fault]}});
      }
    }
    if (first_failure && !has_answers()) {
      throw simulation::unusable_reply{*first_failure};
    }
    save_rows();
    if (who.is_coded) {
      ctx.set_result(words_by_question(rows));
    }
  }

  void emit(simulation::context& ctx, const sitter& who, std::optional<std::size_t> about,
            const survey::response& response) const {
    const answer_row row{response, who.name, about ? std::optional{concepts_->at(*about).id} : std::nullopt};
    if (who.user && row.missing) {
      ctx.emit_to(missing_file, missing_row{row.user, row.concept_id, row.question_id, *row.missing});
    }
    ctx.emit_to(who.user ? "" : baseline_file, row);
  }

  task<> back_test(simulation::context& ctx, std::string user, std::string method) const {
    const auto real = ctx.input(survey::input_name_of(user)).at("held_out");
    const auto item = real.at("item").get<survey::stimulus>();
    const survey::question asked{.id = "stars",
                                 .text = host_->given.prompts.render("back_test", json::object()),
                                 .type = survey::question_type::review,
                                 .min = 1,
                                 .max = survey::stars_max};
    survey::interview talk{
        *host_, co_await host_->introduce(ctx, method == "persona" ? std::optional{user} : std::nullopt),
        user, survey::exhibit({present(host_->given.prompts, item)})};
    const auto row = co_await talk.ask(ctx, asked);
    ctx.emit_to(back_test_file, back_test_row{user, item.id, method, static_cast<int>(row.value.value()),
                                              row.text.value(), real.at("stars"), real.at("text"),
                                              report::unless_null<double>(real.at("usual_stars"))});
  }

  std::shared_ptr<const survey::moderator> host_;
  survey::exhibits concepts_;
  std::vector<survey::exhibits> each_alone_;
  std::set<std::string> back_tested_;
};

}  // namespace

std::string interview_id(std::string_view user, std::string_view about) {
  return fmt::format("{}/{}", survey::unit_prefix_of(user), about);
}

std::size_t count_interviews(const survey::survey_settings& chosen, std::size_t concepts) {
  return (asks(chosen, false) ? concepts : 0) + (asks(chosen, true) ? 1 : 0);
}

task<> conduct_fieldwork(simulation::context& ctx, std::shared_ptr<const survey::moderator> host) {
  const auto size = host->people.size();
  co_await host->prepare_histories(ctx, size);
  co_await ctx.map({size, [plan = std::make_shared<field_plan>(ctx, host)](std::size_t place) {
                      return plan->units_of(place);
                    }});
}

}  // namespace understudy::panel
