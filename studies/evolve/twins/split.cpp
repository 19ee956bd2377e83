#include "studies/evolve/twins/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "simulation/sort_by_hash.hpp"
#include "simulation/survey/answer_cells.hpp"
#include "simulation/survey/concepts.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::evolve::twins {
namespace {

/// One unit asks a whole part at once.
constexpr std::size_t part_size_max = 5000;
/// For training, validation and the test. The last two have to show a distribution.
constexpr std::array<std::size_t, 3> part_sizes_min{1, 10, 10};
constexpr std::size_t test_part = 2;
constexpr std::size_t training_answers_max = 8;

using answers_by_user = std::map<std::string, std::vector<real_answer>>;

/// A question that quotes an earlier answer would give that answer away.
bool can_be_scored(const survey::question& question) {
  return question.has_one_answer() &&
         std::ranges::count(question.piped_references, survey::reference::source::answer,
                            &survey::reference::from) == 0;
}

/// Questions of one group are on the same side of the split.
const std::string& group_of(const survey::question& question) {
  return question.grid ? question.grid->id : question.id;
}

/// The answers that can be scored, by the `matching_id` of those on the panel.
answers_by_user scorable_answers(const survey::survey_settings& panel, const std::vector<std::string>& users,
                                 const std::vector<survey::stimulus>& concepts,
                                 const survey::answer_table& real) {
  std::set<std::string> members;
  std::ranges::transform(users, std::inserter(members, members.end()), survey::matching_id);
  answers_by_user answers;
  for (const auto& entry : real.entries) {
    const auto user = to_display_string(entry[0]);
    const auto& question = *survey::find_question(panel.questions, to_display_string(entry[2]));
    const auto& answer = entry[3];
    if (!members.contains(user) || !can_be_scored(question) ||
        (answer.is_string() && std::ranges::count(question.missing, to_display_string(answer)) > 0)) {
      continue;
    }
    const auto options = survey::options_of(question, concepts);
    const std::size_t index = question.is_scale()
                                  ? std::lround(answer.get<double>()) - question.lowest()
                                  : std::ranges::find(options, to_display_string(answer)) - options.begin();
    answers[user].push_back({question.id, entry[1].is_null() ? "" : to_display_string(entry[1]), index});
  }
  return answers;
}

/// The ids of the questions that are kept for the test.
std::set<std::string> split_questions(const study_settings& settings, std::uint64_t seed,
                                      const answers_by_user& answers, report::result_schema& schema) {
  std::set<std::string> answered;
  for (const auto& [user, given] : answers) {
    std::ranges::transform(given, std::inserter(answered, answered.end()), &real_answer::question);
  }
  std::set<std::string> distinct;
  std::vector<std::string> unused;
  for (const auto& question : settings.panel.questions) {
    if (answered.contains(question.id)) {
      distinct.insert(group_of(question));
    } else {
      unused.push_back(question.id);
    }
  }
  auto groups = simulation::sort_by_hash(
      std::vector<std::string>{distinct.begin(), distinct.end()},
      [&](const std::string& group) { return seeded_number(seed, {"test questions", group}); });
  const auto tested = settings.test_questions.value_or((groups.size() + 2) / 3);
  if (tested >= groups.size()) {
    throw setting_error{
        settings.test_questions ? "evolve.test_questions" : "panel.questions",
        fmt::format("The panel's people really answered {} that can be scored, which is too few to keep {} "
                    "for the test and learn from another. Only a scale, nps or choice that quotes no earlier "
                    "answer counts, and a grid counts once. Add questions, or lower test_questions.",
                    counted(groups.size(), "question"), std::max<std::size_t>(tested, 1))};
  }
  schema.notes.push_back(fmt::format("The search uses {}. The test uses {} more: {}.",
                                     counted(groups.size() - tested, "question"), tested,
                                     abbreviate(join(std::span{groups}.first(tested), ", "), 500)));
  if (!unused.empty()) {
    schema.notes.push_back(fmt::format(
        "Not asked, since only a scale, nps or choice with real answers and no piped answer is scored: {}.",
        abbreviate(join(unused, ", "), 500)));
  }
  groups.resize(tested);
  std::set<std::string> ids;
  for (const auto& question : settings.panel.questions) {
    if (std::ranges::count(groups, group_of(question)) > 0) {
      ids.insert(question.id);
    }
  }
  schema.data["test_questions"] = ids;
  return ids;
}

std::array<std::size_t, 3> part_sizes(const evolve::study_settings& search, std::size_t people) {
  const auto size_or = [&](std::size_t part, std::size_t usual, std::size_t usual_max) {
    return part_size(search.split.at(part), people).value_or(std::min(usual, usual_max));
  };
  const auto untested = people - std::min(people, size_or(test_part, people * 2 / 5, SIZE_MAX));
  const auto validation = size_or(1, untested / 2, 100);
  const auto train = size_or(0, std::min(untested / 2, untested - std::min(untested, validation)), 200);
  const std::array sizes{train, validation,
                         size_or(test_part, people - std::min(people, train + validation), 1000)};
  if (train + validation + sizes.back() > people || std::ranges::max(sizes) > part_size_max) {
    throw setting_error{
        "evolve.validation",
        fmt::format("The panel has {} with real answers, which cannot give {} to train, {} to "
                    "validation and {} to test. Each takes at most {}. Lower these.",
                    counted(people, "respondent"), train, validation, sizes.back(), part_size_max)};
  }
  return sizes;
}

/// Keeps a random few of the person's answers, so that the teacher can read several people.
void thin_for_teacher(real_person& person, std::uint64_t seed) {
  person.answers = simulation::sort_by_hash(std::move(person.answers), [&](const real_answer& answer) {
    return seeded_number(seed, {"shown answers", person.user, answer.question, answer.concept_id});
  });
  person.answers.resize(std::min(person.answers.size(), training_answers_max));
}

}  // namespace

