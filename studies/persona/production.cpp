#include "studies/persona/production.hpp"

#include "core/text.hpp"
#include "simulation/units.hpp"
#include "studies/persona/blind_test.hpp"
#include "studies/persona/questionnaire.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

constexpr std::array all_parts{split_part::train, split_part::validation, split_part::test};

std::string training_file(const stand_in& prompt_builder, split_part part) {
  return fmt::format("training/{}/{}/{}.jsonl", prompt_builder.who->slug, arm_names[prompt_builder.method],
                     split_names[part]);
}

std::string with_speaker(std::string pattern, const std::string& id) {
  constexpr std::string_view mark = "{speaker}";
  for (auto at = pattern.find(mark); at != std::string::npos; at = pattern.find(mark, at + id.size())) {
    pattern.replace(at, mark.size(), id);
  }
  return pattern;
}

task<> export_training(simulation::context& ctx, stand_in prompt_builder) {
  for (const auto part : all_parts) {
    for (auto& row : prompt_builder.training_rows(ctx, part)) {
      ctx.emit_to(training_file(prompt_builder, part), std::move(row));
    }
  }
  co_return;
}

task<> pass_on_ratings(simulation::context& ctx) {
  for (const auto& row : ctx.input("ratings")) {
    ctx.emit_to(ratings_file, row);
  }
  co_return;
}

task<> tune(simulation::context& ctx, stand_in prompt_builder,
            std::shared_ptr<const simulation::study_setup> given) {
  const auto as_lines = [&](split_part part) {
    std::string lines;
    for (const auto& row : prompt_builder.training_rows(ctx, part)) {
      lines += to_text(row) + '\n';
    }
    return lines;
  };
  auto options = prompt_builder.chosen->trainer;
  options["max_tokens"] = given->caps.at("");
  const tuning_request order{as_lines(split_part::train), as_lines(split_part::validation),
                             prompt_builder.chosen->epochs, given->seed, to_text(options)};
  const auto [model, details] = co_await ctx.tune(order);
  auto row = prompt_builder.fields();
  row["model"] = model.name;
  row.update(json::parse(details));
  ctx.emit_to(models_file, std::move(row));
  ctx.set_result({{"name", model.name}});
}

/// The history holds no thoughts: the annotator wrote those knowing what came next.
task<> reply_in_place(simulation::context& ctx, stand_in prompt_builder, std::string dialogue_id,
                      std::size_t place) {
  const auto lines = prompt_builder.who->load(ctx, dialogue_id);
  auto request = prompt_builder.begin(ctx, true);
  if (lines.front().is_own) {
    request.messages.push_back({role::user, prompt_builder.prompts->render("opener", json::object())});
  }
  for (const auto& each : std::span{lines}.first(place)) {
    request.messages.push_back({each.is_own ? role::assistant : role::user, each.text});
  }
  if (request.messages.back().speaker == role::assistant) {
    request.messages.push_back({role::user, "…"});
  }
  const auto reply = co_await ask_aloud(ctx, std::move(request), {"reply"});
  const voiced said{reply.text};
  auto row = prompt_builder.fields();
  row.update({{"dialogue", dialogue_id},
              {"line", place + 1},
              {"text", said.spoken},
              {"reference", lines[place].text},
              {"thought", said.thought},
              {"thinks", !said.thought.empty()},
              {"cut_off", reply.end == ending::cut_off}});
  const auto& scoring = prompt_builder.chosen->scoring;
  for (const auto& metric : scoring.metrics) {
    row["scores"][metric] = nullptr;
    if (reply.end != ending::cut_off) {
      const auto scores = co_await score_by(ctx, scoring, metric, {said.spoken}, lines[place].text);
      row["scores"][metric] = scores.front();
    }
  }
  ctx.emit(std::move(row));
}

}  // namespace

production::production(std::shared_ptr<const study_settings> chosen,
                       std::shared_ptr<const simulation::study_setup> given,
                       const std::vector<speaker>& speakers)
    : chosen_{std::move(chosen)}, given_{std::move(given)}, prompts_{given_, &given_->prompts} {
  for (const auto& who : speakers) {
    speakers_.push_back(std::make_shared<speaker>(who));
  }
}

std::vector<stand_in> production::players(const std::vector<arm>& methods) const {
  std::vector<stand_in> all;
  for (const auto& who : speakers_) {
    for (const auto method : methods) {
      auto& prompt_builder = all.emplace_back(stand_in{chosen_, prompts_, who, method});
      if (chosen_->models.contains(method)) {
        prompt_builder.model = {with_speaker(chosen_->models.at(method), who->id)};
      }
    }
  }
  return all;
}

