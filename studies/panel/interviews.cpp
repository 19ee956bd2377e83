#include "studies/panel/interviews.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "core/seeded_rng.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/routing.hpp"
#include "studies/panel/back_test.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

using survey::timing;

/// The member of a unit's result that has its rows, if a later unit reads them. No question has this id.
constexpr std::string_view rows_member;

bool asks(const survey::survey_settings& settings, timing ask) {
  return std::ranges::find(settings.questions, ask, &survey::question::ask) != settings.questions.end();
}

struct interviewee {
  /// Absent in the baseline, which has no persona.
  std::optional<std::string> user;
  std::string name;
  /// Their place in the `respondent_list`.
  std::size_t index = 0;

  /// Whether their open answers are marked with themes.
  bool is_coded(const survey::survey_settings& settings) const {
    return settings.themes && user && index < settings.theme_sample;
  }
  std::string unit_id(std::string_view about) const { return (user ? "" : "/") + interview_id(name, about); }
};

/// What the units of one wave share.
struct interview_script {
  std::shared_ptr<const survey::survey_state> state;
  interview_wave wave;
  /// By `timing`.
  std::array<std::vector<survey::page>, 3> pages;
  /// As they were imported; as they are shown; and each alone.
  std::vector<survey::stimulus> concepts;
  survey::shared_stimuli all_shown;
  std::vector<survey::shared_stimuli> each_shown;
  bool recalls_concepts = false;
  bool uses_columns = false;

  interview_script(simulation::context& ctx, std::shared_ptr<const survey::survey_state> its_state,
                   interview_wave its_wave)
      : state{std::move(its_state)},
        wave{std::move(its_wave)},
        concepts{ctx.input("concepts").get<std::vector<survey::stimulus>>()} {
    const auto& questions = state->settings.questions;
    pages = {pages_of(questions, timing::before), pages_of(questions, timing::each),
             pages_of(questions, timing::after)};
    std::vector<survey::stimulus> rendered;
    for (const auto& each : concepts) {
      rendered.push_back(render_stimulus(state->setup.prompts, each));
      each_shown.push_back(survey::share_stimuli({rendered.back()}));
    }
    all_shown = share_stimuli(std::move(rendered));
    for (const auto& question : questions) {
      recalls_concepts |= question.recalls_concepts;
      uses_columns |= std::ranges::any_of(references_of(question), [](const auto& entry) {
        return entry.first.from == survey::reference::source::person;
      });
    }
  }

  const std::vector<survey::page>& pages_at(timing ask) const {
    return pages.at(static_cast<std::size_t>(ask));
  }
  std::string_view name_of(const interview_part& part) const { return part.name_among(concepts); }

  /// Whether the later part's respondent remembers what was asked at that time.
  bool recalls(timing later, timing earlier) const {
    return earlier < later && !pages_at(later).empty() && (earlier == timing::before || recalls_concepts);
  }
  bool is_recalled(timing ask) const { return recalls(timing::each, ask) || recalls(timing::after, ask); }

  std::vector<interview_part> parts_of(std::size_t index) const {
    return parts_of_interview(*state, concepts, wave, index);
  }
};

/// Runs one part of one respondent's interview. A question with no usable reply gets a row with no answer,
/// and the interview continues. Rows are checkpointed as they come, so a retry after a provider's failure
/// pays only for the remaining questions.
class part_interviewer {
public:
  static task<> run(simulation::context& ctx, std::shared_ptr<const interview_script> script, interviewee who,
                    interview_part part) {
    auto opening = co_await script->state->persona_prompt(ctx, who.user);
    part_interviewer interviewer{ctx, *script, std::move(who), part, std::move(opening)};
    interviewer.recall_earlier_parts();
    co_await interviewer.ask_own_part();
  }

private:
  part_interviewer(simulation::context& ctx, const interview_script& script, interviewee who,
                   interview_part part, chat_request opening)
      : ctx_{ctx},
        script_{script},
        who_{std::move(who)},
        part_{part},
        interview_{*script.state, std::move(opening), who_.name, script.all_shown},
        routing_(columns(), script.concepts) {}

