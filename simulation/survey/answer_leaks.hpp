#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "simulation/survey/answer_files.hpp"
#include "simulation/survey/question.hpp"
#include "simulation/survey/respondents.hpp"

namespace understudy::survey {

/// Finds the columns of a people table that hold answers to the panel's own questions, as a survey export
/// does. Showing them to the model would make the validation meaningless.
class answer_leak_detector {
public:
  /// `human_answers` is empty if there are none. The questions must outlive it.
  answer_leak_detector(const std::vector<question>& questions, const std::vector<stimulus>& concepts,
                       const answer_table& human_answers);

  void observe(std::string_view user, const json& attributes);

  struct leak {
    std::string question;
    /// Its values are the real answers. Otherwise its name or its pattern only suggests so.
    bool is_certain = false;
  };
  std::optional<leak> leak_in(const std::string& column, const std::string& label) const;

private:
  using cell_counts = std::map<std::string, std::size_t>;

  /// How well one column matches the real answers to one question about one concept.
  struct agreement {
    std::size_t people = 0;
    std::size_t equal = 0;
    std::map<json, cell_counts> cells_by_answer;
    /// How many people have the cell that is the commonest for their answer.
    std::size_t typical = 0;
    std::set<json> equal_answers;

    void add(const question& question, const std::string& cell, const json& answer);
    bool is_copy() const;
    bool is_recoding() const;
  };
  using answer_counts = std::map<json, std::size_t>;

  /// A question, and a concept's id or "".
  using target = std::pair<const question*, std::string>;

  /// By column key, the question that a column of that name would answer.
  std::map<std::string, std::string> question_by_name_;
  /// By column of the file of real answers, the question that it does answer.
  std::map<std::string, std::string> question_by_column_;
  std::unordered_map<std::string, std::vector<std::pair<target, json>>> answers_by_user_;
  std::map<std::string, std::map<target, agreement>> agreements_;
  /// Of the first people who have real answers: how many gave each, in all and among those who have a column.
  std::size_t people_counted_ = 0;
  std::map<target, answer_counts> everybody_;
  std::map<std::string, std::map<target, answer_counts>> with_column_;
  /// For real answers that cannot be matched to people: how often each answer and each cell occurs.
  std::map<target, cell_counts> answer_counts_;
  std::map<std::string, cell_counts> column_counts_;
};

}  // namespace understudy::survey
