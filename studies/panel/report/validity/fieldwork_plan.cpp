#include "studies/panel/report/validity/fieldwork_plan.hpp"

#include <boost/math/distributions/normal.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "metrics/correction.hpp"
#include "report/csv.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::panel {
namespace {

/// How many respondents are as precise as one with equal weights.
double design_effect_of(const panel_figures& figures) {
  for (const auto& question : figures.questions) {
    if (const auto& first = question.results.front(); first.n > 0) {
      return static_cast<double>(first.n) / first.effective_n;
    }
  }
  return 1;
}

/// How many must be invited for one to answer about a given concept.
double invitations_per_answer(const panel_figures& figures, const stored_panel& panel) {
  const auto incidence = figures.fieldwork.incidence.value_or(report::share_estimate{}).share.value_or(1);
  const auto cell =
      panel.cells.empty() ? panel.everybody.size : std::max<std::size_t>(panel.cells.front().size, 1);
  return static_cast<double>(panel.everybody.size) / static_cast<double>(cell) /
         (incidence > 0 ? incidence : 1);
}

std::string how_to_answer(const stored_question& question) {
  using enum survey::question_type;
  switch (question.type) {
    case text:
      return "Answer in your own words.";
    case number:
      return fmt::format("Give a number{}{}.", question.min ? fmt::format(" from {}", *question.min) : "",
                         question.max ? fmt::format(" up to {}", *question.max) : "");
    case multi:
      return "Choose all that apply. In the file, put a semicolon between them.";
    case rank:
      return "Put them all in order, best first. In the file, put a semicolon between them.";
    case sum:
      return fmt::format("Share out {}.", question.total);
    default:
      return "Choose one.";
  }
}

/// What a file of real answers must hold for the point, so that it is read back as that point.
std::string cell_for_point(const survey::question& question, int point) {
  for (const auto& [code, answer] : question.codes) {
    if (answer == point) {
      return fmt::format("{}", code);
    }
  }
  if (question.is_renumbered) {
    return std::to_string(question.lowest() + question.highest() - point);
  }
  const auto label = question.options.empty() ? "" : question.options.at(point - question.lowest());
  const bool is_ambiguous =
      question.is_reversed || std::ranges::count(question.options, std::to_string(point)) > 0;
  return is_ambiguous && !label.empty() ? label : std::to_string(point);
}

std::string describe_question(const stored_question& question, const survey::question& as_written) {
  std::vector<std::string> lines{fmt::format("[{}] {}", question.id, question.full_text())};
  if (question.asked_if) {
    lines.push_back(fmt::format("Ask only if {}.", *question.asked_if));
  }
  lines.push_back(how_to_answer(question) + (question.has_options() && as_written.shuffles
                                                 ? " Show the options in a random order."
                                                 : ""));
  auto names =
      question.is(survey::question_type::text) ? std::vector<std::string>{} : question.answer_names();
  for (std::size_t index = 0; question.has_points() && index < names.size(); ++index) {
    names[index] +=
        fmt::format(" (write {})", cell_for_point(as_written, question.lowest() + static_cast<int>(index)));
  }
  names.insert(names.end(), question.missing.begin(), question.missing.end());
  std::ranges::transform(names, std::back_inserter(lines),
                         [](const std::string& name) { return "  - " + name; });
  if (as_written.screen_out) {
    lines.push_back(fmt::format("End the survey if the answer {}.", as_written.screen_out->describe()));
  }
  return join(lines, "\n");
}

std::string questionnaire_text(const stored_panel& panel, const json& experiment) {
  const auto as_written = survey::questions_of(experiment);
  std::vector<std::string> blocks{
      "Ask the people in to_field.csv these questions, and write their answers in that file: an option's "
      "text, "
      "or what is shown for a point. Then name the file as [data] human_answers."};
  for (const auto& each : panel.concepts) {
    blocks.push_back(fmt::format("Concept [{}]\n{}", each.id, each.text));
    for (const auto& [name, value] : each.details.items()) {
      blocks.back() += fmt::format("\n{}: {}", name, to_display_string(value));
    }
  }
  for (const auto& [ask, heading] : {std::pair{survey::timing::before, "First"},
                                     {survey::timing::each, "About each of the person's concepts"},
                                     {survey::timing::after, "Last"}}) {
    if (!panel.concepts.empty() && std::ranges::count(panel.questions, ask, &stored_question::ask) > 0) {
      blocks.push_back(fmt::format("== {} ==", heading));
    }
    for (const auto& question : panel.questions) {
      if (question.ask == ask) {
        blocks.push_back(describe_question(question, *survey::find_question(as_written, question.id)));
      }
    }
  }
  return printable(join(blocks, "\n\n")) + '\n';
}

/// The answers' columns, under the names by which a wide file is read.
json blank_answers(const stored_panel& panel) {
  json line;
  for (const auto& question : panel.questions) {
    std::vector<std::string> stems;
    for (const auto& each : question.is_per_concept() ? panel.concepts : std::vector<survey::stimulus>{}) {
      stems.push_back(fmt::format("{}_{}", question.id, each.id));
    }
    for (const auto& stem : question.is_per_concept() ? stems : std::vector{question.id}) {
      if (!question.is(survey::question_type::sum)) {
        line[stem] = nullptr;
      }
      for (const auto& option :
           question.is(survey::question_type::sum) ? question.options : std::vector<std::string>{}) {
        line[fmt::format("{}.{}", stem, option)] = nullptr;
      }
    }
  }
  return line;
}

}  // namespace