void store_split(const study_settings& settings, std::uint64_t seed, const std::vector<std::string>& users,
                 const std::vector<survey::stimulus>& concepts, const survey::answer_table& real,
                 const simulation::input_sink& store, report::result_schema& schema) {
  auto answers = scorable_answers(settings.panel, users, concepts, real);
  if (answers.empty()) {
    throw setting_error{"data.human_answers",
                        "data.human_answers has no answer to a scale, nps or choice from anybody on the "
                        "panel. Give it such answers, with the same ids as data.people."};
  }
  const auto test_questions = split_questions(settings, seed, answers, schema);
  const auto sizes = part_sizes(settings.search, answers.size());

  auto next = users.begin();
  std::array<std::size_t, 3> counts{};
  for (std::size_t part = 0; part < sizes.size(); ++part) {
    std::vector<real_person> people;
    for (std::size_t taken = 0; taken < sizes.at(part); ++next) {
      auto entry = answers.extract(survey::matching_id(*next));
      if (entry.empty()) {
        continue;
      }
      ++taken;
      auto& person = people.emplace_back(real_person{*next, std::move(entry.mapped())});
      std::erase_if(person.answers, [&](const real_answer& answer) {
        return test_questions.contains(answer.question) != (part == test_part);
      });
      if (part == 0) {
        thin_for_teacher(person, seed);
      }
    }
    std::erase_if(people, [](const real_person& person) { return person.answers.empty(); });
    if (people.size() < part_sizes_min.at(part)) {
      throw setting_error{
          fmt::format("evolve.{}", split_names.at(part)),
          fmt::format("evolve.{} gets {} with real answers to its questions, and needs at least {}. Add real "
                      "people, or raise it.",
                      split_names.at(part), counted(people.size(), "respondent"), part_sizes_min.at(part))};
    }
    counts.at(part) = people.size();
    store(split_names.at(part), people);
  }
  schema.pairs = counts[2];
  schema.notes.push_back(
      fmt::format("The teacher may read the attributes and real answers of {}. Selection uses {} others, "
                  "and the test {} more.",
                  counted(counts[0], "respondent"), counts[1], counts[2]));
}

}  // namespace understudy::evolve::twins
