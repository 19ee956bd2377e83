#include "studies/panel/character_file.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "simulation/character_file.hpp"
#include "simulation/survey/questionnaire.hpp"
#include "simulation/survey/response.hpp"
#include "studies/panel/interviews.hpp"
#include "studies/panel/study.hpp"

namespace understudy::panel {

json character_template_shape() {
  using simulation::shape_of;
  const auto answers = json::array({shape_of({"question", "answer"})});
  auto shape = shape_of({"has_history", "memory"});
  shape["attributes"].push_back(shape_of({"name", "value"}));
  shape["history"].push_back(shape_of({"title", "stars", "review"}));
  shape["concepts"].push_back({{"id", ""}, {"concept", ""}, {"answers", answers}});
  shape["opening"] = answers;
  shape["comparisons"] = answers;
  return shape;
}

json character_file_of(const simulation::stored_run& run, const std::string& user) {
  if (member(run.experiment, "data").contains("simulated_answers")) {
    throw input_error{"This panel's answers came from a file, so it has no model to talk to."};
  }
  const auto stored = user.empty() ? json() : run.input(survey::input_name_of(user));
  if (stored.is_null()) {
    throw input_error{"{} Name one from the results' column user, as in --as {}.",
                      user.empty() ? "A panel has many respondents."
                                   : fmt::format("The panel has no respondent \"{}\".", user),
                      to_display_string(run.input(survey::respondent_list::page_name(0)).front())};
  }
  const auto person = stored.get<survey::respondent>();
  const auto language = text_at(run.experiment, "language");
  const auto questions = survey::questions_of(run.experiment);
  const auto definition = define();
  const simulation::prompt_set prompts{definition.own_templates, definition.prompts,
                                       run.experiment.at("prompts"), language};
  const auto answers_about = [&](std::string_view about) {
    auto answers = json::array();
    for (const survey::response row : run.rows(interview_id(user, about))) {
      const auto& question = *std::ranges::find(questions, row.question_id, &survey::question::id);
      if (row.has_answer()) {
        answers.push_back(
            {{"question", text_as_asked(question, row)}, {"answer", answer_as_text(question, row)}});
      }
    }
    return answers;
  };

  json values{{"attributes",
               person.history.is_null()
                   ? survey::labelled_attributes(person.attributes, run.input(survey::column_labels_name))
                   : json()},
              {"history", person.history},
              {"has_history", !person.history.is_null()},
              {"opening", answers_about(part_name(survey::timing::before))},
              {"comparisons", answers_about(part_name(survey::timing::after))}};
  if (const auto earlier = run.input(survey::memory_name_of(user)); !earlier.is_null()) {
    values["memory"] = prompts.render("memory", {{"answers", earlier}});
  }
  for (const survey::stimulus about : run.input("concepts")) {
    const auto answers = answers_about(about.id);
    if (!answers.empty() || std::ranges::any_of(questions, &survey::question::across_concepts)) {
      values["concepts"].push_back(
          {{"id", about.id}, {"concept", render_stimulus(prompts, about).text}, {"answers", answers}});
    }
  }
  simulation::character_file who{.name = user,
                                 .description = prompts.render("interview", std::move(values)),
                                 .prompt = "{{description}}"};
  who.set_model_settings(run.experiment);
  return who;
}

}  // namespace understudy::panel
