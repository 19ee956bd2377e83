#include "studies/panel/imported_answers.hpp"

#include "report/estimates.hpp"
#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/routing.hpp"
#include "studies/panel/interviews.hpp"
#include "studies/panel/rows.hpp"

namespace understudy::panel {
namespace {

std::string answers_name_of(std::string_view user) {
  return "answers/" + survey::matching_id(user);
}

survey::response response_of(const survey::question& question, const json& answer) {
  survey::response row{question.id, answer};
  if (answer.is_number()) {
    row.value = answer;
    row.answer = row.value_as_json();
  }
  if (question.is(survey::question_type::text) || question.is(survey::question_type::review)) {
    row.text = answer.is_string() ? answer : "";
  }
  if (question.is(survey::question_type::review)) {
    row.answer = {{"stars", row.value_as_json()}, {"text", ""}};
  }
  return row;
}

task<> emit_answers(simulation::context& ctx, std::shared_ptr<const std::vector<survey::question>> questions,
                    std::string user) {
  const std::vector<survey::stimulus> no_concepts;
  survey::routing routing(nullptr, no_concepts);
  for (const auto& entry : ctx.input(answers_name_of(user))) {
    const auto& question = *find_question(*questions, to_display_string(entry.at(1)));
    answer_row row{response_of(question, entry.at(2)), user, report::unless_null<std::string>(entry.at(0))};
    routing.record(question, row);
    ctx.emit(row);
  }
  co_return;
}

}  // namespace

std::vector<std::string> store_imported_answers(const survey::answer_table& answers,
                                                const simulation::input_sink& store) {
  std::vector<std::string> users;
  for (auto entry = answers.entries.begin(); entry != answers.entries.end();) {
    const auto& user = users.emplace_back(entry->at(0));
    json own;
    for (; entry != answers.entries.end() && entry->at(0) == user; ++entry) {
      own.push_back(json::array({entry->at(1), entry->at(2), entry->at(3)}));
    }
    store(answers_name_of(user), own);
  }
  return users;
}

task<> emit_imported_answers(simulation::context& ctx,
                             std::shared_ptr<const std::vector<survey::question>> questions) {
  const auto respondents = std::make_shared<const survey::respondent_list>(ctx);
  co_await ctx.map(
      {respondents->size(), [respondents, questions](std::size_t index) {
         const auto user = (*respondents)[index];
         return std::vector<simulation::unit>{
             {interview_id(user, part_name(survey::timing::before)), nullptr,
              [questions, user](auto& unit_ctx) { return emit_answers(unit_ctx, questions, user); }}};
       }});
}

}  // namespace understudy::panel