std::vector<fieldwork_plan> plan_fieldwork(const panel_figures& figures, const stored_panel& panel,
                                           std::optional<double> margin, double level) {
  const auto z = quantile(boost::math::normal{}, (1 + level) / 2);
  const auto correlation = std::max(figures.card ? figures.card->prediction_correlation.value_or(0) : 0, 0.0);
  const auto invitations = invitations_per_answer(figures, panel);
  const auto answering = static_cast<double>(panel.everybody.size) / invitations;
  const auto rounded_up = [](double count) { return static_cast<std::size_t>(std::ceil(count - 1e-9)); };
  std::vector<fieldwork_plan> plans;
  for (const auto each : margin ? std::vector{*margin} : std::vector{0.1, 0.05, 0.03}) {
    const auto worth = design_effect_of(figures) * z * z / (4 * each * each);
    const auto needed = metrics::real_answers_needed(worth, answering, correlation);
    plans.push_back({each, rounded_up(needed), rounded_up(worth), rounded_up(needed * invitations)});
  }
  return plans;
}

// The stored list of respondents is in random order, so its first people are a random sample.
void write_fieldwork_files(const fieldwork_plan& plan, const stored_panel& panel,
                           const report::summary_sources& sources) {
  sources.files("questionnaire.txt", questionnaire_text(panel, sources.experiment));
  const auto answers = blank_answers(panel);
  report::export_file file{"to_field.csv", sources.files};
  report::csv_writer writer;
  json page;
  for (std::size_t index = 0, first = 0; index < std::min(plan.to_invite, panel.everybody.size); ++index) {
    if (index == first + page.size()) {
      page = sources.input(survey::respondent_list::page_name(first = index));
    }
    const auto& id = page.at(index - first);
    const auto record = sources.input(survey::input_name_of(to_display_string(id)));
    json line{{"id", id}};
    if (!panel.cells.empty()) {
      std::vector<std::string> concepts;
      std::ranges::transform(record.at("concepts"), std::back_inserter(concepts),
                             [&](const json& about) { return panel.concepts.at(about).id; });
      line["concepts_to_show"] = join(concepts, "; ");
    }
    for (const auto& column : panel.columns) {
      line["person." + column] = member(record.at("attributes"), column);
    }
    line.update(answers);
    file.write(writer.line(line));
  }
  file.flush();
}

}  // namespace understudy::panel