std::vector<simulation::unit> production::annotations() const {
  std::vector<simulation::unit> units;
  for (const auto& who : speakers_) {
    const auto examples = chosen_->annotates_examples() ? chosen_->examples : 0;
    for (const auto part : all_parts) {
      for (std::size_t place = 0; const auto& id : who->part(part)) {
        const bool is_example = part == split_part::train && place++ < examples;
        if (is_example || chosen_->annotates_all()) {
          units.push_back(
              {annotation_id(*who, id),
               {{"method", is_example ? json{"thinking", "prompted"} : json::array({"thinking"})}},
               [prompts = prompts_, who, id](auto& ctx) { return annotate(ctx, *prompts, *who, id); }});
        }
      }
    }
  }
  return units;
}

std::vector<simulation::unit> production::paperwork() const {
  std::vector<simulation::unit> units;
  for (const auto& prompt_builder : players(chosen_->exported())) {
    units.push_back(prompt_builder.unit(
        "export", [prompt_builder](auto& ctx) { return export_training(ctx, prompt_builder); }));
  }
  if (given_->files.contains("ratings")) {
    units.push_back({"ratings", nullptr, pass_on_ratings});
  }
  return units;
}

std::vector<simulation::unit> production::evaluations(const stand_in& prompt_builder) const {
  std::vector<simulation::unit> units;
  if (chosen_->has(step::replies)) {
    for (const auto& [id, place] : prompt_builder.who->targets) {
      units.push_back(prompt_builder.unit(
          fmt::format("reply/{}/{:04}", id, place + 1),
          [prompt_builder, id, place](auto& ctx) { return reply_in_place(ctx, prompt_builder, id, place); }));
    }
  }
  // The base model is told nothing of the speaker, so its answers serve them all.
  const auto add_shared = [&](const std::string& name, std::function<task<>(simulation::context&)> body) {
    units.push_back(prompt_builder.unit(name, std::move(body)));
    units.back().cache_scope = prompt_builder.method == arm::base ? "base/" + name : "";
  };
  for (const auto form :
       chosen_->has(step::questionnaire) ? prompt_form::all() : std::vector<prompt_form>{}) {
    add_shared("questionnaire/" + form.name(), [prompt_builder, form](auto& ctx) {
      return fill_in_questionnaire(ctx, prompt_builder, form);
    });
  }
  if (chosen_->has(step::rating_sheets)) {
    add_shared("interview", [prompt_builder, seed = given_->seed](auto& ctx) {
      return interview(ctx, prompt_builder, seed);
    });
  }
  return units;
}

std::int64_t production::count_units() const {
  auto units = std::ssize(annotations()) + std::ssize(paperwork());
  for (const auto& prompt_builder : players()) {
    units += (chosen_->tunes(prompt_builder.method) ? 1 : 0) + std::ssize(evaluations(prompt_builder));
  }
  return units;
}

std::vector<std::string> production::files() const {
  std::vector<std::string> names;
  for (const auto& [name, is_made] : {std::pair{thoughts_file, !annotations().empty()},
                                      {models_file, chosen_->needs().tunes},
                                      {questionnaire_file, chosen_->has(step::questionnaire)},
                                      {interviews_file, chosen_->has(step::rating_sheets)},
                                      {ratings_file, given_->files.contains("ratings")}}) {
    if (is_made) {
      names.emplace_back(name);
    }
  }
  for (const auto& prompt_builder : players(chosen_->exported())) {
    for (const auto part : all_parts) {
      names.push_back(training_file(prompt_builder, part));
    }
  }
  return names;
}

task<ack> production::perform(simulation::context& ctx, stand_in prompt_builder) const {
  if (chosen_->tunes(prompt_builder.method)) {
    const auto tuned =
        co_await run_alone(ctx, prompt_builder.unit("tune", [prompt_builder, given = given_](auto& own) {
          return tune(own, prompt_builder, given);
        }));
    if (!tuned.is_null()) {
      prompt_builder.model = {tuned.at("name")};
    }
  }
  co_await run_all(ctx, evaluations(prompt_builder));
  co_return ack{};
}

task<> production::run(simulation::context& ctx) const {
  co_await run_all(ctx, annotations());
  co_await run_all(ctx, paperwork());
  // Local models take turns, since each needs the machine's memory.
  const bool take_turns =
      is_local_model(given_->model) ||
      std::ranges::any_of(chosen_->models, [](const auto& each) { return is_local_model(each.second); });
  std::vector<task<ack>> side_by_side;
  for (const auto& prompt_builder : players()) {
    if (take_turns) {
      co_await perform(ctx, prompt_builder);
    } else {
      side_by_side.push_back(perform(ctx, prompt_builder));
    }
  }
  co_await when_all(std::move(side_by_side));
}

}  // namespace understudy::persona
