#include "studies/focus_group/discussion.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/seeded_rng.hpp"
#include "core/text.hpp"
#include "simulation/rounds.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/interview.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::focus_group {
namespace {

using simulation::context;
using simulation::member_id;

constexpr const char* no_reply_name = "no_reply";

member_id member_of(const participant& who) {
  return 2 * (who.group * group_size_max + who.seat) + (who.is_alone ? 1 : 0);
}

participant participant_of(member_id member) {
  return {member / 2 / group_size_max, member / 2 % group_size_max, member % 2 == 1};
}

/// A model that has read a transcript tends to write more of it.
std::string check_is_one_speaker(const chat_reply& reply) {
  static const RE2 speaker_label{R"((?im)^\W*(?:participant \d+|moderator|you)\W{0,2}:)"};
  return RE2::PartialMatch(reply.text, speaker_label)
             ? "It must be your own words alone, with no speaker's name before them."
             : "";
}

/// Emits the rows, and returns them as the unit's result for later units to read.
json emit_rows(context& ctx, const std::vector<json>& rows) {
  std::ranges::for_each(rows, [&](const json& row) { ctx.emit(row); });
  return {{"rows", rows}};
}

class discussions : public std::enable_shared_from_this<discussions> {
public:
  discussions(std::shared_ptr<const survey::survey_state> people, session plan)
      : people_{std::move(people)}, plan_{std::move(plan)} {
    for (const auto group : seeded_rng{plan_.seed, {"pilot"}}.permutation(plan_.groups.size())) {
      const auto before = people_before_.size();
      std::ranges::for_each(plan_.groups[group], [&](const auto& user) { people_before_[user] = before; });
    }
  }

  simulation::unit_group histories() const {
    auto group = people_->history_units(people_->respondents.size());
    group.is_in_sample = [self = shared_from_this()](std::size_t index, std::size_t people) {
      return self->has_in_sample(self->people_->respondents[index], people);
    };
    return group;
  }

  /// Everybody answers in one round. It is no `map`, since a dry run would then answer for only a sample,
  /// and every turn needs its speaker's answers.
  simulation::round_plan private_round(bool is_after) const {
    const auto self = shared_from_this();
    return {.rounds = 1,
            .scheduled = [=](std::size_t) { return self->everybody(is_after); },
            .unit_of =
                [=](std::size_t, member_id member) {
                  const auto who = participant_of(member);
                  return is_after ? self->unit_for(who, who.after_stage(), self->plan_.after_id(who))
                                  : self->unit_for(who, stage::before, self->plan_.before_id(who));
                },
            .act =
                [=](context& ctx, const simulation::round_input& input) {
                  return self->answer_in_private(ctx, participant_of(input.member), is_after);
                },
            .is_in_sample = std::bind_front(&discussions::is_in_sample, self)};
  }

  /// In each round one member of every group speaks, and sends the topic's turns to the next. Each topic
  /// has rounds of its own, so that they are few enough for an estimate to count them all.
  simulation::round_plan topic_rounds(std::size_t topic) const {
    const auto self = shared_from_this();
    return {
        .rounds = plan_.settings.group_size,
        .scheduled = [=](std::size_t place) { return self->speakers(topic, place); },
        .unit_of =
            [=](std::size_t place, member_id member) {
              const auto who = participant_of(member);
              return self->unit_for(who, who.turn_stage(), self->plan_.turn_id(who, topic, place));
            },
        .act = [=](context& ctx,
                   simulation::round_input input) { return self->take_turn(ctx, topic, std::move(input)); },
        .round_noun = "turn",
        .is_in_sample = std::bind_front(&discussions::is_in_sample, self)};
  }

private:
  bool has_in_sample(const std::string& user, std::size_t people) const {
    const auto before = people_before_.find(user);
    return before != people_before_.end() && before->second < people;
  }

  bool is_in_sample(member_id member, std::size_t people) const {
    return has_in_sample(plan_.user_of(participant_of(member)), people);
  }

  std::vector<member_id> everybody(bool with_control) const {
    std::vector<member_id> members;
    for (std::size_t group = 0; group < plan_.groups.size(); ++group) {
      for (std::size_t seat = 0; seat < plan_.groups[group].size(); ++seat) {
        members.push_back(member_of({group, seat}));
        if (with_control) {
          members.push_back(member_of({group, seat, true}));
        }
      }
    }
    return members;
  }

  std::vector<member_id> speakers(std::size_t topic, std::size_t place) const {
    std::vector<member_id> members;
    for (std::size_t group = 0; group < plan_.groups.size(); ++group) {
      if (const auto order = plan_.speaking_order(group, topic); place < order.size()) {
        members.push_back(member_of({group, order[place]}));
        members.push_back(member_of({group, order[place], true}));
      }
    }
    return members;
  }

  simulation::unit unit_for(const participant& who, stage part, std::string id) const {
    return {
        .id = std::move(id),
        .condition = {{"stage", stage_names[part]}},
        .cache_scope = fmt::format("{}/{}", survey::unit_prefix_of(plan_.user_of(who)), stage_names[part]),
        .journals_failures = true};
  }

  json row_for(const participant& who, stage part) const {
    return {{"group", who.group + 1},
            {"participant", who.seat + 1},
            {"user", plan_.user_of(who)},
            {"stage", stage_names[part]}};
  }

