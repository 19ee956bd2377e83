#include "studies/panel/back_test.hpp"

#include <fmt/format.h>

#include "report/estimates.hpp"
#include "simulation/survey/interview.hpp"
#include "studies/panel/report/stored_panel.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

task<> review_held_out_item(simulation::context& ctx, std::shared_ptr<const survey::survey_state> state,
                            std::string user, std::string method) {
  const auto real = ctx.input(survey::input_name_of(user)).at("held_out");
  const auto item = real.at("item").get<survey::stimulus>();
  auto question = stored_question::stars("stars");
  question.text = state->setup.prompts.render("back_test", json::object());
  survey::interview interview{
      *state, co_await state->persona_prompt(ctx, method == "persona" ? std::optional{user} : std::nullopt),
      user, survey::share_stimuli({render_stimulus(state->setup.prompts, item)})};
  const auto row = co_await interview.ask(ctx, question);
  ctx.emit_to(back_test_file, back_test_row{user, item.id, method, static_cast<int>(row.value.value()),
                                            row.text.value(), real.at("stars"), real.at("text"),
                                            report::unless_null<double>(real.at("usual_stars"))});
}

}  // namespace

std::vector<simulation::unit> back_test_units(const std::shared_ptr<const survey::survey_state>& state,
                                              const std::string& user) {
  const auto unit_for = [&](const char* method) {
    return simulation::unit{
        fmt::format("/back-test/{}/{}", survey::unit_prefix_of(user), method), nullptr,
        [state, user, method](auto& ctx) { return review_held_out_item(ctx, state, user, method); }};
  };
  return {unit_for("persona"), unit_for("no-persona")};
}

}  // namespace understudy::panel
