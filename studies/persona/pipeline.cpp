#include "studies/persona/pipeline.hpp"

#include "core/text.hpp"
#include "simulation/units.hpp"
#include "studies/persona/annotation.hpp"
#include "studies/persona/blind_test.hpp"
#include "studies/persona/questionnaire.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

constexpr std::array all_parts{split_part::train, split_part::validation, split_part::test};

std::string training_file(const speaker_arm& subject, split_part part) {
  return fmt::format("training/{}/{}/{}.jsonl", subject.person->slug, subject.arm_name(), split_names[part]);
}

task<> export_training(simulation::context& ctx, speaker_arm subject) {
  for (const auto part : all_parts) {
    for (auto& row : subject.training_rows(ctx, part)) {
      ctx.emit_to(training_file(subject, part), std::move(row));
    }
  }
  co_return;
}

task<> copy_ratings(simulation::context& ctx) {
  for (const auto& row : ctx.input("ratings")) {
    ctx.emit_to(ratings_file, row);
  }
  co_return;
}

task<> tune(simulation::context& ctx, speaker_arm subject,
            std::shared_ptr<const simulation::study_setup> setup) {
  const auto as_lines = [&](split_part part) {
    std::string lines;
    for (const auto& row : subject.training_rows(ctx, part)) {
      lines += to_text(row) + '\n';
    }
    return lines;
  };
  auto options = subject.settings->trainer;
  options["max_tokens"] = setup->caps.at("");
  const tuning_request request{as_lines(split_part::train), as_lines(split_part::validation),
                               subject.settings->epochs, setup->seed, to_text(options)};
  const auto [model, details] = co_await ctx.tune(request);
  ctx.emit_to(models_file,
              model_row{subject.person->id, subject.arm_name(), model.name, json::parse(details)});
  ctx.set_result({{"name", model.name}});
}

/// Generates and scores the speaker's line at `place`. The history omits thoughts, because the annotator
/// wrote them knowing what came next.
task<> generate_reply(simulation::context& ctx, speaker_arm subject, std::string dialogue_id,
                      std::size_t place) {
  const auto lines = subject.person->load(ctx, dialogue_id);
  auto request = subject.opening_request(ctx, true);
  std::ranges::move(subject.as_messages(std::span{lines}.first(place + 1)),
                    std::back_inserter(request.messages));
  request.messages.pop_back();
  const auto reply = co_await ask_for_speech(ctx, std::move(request), {"reply"});
  const reply_parts parts{reply.text};
  reply_row row{.speaker = subject.person->id,
                .method = subject.arm_name(),
                .dialogue = dialogue_id,
                .line = place + 1,
                .text = parts.spoken,
                .reference = lines[place].text,
                .thought = parts.thought,
                .cut_off = reply.end == ending::cut_off};
  const auto& scoring = subject.settings->scoring;
  for (const auto& metric : scoring.metrics) {
    row.scores[metric] = nullptr;
    if (!row.cut_off) {
      const auto scores = co_await score_by(ctx, scoring, metric, {parts.spoken}, lines[place].text);
      row.scores[metric] = scores.front();
    }
  }
  ctx.emit(row);
}

}  // namespace

pipeline::pipeline(std::shared_ptr<const study_settings> settings,
                   std::shared_ptr<const simulation::study_setup> setup, const std::vector<speaker>& speakers)
    : settings_{std::move(settings)}, setup_{std::move(setup)}, prompts_{setup_, &setup_->prompts} {
  for (const auto& person : speakers) {
    speakers_.push_back(std::make_shared<speaker>(person));
  }
}

std::vector<speaker_arm> pipeline::speaker_arms(const std::vector<arm>& methods) const {
  std::vector<speaker_arm> all;
  for (const auto& person : speakers_) {
    for (const auto method : methods) {
      all.push_back(
          {settings_, prompts_, person, method, settings_->named_model(method, person->id, setup_->model)});
    }
  }
  return all;
}