  /// Adds the template `name`, which holds the recap, to the persona's messages.
  void add_recap(context& ctx, chat_request& request, const std::string& name, const participant& who,
                 std::size_t topics_done, const std::vector<json>& so_far) const {
    const auto values = plan_.recap(who, topics_done, so_far, [&](const std::string& unit) {
      const auto result = ctx.result_of(unit);
      if (result.is_null()) {
        throw simulation::unit_failure{"An earlier part of the session failed."};
      }
      return result.at("rows").get<std::vector<json>>();
    });
    const auto& prompts = people_->setup.prompts;
    const auto text = prompts.render(name, {{"recap", prompts.render("recap", values)}});
    if (auto& last = request.messages.back(); last.speaker == role::user) {
      last.text += "\n\n" + text;
    } else {
      request.messages.push_back({role::user, text});
    }
    std::ranges::for_each(plan_.concepts, [&](const auto& about) { show_picture(request, about); });
  }

  task<simulation::round_output> take_turn(context& ctx, std::size_t topic,
                                           simulation::round_input input) const {
    const auto who = participant_of(input.member);
    auto turns =
        input.inbox.empty() ? std::vector<json>{} : input.inbox.front().body.get<std::vector<json>>();
    auto request = co_await people_->persona_prompt(ctx, plan_.user_of(who));
    survey::share_opening(request);
    add_recap(ctx, request, "turn", who, topic, turns);

    auto row = row_for(who, who.turn_stage());
    row["topic"] = topic + 1;
    row["text"] = nullptr;
    try {
      const auto reply = co_await simulation::ask(
          ctx, std::move(request), {"turn"},
          {.validate = check_is_one_speaker, .is_persons_words = true, .asks_for_shorter = true});
      row["text"] = join(split_trimmed(reply.text, '\n'), " ");
    } catch (const simulation::unusable_reply& failure) {
      row["missing"] = simulation::reply_fault_names[failure.fault];
    } catch (const simulation::no_reply&) {
      row["missing"] = no_reply_name;
    }

    turns.push_back(row);
    simulation::round_output output{emit_rows(ctx, std::vector<json>(1, row))};
    if (const auto order = plan_.speaking_order(who.group, topic);
        !who.is_alone && input.round + 1 < order.size()) {
      output.outbox.push_back({member_of({who.group, order[input.round + 1]}), turns});
    }
    co_return output;
  }

  /// A person gets the concepts and the options in the same order all three times.
  task<simulation::round_output> answer_in_private(context& ctx, participant who, bool is_after) const {
    const auto& user = plan_.user_of(who);
    auto opening = co_await people_->persona_prompt(ctx, user);
    if (is_after) {
      add_recap(ctx, opening, "after", who, plan_.settings.guide.size(), {});
    }
    const auto all = survey::share_stimuli(plan_.concepts);
    survey::interview interview{*people_, std::move(opening), user, all};
    auto row = row_for(who, is_after ? who.after_stage() : stage::before);
    row["concept"] = nullptr;
    std::vector<json> rows;
    co_await ask_pages(ctx, interview, survey::timing::before, row, rows);
    for (const auto index : seeded_rng{plan_.seed, {"concepts", user}}.permutation(all->size())) {
      interview.turn_to(survey::share_stimuli({all->at(index)}));
      row["concept"] = all->at(index).id;
      co_await ask_pages(ctx, interview, survey::timing::each, row, rows);
    }
    interview.turn_to(all);
    row["concept"] = nullptr;
    co_await ask_pages(ctx, interview, survey::timing::after, row, rows);
    co_return simulation::round_output{emit_rows(ctx, rows)};
  }

  /// Adds a row for each question of that timing, which starts with the fields of `start`.
  task<> ask_pages(context& ctx, survey::interview& interview, survey::timing ask, const json& start,
                   std::vector<json>& rows) const {
    const auto pages = pages_of(plan_.settings.questions, ask);
    for (const auto& page : pages) {
      std::vector<survey::posed_question> questions;
      std::vector<survey::response> responses;
      for (const auto* question : page) {
        questions.push_back({question, question->text});
        responses.push_back({.question_id = question->id, .missing = no_reply_name});
      }
      try {
        responses = co_await interview.ask_page(ctx, std::move(questions), &page != &pages.back());
      } catch (const simulation::no_reply&) {
        // Ignored: the page's answers stay missing.
      }
      std::ranges::for_each(responses, [&](const auto& each) { to_json(rows.emplace_back(start), each); });
    }
  }

  std::shared_ptr<const survey::survey_state> people_;
  session plan_;
  /// A pilot takes whole groups in a random order. For each participant, how many people come before their
  /// group.
  std::map<std::string, std::size_t> people_before_;
};

}  // namespace

task<> run_discussions(context& ctx, std::shared_ptr<const survey::survey_state> people, session plan) {
  const auto topics = plan.settings.guide.size();
  const auto all = std::make_shared<const discussions>(std::move(people), std::move(plan));
  co_await ctx.map(all->histories());
  co_await ctx.run_rounds(all->private_round(false));
  for (std::size_t topic = 0; topic < topics; ++topic) {
    co_await ctx.run_rounds(all->topic_rounds(topic));
  }
  co_await ctx.run_rounds(all->private_round(true));
}

}  // namespace understudy::focus_group
