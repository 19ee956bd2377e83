#include "studies/panel/interviews.hpp"

#include <fmt/format.h>

#include "report/estimates.hpp"
#include "simulation/survey/input_files.hpp"
#include "studies/panel/report/stored_panel.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

bool asks(const survey::survey_settings& settings, bool across_concepts) {
  return std::ranges::count(settings.questions, across_concepts, &survey::question::across_concepts) > 0;
}

/// The texts of the open answers by question id, or null if there are none.
json words_by_question(const std::vector<survey::response>& rows) {
  json words;
  for (const auto& row : rows) {
    if (row.has_answer() && row.text) {
      words[row.question_id] = *row.text;
    }
  }
  return words;
}

class interview_plan : public std::enable_shared_from_this<interview_plan> {
public:
  interview_plan(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state)
      : state_{std::move(state)}, back_tested_{ctx.input("back-tested").get<std::set<std::string>>()} {
    std::vector<survey::stimulus> rendered;
    for (const auto& each : ctx.input("concepts")) {
      rendered.push_back(render_stimulus(state_->setup.prompts, each.get<survey::stimulus>()));
      single_concepts_.push_back(survey::share_stimuli({rendered.back()}));
    }
    concepts_ = share_stimuli(std::move(rendered));
  }

  std::vector<simulation::unit> units_of(std::size_t index) const {
    const auto user = state_->respondents[index];
    const auto& settings = state_->settings;
    std::vector<simulation::unit> units;
    add_interviews(units, {user, user, settings.themes && index < settings.theme_sample});
    if (index < settings.baseline) {
      add_interviews(units, {std::nullopt, fmt::format("nobody {:06}", index + 1)});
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
  struct interviewee {
    /// Absent in the baseline, which has no persona.
    std::optional<std::string> user;
    std::string name;
    bool is_coded = false;
  };

  void add_interviews(std::vector<simulation::unit>& units, const interviewee& who) const {
    const auto add = [&](std::string_view id, json condition, std::optional<std::size_t> about) {
      units.push_back({(who.user ? "" : "/") + interview_id(who.name, id),
                       who.user ? json{{"concept", std::move(condition)}} : json(),
                       [self = shared_from_this(), who, about](auto& ctx) {
                         return self->run_interview(ctx, who, about);
                       }});
    };
    auto ids = json::array();
    for (const auto& each : *concepts_) {
      if (asks(state_->settings, false)) {
        add(each.id, each.id, ids.size());
      }
      ids.push_back(each.id);
    }
    if (asks(state_->settings, true)) {
      add(survey::all_concepts, std::move(ids), std::nullopt);
    }
  }

  /// A question with no usable reply gets a row with no answer, and the interview continues. If no question
  /// gets one, the unit fails, so that it can be retried. Rows are saved and checkpointed as they come, so a
  /// retry after a provider failure pays only for the remaining questions.
  task<> run_interview(simulation::context& ctx, interviewee who, std::optional<std::size_t> about) const {
    survey::interview interview{*state_, co_await state_->persona_prompt(ctx, who.user), who.name,
                                about ? single_concepts_[*about] : concepts_};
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
    for (std::size_t number = 0; const auto& question : state_->settings.questions) {
      if (question.across_concepts == about.has_value()) {
        continue;
      }
      if (number++ < recalled) {
        interview.recall(question, rows.at(number - 1));
        continue;
      }
      if (rows.size() > saved && has_answers()) {
        save_rows();
        co_await ctx.checkpoint({{"saved", rows}});
      }
      try {
        rows.push_back(co_await interview.ask(ctx, question));
      } catch (const simulation::unusable_reply& failure) {
        first_failure = first_failure.value_or(failure);
        rows.push_back({.question_id = question.id,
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

  void emit(simulation::context& ctx, const interviewee& who, std::optional<std::size_t> about,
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
    auto question = stored_question::stars("stars");
    question.text = state_->setup.prompts.render("back_test", json::object());
    survey::interview interview{
        *state_,
        co_await state_->persona_prompt(ctx, method == "persona" ? std::optional{user} : std::nullopt), user,
        survey::share_stimuli({render_stimulus(state_->setup.prompts, item)})};
    const auto row = co_await interview.ask(ctx, question);
    ctx.emit_to(back_test_file, back_test_row{user, item.id, method, static_cast<int>(row.value.value()),
                                              row.text.value(), real.at("stars"), real.at("text"),
                                              report::unless_null<double>(real.at("usual_stars"))});
  }

  std::shared_ptr<const survey::survey_state> state_;
  survey::shared_stimuli concepts_;
  std::vector<survey::shared_stimuli> single_concepts_;
  std::set<std::string> back_tested_;
};

}  // namespace

std::string interview_id(std::string_view user, std::string_view about) {
  return fmt::format("{}/{}", survey::unit_prefix_of(user), about);
}

std::size_t count_interviews(const survey::survey_settings& settings, std::size_t concepts) {
  return (asks(settings, false) ? concepts : 0) + (asks(settings, true) ? 1 : 0);
}

task<> run_interviews(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state) {
  const auto size = state->respondents.size();
  co_await state->prepare_histories(ctx, size);
  co_await ctx.map({size, [plan = std::make_shared<interview_plan>(ctx, state)](std::size_t index) {
                      return plan->units_of(index);
                    }});
}

}  // namespace understudy::panel