std::vector<simulation::unit> pipeline::annotations() const {
  std::vector<simulation::unit> units;
  for (const auto& person : speakers_) {
    const auto examples = settings_->annotates_examples() ? settings_->examples : 0;
    for (const auto part : all_parts) {
      for (std::size_t place = 0; const auto& id : person->part(part)) {
        const bool is_example = part == split_part::train && place++ < examples;
        if (is_example || settings_->annotates_all()) {
          units.push_back(
              {annotation_id(*person, id),
               {{"method", is_example ? json{"thinking", "prompted"} : json::array({"thinking"})}},
               [settings = settings_, prompts = prompts_, person, id](auto& ctx) {
                 return annotate(ctx, *settings, *prompts, *person, id);
               }});
        }
      }
    }
  }
  return units;
}

std::vector<simulation::unit> pipeline::file_units() const {
  std::vector<simulation::unit> units;
  for (const auto& subject : speaker_arms(settings_->exported())) {
    units.push_back(subject.unit("export", [subject](auto& ctx) { return export_training(ctx, subject); }));
  }
  if (setup_->files.contains("ratings")) {
    units.push_back({"ratings", nullptr, copy_ratings});
  }
  return units;
}

std::vector<simulation::unit> pipeline::evaluations(const speaker_arm& subject) const {
  std::vector<simulation::unit> units;
  if (settings_->has(step::replies)) {
    for (const auto& [id, place] : subject.person->targets) {
      units.push_back(
          subject.unit(fmt::format("reply/{}/{:04}", id, place + 1),
                       [subject, id, place](auto& ctx) { return generate_reply(ctx, subject, id, place); }));
    }
  }
  // The base model is told nothing of the speaker, so all speakers share its cached answers.
  const auto add_shared = [&](const std::string& name, std::function<task<>(simulation::context&)> body) {
    units.push_back(subject.unit(name, std::move(body)));
    units.back().cache_scope = subject.method == arm::base ? "base/" + name : "";
  };
  for (const auto form :
       settings_->has(step::questionnaire) ? prompt_form::all() : std::vector<prompt_form>{}) {
    add_shared("questionnaire/" + form.name(),
               [subject, form](auto& ctx) { return fill_in_questionnaire(ctx, subject, form); });
  }
  if (settings_->has(step::rating_sheets)) {
    add_shared("interview",
               [subject, seed = setup_->seed](auto& ctx) { return interview(ctx, subject, seed); });
  }
  return units;
}

std::int64_t pipeline::count_units() const {
  auto units = std::ssize(annotations()) + std::ssize(file_units());
  for (const auto& subject : speaker_arms()) {
    units += (settings_->tunes(subject.method) ? 1 : 0) + std::ssize(evaluations(subject));
  }
  return units;
}

std::vector<std::string> pipeline::files() const {
  std::vector<std::string> names;
  for (const auto& [name, is_written] : {std::pair{thoughts_file, !annotations().empty()},
                                         {models_file, settings_->needs().tunes},
                                         {questionnaire_file, settings_->has(step::questionnaire)},
                                         {interviews_file, settings_->has(step::rating_sheets)},
                                         {ratings_file, setup_->files.contains("ratings")}}) {
    if (is_written) {
      names.emplace_back(name);
    }
  }
  for (const auto& subject : speaker_arms(settings_->exported())) {
    for (const auto part : all_parts) {
      names.push_back(training_file(subject, part));
    }
  }
  return names;
}

task<ack> pipeline::tune_and_evaluate(simulation::context& ctx, speaker_arm subject) const {
  if (settings_->tunes(subject.method)) {
    const auto tuned =
        co_await run_alone(ctx, subject.unit("tune", [subject, setup = setup_](auto& unit_ctx) {
          return tune(unit_ctx, subject, setup);
        }));
    if (!tuned.is_null()) {
      subject.model = {tuned.at("name")};
    }
  }
  co_await run_all(ctx, evaluations(subject));
  co_return ack{};
}

task<> pipeline::run(simulation::context& ctx) const {
  co_await run_all(ctx, annotations());
  co_await run_all(ctx, file_units());
  // Local models run one at a time, since each needs the machine's memory.
  const bool is_sequential =
      is_local_model(setup_->model) ||
      std::ranges::any_of(settings_->models, [](const auto& each) { return is_local_model(each.second); });
  std::vector<task<ack>> concurrent;
  for (const auto& subject : speaker_arms()) {
    if (is_sequential) {
      co_await tune_and_evaluate(ctx, subject);
    } else {
      concurrent.push_back(tune_and_evaluate(ctx, subject));
    }
  }
  co_await when_all(std::move(concurrent));
}

}  // namespace understudy::persona
