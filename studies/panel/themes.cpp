#include "studies/panel/themes.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "simulation/ask.hpp"
#include "simulation/survey/materials.hpp"
#include "simulation/units.hpp"
#include "studies/panel/fieldwork.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

constexpr std::size_t answers_in_a_call = 20;
constexpr std::size_t answer_bytes_shown_max = 600;
/// Of the answers that themes are named from. It fits a local model's context.
constexpr std::size_t sample_bytes_max = 14'000;

std::size_t count_batches(const survey::survey_settings& chosen, std::size_t people) {
  return (std::min(people, chosen.theme_sample) + answers_in_a_call - 1) / answers_in_a_call;
}

/// The work on one question.
struct coder {
  std::shared_ptr<const survey::moderator> host;
  const survey::question* asked;
  std::vector<std::string> concepts;

  std::string id() const { return "/themes/" + survey::unit_prefix_of(asked->id); }
  std::size_t sample_size() const { return std::min(host->people.size(), host->chosen.theme_sample); }

  /// Empty if the interview failed.
  std::string words_of(simulation::context& ctx, std::size_t place, const std::string& about) const {
    return text_at(ctx.result_of(interview_id(host->people[place], about)), asked->id);
  }

  task<json> consult(simulation::context& ctx, std::string name, json values, json properties) const {
    values["question"] = asked->text;
    const simulation::reply_schema schema{simulation::closed_object(properties)};
    co_return co_await simulation::ask_for_json(
        ctx, simulation::message_to("analyst", host->given.prompts.render(name, std::move(values)), 0),
        {name}, schema);
  }

  task<> name_themes(simulation::context& ctx) const {
    json values{{"max_themes", host->chosen.themes_max}, {"answers", json::array()}};
    // Each person speaks of the next concept first, so that a small sample covers them all.
    for (std::size_t i = 0, bytes = 0; i < sample_size() * concepts.size() && bytes < sample_bytes_max; ++i) {
      const auto place = i % sample_size();
      const auto words =
          abbreviate(words_of(ctx, place, concepts[(place + i / sample_size()) % concepts.size()]),
                     answer_bytes_shown_max);
      if (!words.empty()) {
        values["answers"].push_back({{"text", words}});
        bytes += words.size() + 4;
      }
    }
    if (values.at("answers").empty()) {
      throw simulation::unit_failure{"There are no answers to find themes in."};
    }
    const json text{{"type", "string"}};
    const auto reply = co_await consult(
        ctx, "themes", std::move(values),
        {{"themes", simulation::list_of(simulation::closed_object({{"name", text}, {"meaning", text}}))}});

    std::vector<theme> themes;
    for (std::set<std::string> seen{""}; const auto& each : reply.at("themes")) {
      const auto name = text_at(each, "name");
      if (themes.size() < host->chosen.themes_max && seen.insert(datasets::folded(name)).second) {
        themes.push_back({std::string{trim(name)}, each.at("meaning")});
      }
    }
    if (themes.empty()) {
      throw simulation::unit_failure{"The analyst named no theme."};
    }
    ctx.emit_to(themes_file, codebook_row{asked->id, themes});
    ctx.set_result(themes);
  }

  task<> mark_themes(simulation::context& ctx, std::string about, std::size_t batch) const {
    json values{{"themes", ctx.result_of(id())}};
    if (values.at("themes").is_null()) {
      throw simulation::unit_failure{
          "There are no themes to mark, because the unit that was to name them failed."};
    }
    json one_theme{{"type", "string"}};
    for (const auto& theme : values.at("themes")) {
      one_theme["enum"].push_back(theme.at("name"));
    }
    std::vector<coded_row> rows;
    json properties;
    for (auto place = batch * answers_in_a_call;
         place < std::min(sample_size(), (batch + 1) * answers_in_a_call); ++place) {
      if (const auto words = words_of(ctx, place, about); !words.empty()) {
        rows.push_back({asked->id, host->people[place],
                        asked->across_concepts ? std::nullopt : std::optional{about}, words});
        values["answers"].push_back(
            {{"number", rows.size()}, {"text", abbreviate(words, answer_bytes_shown_max)}});
        properties[std::to_string(rows.size())] = simulation::list_of(one_theme);
      }
    }
    const auto marks =
        rows.empty() ? json() : co_await consult(ctx, "coding", std::move(values), std::move(properties));
    for (std::size_t number = 0; auto& row : rows) {
      marks.at(std::to_string(++number)).get_to(row.themes);
      ctx.emit_to(themes_file, row);
    }
  }
};

task<ack> code_question(simulation::context& ctx, std::shared_ptr<const coder> work) {
  co_await simulation::run_all(ctx,
                               {{work->id(), nullptr, [work](auto& own) { return work->name_themes(own); }}});
  const auto batches = count_batches(work->host->chosen, work->host->people.size());
  co_await ctx.map({work->concepts.size() * batches, [work, batches](std::size_t member) {
                      const auto& about = work->concepts[member / batches];
                      return std::vector<simulation::unit>{
                          {fmt::format("{}/{}/{:06}", work->id(), about, member % batches + 1), nullptr,
                           [work, about, batch = member % batches](auto& own) {
                             return work->mark_themes(own, about, batch);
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

std::size_t count_theme_units(const survey::survey_settings& chosen, std::size_t people,
                              std::size_t concepts) {
  std::size_t units = 0;
  for (const auto& asked : chosen.questions) {
    if (chosen.themes && asked.is_open()) {
      units += 1 + (asked.across_concepts ? 1 : concepts) * count_batches(chosen, people);
    }
  }
  return units;
}

task<> find_themes(simulation::context& ctx, std::shared_ptr<const survey::moderator> host) {
  std::vector<std::string> concepts;
  for (const auto& each : ctx.input("concepts")) {
    concepts.push_back(each.at("id"));
  }
  std::vector<task<ack>> side_by_side;
  for (const auto& asked : host->chosen.questions) {
    if (host->chosen.themes && asked.is_open()) {
      side_by_side.push_back(code_question(
          ctx, std::make_shared<coder>(coder{
                   host, &asked,
                   asked.across_concepts ? std::vector{std::string{survey::all_concepts}} : concepts})));
    }
  }
  co_await when_all(std::move(side_by_side));
}

}  // namespace understudy::panel
