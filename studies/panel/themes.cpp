#include "studies/panel/themes.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/ask.hpp"
#include "simulation/units.hpp"
#include "studies/panel/interviews.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t answers_in_a_call = 20;
constexpr std::size_t answer_bytes_shown_max = 600;
/// Limits the answers that themes are named from, to fit a local model's context.
constexpr std::size_t sample_bytes_max = 14'000;

std::size_t count_batches(const survey::survey_settings& settings, std::size_t people) {
  return (std::min(people, settings.theme_sample) + answers_in_a_call - 1) / answers_in_a_call;
}

/// Names and codes the themes of one open question.
struct theme_coder {
  std::shared_ptr<const survey::survey_state> state;
  const survey::question* question;
  std::vector<std::string> concepts;

  std::string id() const { return "/themes/" + survey::unit_prefix_of(question->id); }
  std::size_t sample_size() const {
    return std::min(state->respondents.size(), state->settings.theme_sample);
  }

  /// Empty if the interview failed.
  std::string words_of(simulation::context& ctx, std::size_t index, const std::string& about) const {
    return text_at(ctx.result_of(interview_id(state->respondents[index], about)), question->id);
  }

  task<json> ask_analyst(simulation::context& ctx, std::string name, json values, json properties) const {
    values["question"] = question->full_text();
    const simulation::reply_schema schema{simulation::closed_object(properties)};
    co_return co_await simulation::ask_for_json(
        ctx, simulation::message_to("analyst", state->setup.prompts.render(name, std::move(values)), 0),
        {name}, schema);
  }

  task<> name_themes(simulation::context& ctx) const {
    json values{{"max_themes", state->settings.themes_max}, {"answers", json::array()}};
    // Concepts rotate from person to person, so that a small sample covers them all.
    for (std::size_t i = 0, bytes = 0; i < sample_size() * concepts.size() && bytes < sample_bytes_max; ++i) {
      const auto index = i % sample_size();
      const auto words =
          abbreviate(words_of(ctx, index, concepts[(index + i / sample_size()) % concepts.size()]),
                     answer_bytes_shown_max);
      if (!words.empty()) {
        values["answers"].push_back({{"text", words}});
        bytes += words.size() + 4;
      }
    }
    if (values.at("answers").empty()) {
      ctx.set_result(json::array());
      co_return;
    }
    const json text{{"type", "string"}};
    const auto reply = co_await ask_analyst(
        ctx, "themes", std::move(values),
        {{"themes", simulation::list_of(simulation::closed_object({{"name", text}, {"meaning", text}}))}});

    std::vector<theme> themes;
    for (std::set<std::string> seen{""}; const auto& each : reply.at("themes")) {
      const auto name = text_at(each, "name");
      if (themes.size() < state->settings.themes_max && seen.insert(datasets::folded(name)).second) {
        themes.push_back({std::string{trim(name)}, each.at("meaning")});
      }
    }
    if (themes.empty()) {
      throw simulation::unit_failure{"The analyst named no theme."};
    }
    ctx.emit_to(themes_file, codebook_row{question->id, themes});
    ctx.set_result(themes);
  }

  task<> code_answers(simulation::context& ctx, std::string about, std::size_t batch) const {
    json values{{"themes", ctx.result_of(id())}};
    if (values.at("themes").is_null()) {
      throw simulation::unit_failure{
          "There are no themes to mark, because the unit that was to name them failed."};
    }
    if (values.at("themes").empty()) {
      co_return;
    }
    json one_theme{{"type", "string"}};
    for (const auto& theme : values.at("themes")) {
      one_theme["enum"].push_back(theme.at("name"));
    }
    std::vector<coded_row> rows;
    json properties;
    for (auto index = batch * answers_in_a_call;
         index < std::min(sample_size(), (batch + 1) * answers_in_a_call); ++index) {
      if (const auto words = words_of(ctx, index, about); !words.empty()) {
        rows.push_back({question->id, state->respondents[index],
                        question->is_per_concept() ? std::optional{about} : std::nullopt, words});
        values["answers"].push_back(
            {{"number", rows.size()}, {"text", abbreviate(words, answer_bytes_shown_max)}});
        properties[std::to_string(rows.size())] = simulation::list_of(one_theme);
      }
    }
    const auto codes =
        rows.empty() ? json() : co_await ask_analyst(ctx, "coding", std::move(values), std::move(properties));
    for (std::size_t number = 0; auto& row : rows) {
      codes.at(std::to_string(++number)).get_to(row.themes);
      ctx.emit_to(themes_file, row);
    }
  }
};

task<ack> code_question(simulation::context& ctx, std::shared_ptr<const theme_coder> coder) {
  co_await simulation::run_all(
      ctx, {{coder->id(), nullptr, [coder](auto& unit_ctx) { return coder->name_themes(unit_ctx); }}});
  const auto batches = count_batches(coder->state->settings, coder->state->respondents.size());
  co_await ctx.map({coder->concepts.size() * batches, [coder, batches](std::size_t member) {
                      const auto& about = coder->concepts[member / batches];
                      return std::vector<simulation::unit>{
                          {fmt::format("{}/{}/{:06}", coder->id(), about, member % batches + 1), nullptr,
                           [coder, about, batch = member % batches](auto& unit_ctx) {
                             return coder->code_answers(unit_ctx, about, batch);
                           }}};
                    }});
  co_return ack{};
}

}  // namespace

simulation::prompt_variables theme_templates() {
  using simulation::shape_of;
  simulation::prompt_variables all{{"themes", shape_of({"question", "max_themes"})},
                                   {"coding", shape_of({"question"})}};
  all["themes"]["answers"].push_back(shape_of({"text"}));
  all["coding"]["answers"].push_back(shape_of({"number", "text"}));
  all["coding"]["themes"].push_back(shape_of({"name", "meaning"}));
  return all;
}

std::size_t count_theme_units(const survey::survey_settings& settings, std::size_t people,
                              std::size_t concepts) {
  std::size_t units = 0;
  for (const auto& question : settings.questions) {
    if (settings.themes && question.is_open()) {
      units += 1 + (question.is_per_concept() ? concepts : 1) * count_batches(settings, people);
    }
  }
  return units;
}

task<> find_themes(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state) {
  std::vector<std::string> concepts;
  for (const auto& each : ctx.input("concepts")) {
    concepts.push_back(each.at("id"));
  }
  std::vector<task<ack>> pending;
  for (const auto& question : state->settings.questions) {
    if (state->settings.themes && question.is_open()) {
      pending.push_back(code_question(
          ctx,
          std::make_shared<theme_coder>(theme_coder{
              state, &question,
              question.is_per_concept() ? concepts : std::vector{std::string{part_name(question.ask)}}})));
    }
  }
  co_await when_all(std::move(pending));
}

}  // namespace understudy::panel
