#include "studies/panel/themes.hpp"

#include <fmt/format.h>

#include "simulation/units.hpp"
#include "studies/panel/interviews.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

constexpr auto answers_in_a_call = survey::theme_analyst::answers_in_a_call;

std::size_t count_batches(const survey::survey_settings& settings, std::size_t people) {
  return (std::min(people, settings.theme_sample) + answers_in_a_call - 1) / answers_in_a_call;
}

/// Names and codes the themes of one open question.
struct theme_coder {
  std::shared_ptr<const survey::survey_state> state;
  const survey::question* question;
  std::vector<std::string> concepts;
  /// How many of the respondents were interviewed.
  std::size_t people = 0;

  std::string id() const { return "/themes/" + survey::unit_prefix_of(question->id); }
  std::size_t sample_size() const { return std::min(people, state->settings.theme_sample); }

  /// Empty if the interview failed.
  std::string words_of(simulation::context& ctx, std::size_t index, const std::string& about) const {
    return text_at(ctx.result_of(interview_id(state->respondents[index], about)), question->id);
  }

  task<> name_themes(simulation::context& ctx) const {
    const survey::theme_analyst analyst{*state, question->full_text()};
    const auto themes =
        co_await analyst.name_themes(ctx, sample_size() * concepts.size(), [&](std::size_t i) {
          // Concepts rotate from person to person, so that a small sample covers them all.
          const auto index = i % sample_size();
          return words_of(ctx, index, concepts[(index + i / sample_size()) % concepts.size()]);
        });
    if (!themes.empty()) {
      ctx.emit_to(themes_file, codebook_row{question->id, themes});
    }
    ctx.set_result(themes);
  }

  task<> code_answers(simulation::context& ctx, std::string about, std::size_t batch) const {
    const auto themes = simulation::typed_result_of<std::vector<theme>>(ctx, id());
    if (!themes) {
      throw simulation::unit_failure{
          "There are no themes to mark, because the unit that was to name them failed."};
    }
    std::vector<coded_row> rows;
    std::vector<std::string> answers;
    for (auto index = batch * answers_in_a_call;
         !themes->empty() && index < std::min(sample_size(), (batch + 1) * answers_in_a_call); ++index) {
      if (const auto words = words_of(ctx, index, about); !words.empty()) {
        rows.push_back({question->id, state->respondents[index],
                        question->is_per_concept() ? std::optional{about} : std::nullopt, words});
        answers.push_back(words);
      }
    }
    const survey::theme_analyst analyst{*state, question->full_text()};
    auto marks = co_await analyst.mark(ctx, *themes, std::move(answers));
    for (std::size_t index = 0; auto& row : rows) {
      row.themes = std::move(marks[index++]);
      ctx.emit_to(themes_file, row);
    }
  }
};

task<ack> code_question(simulation::context& ctx, std::shared_ptr<const theme_coder> coder) {
  co_await simulation::run_all(
      ctx, {{coder->id(), nullptr, [coder](auto& unit_ctx) { return coder->name_themes(unit_ctx); }}});
  const auto batches = count_batches(coder->state->settings, coder->people);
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

task<> find_themes(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state,
                   std::size_t people) {
  std::vector<std::string> concepts;
  for (const auto& each : ctx.input("concepts")) {
    concepts.push_back(each.at("id"));
  }
  std::vector<task<ack>> pending;
  for (const auto& question : state->settings.questions) {
    if (state->settings.themes && question.is_open()) {
      pending.push_back(code_question(
          ctx, std::make_shared<theme_coder>(theme_coder{
                   state, &question,
                   question.is_per_concept() ? concepts : std::vector{std::string{part_name(question.ask)}},
                   people})));
    }
  }
  co_await when_all(std::move(pending));
}

}  // namespace understudy::panel