  json columns() const {
    if (!who_.user || !script_.uses_columns) {
      return nullptr;
    }
    auto person = ctx_.input(survey::input_name_of(*who_.user)).get<survey::respondent>();
    person.attributes.update(person.hidden);
    return std::move(person.attributes);
  }

  void begin(const interview_part& part) {
    interview_.turn_to(part.ask == timing::each ? script_.each_shown[part.about] : script_.all_shown);
    if (part.ask == timing::each) {
      routing_.turn_to(script_.concepts[part.about]);
    }
  }

  /// Replays the part's pages as far as the rows go, and returns the pages that are left.
  std::span<const survey::page> recall(const interview_part& part, std::span<survey::response> rows) {
    begin(part);
    std::span pages{script_.pages_at(part.ask)};
    for (; !rows.empty(); pages = pages.subspan(1)) {
      if (const auto questions = routing_.questions_on(pages.front()); !questions.empty()) {
        record(questions, rows.first(questions.size()));
        interview_.recall(questions, rows.first(questions.size()));
        rows = rows.subspan(questions.size());
      }
    }
    return pages;
  }

  void record(std::span<const survey::posed_question> questions, std::span<survey::response> rows) {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      routing_.record(*questions[index].source, rows[index]);
    }
  }

  // The concepts are recalled in an order that is drawn for each respondent, so that none is always last.
  void recall_earlier_parts() {
    auto parts = script_.parts_of(who_.index);
    std::erase_if(parts, [&](const interview_part& part) { return !script_.recalls(part_.ask, part.ask); });
    std::ranges::sort(parts, {}, [&](const interview_part& part) {
      return std::pair{
          part.ask, seeded_number(script_.state->setup.seed, {"recall", who_.name, script_.name_of(part)})};
    });
    for (auto part = parts.begin(); part != parts.end() && !routing_.has_ended(); ++part) {
      const auto result = ctx_.result_of(who_.unit_id(script_.name_of(*part)));
      if (result.is_null()) {
        throw simulation::unit_failure{"An earlier part of the respondent's interview failed."};
      }
      auto rows = rows_in_result(result);
      recall(*part, rows);
    }
  }

  task<> ask_own_part() {
    const auto checkpoint = ctx_.restore();
    // Revision 1 stored a bare list, whose rows it had not saved.
    const auto& stored = checkpoint.is_object() ? checkpoint.at("saved") : checkpoint;
    rows_.assign(stored.begin(), stored.end());
    saved_ = member(checkpoint, "saved").size();

    const auto concepts = script_.state->settings.concepts_per_person.value_or(script_.concepts.size());
    interview_.set_shared(part_.ask == timing::each && concepts > 1);
    std::optional<simulation::unusable_reply> first_failure;
    for (auto pages = recall(part_, rows_); !pages.empty(); pages = pages.subspan(1)) {
      const auto questions = routing_.questions_on(pages.front());
      if (questions.empty()) {
        continue;
      }
      if (rows_.size() > saved_ && has_answers()) {
        save_rows();
        co_await ctx_.checkpoint({{"saved", rows_}});
      }
      auto answers = co_await interview_.ask_page(ctx_, questions, pages.size() > 1);
      record(questions, answers);
      std::ranges::move(answers, std::back_inserter(rows_));
      first_failure = first_failure ? first_failure : interview_.failure();
    }
    // With no answer at all it fails, so that it can be retried; unless later parts would fail with it.
    if (first_failure && !has_answers() && !script_.is_recalled(part_.ask)) {
      throw simulation::unusable_reply{*first_failure};
    }
    save_rows();
    ctx_.set_result(result());
  }

  bool has_answers() const { return std::ranges::any_of(rows_, &survey::response::has_answer); }

  void save_rows() {
    for (; saved_ < rows_.size(); ++saved_) {
      const answer_row row{
          rows_[saved_], who_.name,
          part_.ask == timing::each ? std::optional{script_.concepts[part_.about].id} : std::nullopt};
      if (who_.user && row.missing) {
        ctx_.emit_to(missing_file, missing_row{row.user, row.concept_id, row.question_id, *row.missing});
      }
      ctx_.emit_to(who_.user ? "" : baseline_file, row);
    }
  }

  json result() const {
    const auto& settings = script_.state->settings;
    json members;
    for (const auto& row : rows_) {
      if (who_.is_coded(settings) && row.has_answer() && row.text) {
        members[row.question_id] = *row.text;
      }
    }
    if (script_.is_recalled(part_.ask)) {
      members[std::string{rows_member}] = rows_;
    } else if (!script_.wave.watched.empty()) {
      for (const auto& row : rows_) {
        if (row.question_id == script_.wave.watched || row.placeholder_kind != placeholder::no) {
          members[std::string{rows_member}].push_back(row);
        }
      }
    }
    return members;
  }

  simulation::context& ctx_;
  const interview_script& script_;
  interviewee who_;
  interview_part part_;
  survey::interview interview_;
  survey::routing routing_;
  std::vector<survey::response> rows_;
  /// How many of the rows have been emitted.
  std::size_t saved_ = 0;
};

