#include "studies/panel/stopping/waves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "simulation/units.hpp"
#include "studies/panel/interviews.hpp"
#include "studies/panel/stopping/plan.hpp"

namespace understudy::panel {
namespace {

/// A look lets other actors run after reading this many respondents.
constexpr std::size_t respondents_read_at_once = 256;

/// One respondent's values for the rule's candidates.
struct candidate_values {
  std::vector<std::optional<double>> values;
  double weight = 1;
};

/// Reads the waves' answers into the rule. Never changed once it is made.
class wave_reader {
public:
  wave_reader(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state)
      : state_{std::move(state)},
        plan_{ctx.input(stop_plan::name).get<stop_plan>()},
        panel_{stored_panel::read(ctx.input(stop_plan::panel_name))},
        measures_{measures_of(question())} {}

  const stop_plan& plan() const { return plan_; }
  const stored_question& question() const { return panel_.questions.at(plan_.question); }

  /// As it is before the first wave.
  look_record empty_record() const {
    const auto nobody = panel_.everybody.without_people();
    return {metrics::stopping_rule{plan_.design}.state(), nobody, std::vector(panel_.concepts.size(), nobody),
            std::vector<std::string>(panel_.concepts.size())};
  }

  /// In a dry run, whether the wave has a made-up answer to the question, or one that may have skipped it.
  placeholder placeholder_in(simulation::context& ctx, const interview_wave& wave) const {
    for (auto index = wave.first; index < wave.end; ++index) {
      std::vector<survey::response> rows;
      for (const auto& part : parts_of_interview(*state_, panel_.concepts, wave, index)) {
        std::ranges::move(watched_rows(ctx, state_->respondents[index], part), std::back_inserter(rows));
      }
      const bool was_asked = std::ranges::count(rows, wave.watched, &survey::response::question_id) > 0;
      for (const auto& row : rows) {
        if (row.placeholder_kind != placeholder::no && (!was_asked || row.question_id == wave.watched)) {
          return row.placeholder_kind;
        }
      }
    }
    return placeholder::no;
  }

  /// The body of the unit that follows the wave.
  task<> look(simulation::context& ctx, interview_wave wave, look_record record) const {
    const auto rule = std::make_shared<metrics::stopping_rule>(plan_.design);
    rule->restore(record.rule);
    for (auto index = wave.first; index < wave.end;) {
      std::vector<candidate_values> people;
      for (; index < wave.end && people.size() < respondents_read_at_once; ++index) {
        people.push_back(read(ctx, wave, index, record));
      }
      co_await ctx.compute([rule, people = std::move(people)] {
        std::ranges::for_each(people, [&](const auto& person) { rule->add(person.values, person.weight); });
        return json();
      });
    }
    rule->look();
    record.rule = rule->state();
    for (std::size_t about = 0; plan_.drops_concepts && about < panel_.concepts.size(); ++about) {
      if (rule->ruled_out_at(about) == wave.end) {
        record.dropped_after[about] = state_->respondents[wave.end - 1];
      }
    }
    ctx.emit_to(looks_file, record);
    ctx.set_result(record);
  }

private:
  /// It also counts the respondent in the record.
  candidate_values read(simulation::context& ctx, const interview_wave& wave, std::size_t index,
                        look_record& record) const {
    const auto parts = parts_of_interview(*state_, panel_.concepts, wave, index);
    if (parts.empty()) {
      return {};
    }
    const auto user = state_->respondents[index];
    const auto stored = ctx.input(survey::input_name_of(user));
    const auto cell = stored.at("cell").get<std::vector<std::size_t>>();
    candidate_values person{std::vector<std::optional<double>>(plan_.measures.size()), stored.at("weight")};
    record.everybody.add(cell, 1, person.weight);
    record.units += parts.size();
    for (std::size_t about = 0; about < panel_.concepts.size(); ++about) {
      if (wave.asks_about(state_->respondents.concepts_of(index), about)) {
        record.by_concept[about].add(cell, 1, person.weight);
      }
    }
    for (const auto& part : parts) {
      if (part.ask == question().ask) {
        add_values(watched_rows(ctx, user, part), part, person.values);
      }
    }
    return person;
  }

  void add_values(const std::vector<survey::response>& rows, const interview_part& part,
                  std::vector<std::optional<double>>& values) const {
    const auto row = std::ranges::find(rows, question().id, &survey::response::question_id);
    if (row == rows.end() || !row->has_answer()) {
      return;
    }
    const auto answer = numeric_answer::of_row(question(), *row);
    for (std::size_t candidate = 0; candidate < values.size(); ++candidate) {
      if (!question().is_per_concept() || candidate == part.about) {
        values[candidate] = measures_[plan_.measures[candidate]].value_in(answer);
      }
    }
  }

  std::vector<survey::response> watched_rows(simulation::context& ctx, std::string_view user,
                                             const interview_part& part) const {
    return rows_in_result(ctx.result_of(interview_id(user, part.name_among(panel_.concepts))));
  }

  std::shared_ptr<const survey::survey_state> state_;
  stop_plan plan_;
  stored_panel panel_;
  std::vector<measure> measures_;
};

/// Returns whether everybody's units were run. A dry run may run only a sample of them.
task<bool> run_wave(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state,
                    interview_wave wave) {
  co_await state->prepare_histories(ctx, wave.end - wave.first, wave.first);
  auto group = interviews_of(ctx, state, wave);
  const auto left = std::make_shared<std::ptrdiff_t>(ctx.is_dry_run() ? group.size : 0);
  if (ctx.is_dry_run()) {
    group.units_of = [left, units_of = std::move(group.units_of)](std::size_t member) {
      --*left;
      return units_of(member);
    };
  }
  co_await ctx.map(std::move(group));
  co_return *left <= 0;
}

}  // namespace

// A finished wave is mapped again on a resume, since `--retry-failed` may have revived some of its units.
// Their answers then join the results, but change no decision.
task<std::size_t> run_waves(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state) {
  const auto reader = std::make_shared<const wave_reader>(ctx, state);
  metrics::stopping_rule rule{reader->plan().design};
  auto record = reader->empty_record();
  while (!rule.reason()) {
    interview_wave wave{rule.people(), rule.next_look(), reader->question().id};
    std::ranges::transform(record.dropped_after, std::back_inserter(wave.is_dropped),
                           [](const std::string& user) { return !user.empty(); });
    const bool is_whole = co_await run_wave(ctx, state, wave);

    // Where a dry run cannot know the decision, its low side stops at once, and its high side never does.
    const auto guess = ctx.is_dry_run() ? reader->placeholder_in(ctx, wave) : placeholder::no;
    if (guess == placeholder::cheap) {
      co_return wave.end;
    }
    if (guess == placeholder::expensive || !is_whole) {
      co_await run_wave(ctx, state, {wave.end, state->respondents.size(), "", wave.is_dropped});
      co_return state->respondents.size();
    }

    const auto look = [reader, wave, record](auto& unit_ctx) { return reader->look(unit_ctx, wave, record); };
    const auto result =
        co_await simulation::run_alone(ctx, {fmt::format("/look/{:09}", wave.end), nullptr, look});
    record = result.get<look_record>();
    rule.restore(record.rule);
  }
  co_return rule.people();
}

}  // namespace understudy::panel
