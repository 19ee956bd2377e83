#pragma once

#include "tests/programs/questionnaire_setup.hpp"

// A population whose real answers are known, for panels whose answers come from files.

namespace understudy::testing {

/// A person's answer to the question with that number, from 1 to 7.
using answer_rule = std::function<int(int person, int question)>;

/// Later questions score higher, and the old score higher on all. Each person also has a taste of their own.
inline int true_answer(int person, int question) {
  const auto draw = [&](const std::string& name) {
    return static_cast<int>(seeded_number(person, {name}) % 2);
  };
  return 1 + question % 3 + (person % 3 == 0 ? 1 : 0) + 2 * draw("taste") + draw(std::to_string(question));
}

/// A wide file with the answers of the people whom `takes_part` accepts.
inline void write_answers(const lab& env, const std::string& name, int people, int questions,
                          const answer_rule& answer, const std::function<bool(int)>& takes_part = nullptr) {
  std::string rows = "id";
  for (int question = 0; question < questions; ++question) {
    rows += fmt::format(",q{}", question);
  }
  for (int person = 0; person < people; ++person) {
    if (takes_part && !takes_part(person)) {
      continue;
    }
    rows += fmt::format("\nu{}", person);
    for (int question = 0; question < questions; ++question) {
      rows += fmt::format(",{}", answer(person, question));
    }
  }
  env.folder.write(name, rows + '\n');
}

/// An experiment with no model, on people.csv, real.csv and simulated.csv.
inline void write_audit(const lab& env, int people, int questions, std::string_view settings = "") {
  write_people(env, people);
  auto text = fmt::format(
      "study = 'panel'\n[data]\npeople = 'people.csv'\nhuman_answers = 'real.csv'\n"
      "simulated_answers = 'simulated.csv'\n[panel]\nsegments = ['age', 'town']\n{}\n",
      settings);
  for (int question = 0; question < questions; ++question) {
    text += fmt::format(
        "[[panel.questions]]\nid = 'q{0}'\ntext = 'Question {0}?'\ntype = 'scale'\npoints = 7\n", question);
  }
  env.folder.write("experiment.toml", text);
}

/// One in four, at random.
inline bool is_drawn(int person) {
  return seeded_number(person, {"drawn"}) % 4 == 0;
}

}  // namespace understudy::testing