void add_interview(std::vector<simulation::unit>& units,
                   const std::shared_ptr<const interview_script>& script, const interviewee& who) {
  // The cost of a question that is asked once counts for every concept.
  json all_ids;
  std::ranges::transform(script->concepts, std::back_inserter(all_ids), &survey::stimulus::id);
  for (const auto& part : script->parts_of(who.index)) {
    const bool is_last_phase = part.ask == timing::after && script->recalls_concepts;
    const auto about = script->name_of(part);
    units.push_back(
        {.id = who.unit_id(about),
         .condition = who.user ? json{{"concept", part.ask == timing::each ? json(about) : all_ids}} : json(),
         .body = [script, who, part](auto& ctx) { return part_interviewer::run(ctx, script, who, part); },
         .phase = static_cast<int>(is_last_phase ? part.ask : std::min(part.ask, timing::each)),
         .has_private_result = !who.is_coded(script->state->settings) && script->wave.watched.empty()});
  }
}

}  // namespace

std::string_view part_name(timing ask) {
  return ask == timing::before ? "" : survey::all_concepts;
}

std::string interview_id(std::string_view user, std::string_view about) {
  return fmt::format("{}/{}", survey::unit_prefix_of(user), about);
}

std::size_t count_interviews(const survey::survey_settings& settings, std::size_t concepts) {
  return (asks(settings, timing::before) ? 1 : 0) +
         (asks(settings, timing::each) ? settings.concepts_per_person.value_or(concepts) : 0) +
         (asks(settings, timing::after) ? 1 : 0);
}

std::vector<interview_part> parts_of_interview(const survey::survey_state& state,
                                               const std::vector<survey::stimulus>& concepts,
                                               const interview_wave& wave, std::size_t index) {
  std::vector<interview_part> parts{{timing::before}};
  for (std::size_t about = 0; about < concepts.size(); ++about) {
    if (wave.asks_about(state.respondents.concepts_of(index), about)) {
      parts.push_back({timing::each, about});
    }
  }
  if (parts.size() == 1 && !concepts.empty()) {
    return {};
  }
  parts.push_back({timing::after});
  std::erase_if(parts, [&](const interview_part& part) { return !asks(state.settings, part.ask); });
  return parts;
}

std::vector<survey::response> rows_in_result(const json& result) {
  const auto& rows = member(result, rows_member);
  return {rows.begin(), rows.end()};
}

simulation::unit_group interviews_of(simulation::context& ctx,
                                     std::shared_ptr<const survey::survey_state> state, interview_wave wave) {
  const auto size = wave.end - wave.first;
  const auto units_of =
      [script = std::make_shared<const interview_script>(ctx, std::move(state), std::move(wave)),
       back_tested = ctx.input("back-tested").get<std::set<std::string>>()](std::size_t place) {
        const auto index = script->wave.first + place;
        const auto user = script->state->respondents[index];
        std::vector<simulation::unit> units;
        add_interview(units, script, {user, user, index});
        if (index < script->state->settings.baseline) {
          add_interview(units, script, {std::nullopt, fmt::format("nobody {:06}", index + 1), index});
        }
        if (back_tested.contains(user)) {
          std::ranges::move(back_test_units(script->state, user), std::back_inserter(units));
        }
        return units;
      };
  return {size, units_of};
}

}  // namespace understudy::panel
