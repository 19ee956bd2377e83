#include "simulation/survey/earlier_wave.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "datasets/folder.hpp"
#include "simulation/survey/interview.hpp"
#include "simulation/survey/questionnaire.hpp"

namespace understudy::survey {
namespace {

constexpr std::size_t remembered_concept_bytes_max = 200;

void visit_member(const datasets::data_file& folder, std::string_view name,
                  const std::function<void(const datasets::data_file&)>& visit) {
  bool is_found = false;
  for_each_file(folder, [&](const datasets::data_file& file) {
    if (std::filesystem::path{file.name}.lexically_relative(folder.name) == name) {
      is_found = true;
      visit(file);
    }
  });
  if (!is_found) {
    throw input_error{"{} has no {}. Name the folder that an earlier panel was exported to.", folder.name,
                      name};
  }
}

void check_same_people(const json& experiment, const simulation::study_setup& setup,
                       const std::string& name) {
  const auto refuse = [&](std::string_view problem) {
    throw setting_error{"data.earlier_wave", fmt::format("{} {}", name, problem)};
  };
  if (text_at(experiment, "study") != "panel" || !member(experiment, "sweep").empty()) {
    refuse("is not the export of a panel with no sweep, so its respondents have no one set of answers.");
  }
  if (member(experiment, "seed") != setup.seed) {
    refuse(fmt::format("drew its respondents with another seed. Set seed = {}.",
                       to_text(member(experiment, "seed"))));
  }
  const auto& data = member(experiment, "data");
  const bool were_generated = !data.contains("people") && !data.contains("reviews");
  const bool are_generated = !setup.files.contains("people") && !setup.files.contains("reviews");
  if (were_generated != are_generated ||
      (are_generated && member(member(experiment, "panel"), "quotas") != member(setup.settings, "quotas"))) {
    refuse("had other people. Copy its [data] people, or its quotas, to this experiment.");
  }
}

/// Writes down what one respondent after another answered.
class memory_writer {
public:
  memory_writer(const json& summary, const std::vector<stimulus>& concepts,
                const simulation::prompt_set& prompts, const simulation::input_sink& store)
      : questions_{questions_of(summary.at("experiment"))}, concepts_{concepts}, store_{store} {
    for (const stimulus each : summary.at("data").at("concepts")) {
      concept_texts_[each.id] = render_stimulus(prompts, each).text;
    }
  }

  /// One respondent's rows must come together.
  void add(const json& stored) {
    if (stored.at("user") != user_) {
      finish_respondent();
      user_ = stored.at("user");
    }
    auto row = stored.get<response>();
    const auto* question = find_question(questions_, row.question_id);
    if (question == nullptr) {
      throw std::out_of_range{"unknown question"};
    }
    is_excluded_ |= question->screen_out && (row.screened_out || !row.has_answer());
    if (const auto seen = std::ranges::find(concepts_, text_at(stored, "concept"), &stimulus::id);
        seen != concepts_.end()) {
      concepts_seen_.insert(static_cast<std::uint8_t>(seen - concepts_.begin()));
    }
    if (!row.has_answer()) {
      return;
    }
    if (question->across_concepts && !row.text) {
      row.answer = with_concepts_texts(row.answer);
    }
    const auto about = text_at(stored, "concept");
    const bool is_new_concept = !about.empty() && about != std::exchange(last_concept_, about);
    answers_[question->ask].push_back({{"concept", is_new_concept ? concept_texts_.at(about) : ""},
                                       {"question", text_as_asked(*question, row)},
                                       {"answer", answer_as_text(*question, row)}});
  }

  concepts_by_user finish() {
    finish_respondent();
    return std::move(respondents_);
  }

private:
  /// Respondents never saw the ids.
  json with_concepts_texts(const json& answer) const {
    json described = answer.is_object() ? json::object() : json::array();
    for (const auto& [key, entry] : answer.items()) {
      const auto id = answer.is_object() ? key : to_display_string(entry);
      const auto text =
          concept_texts_.contains(id) ? abbreviate(concept_texts_.at(id), remembered_concept_bytes_max) : id;
      if (answer.is_object()) {
        described[text] = entry;
      } else {
        described.push_back(text);
      }
    }
    return described;
  }

  void finish_respondent() {
    json::array_t in_order;
    for (auto& [ask, answers] : answers_) {
      std::ranges::move(answers, std::back_inserter(in_order));
    }
    if (!in_order.empty() && !is_excluded_) {
      store_(memory_name_of(user_), in_order);
      respondents_[user_] = {concepts_seen_.begin(), concepts_seen_.end()};
    }
    answers_.clear();
    concepts_seen_.clear();
    last_concept_.clear();
    is_excluded_ = false;
  }

  std::vector<question> questions_;
  /// This wave's.
  const std::vector<stimulus>& concepts_;
  const simulation::input_sink& store_;
  std::map<std::string, std::string> concept_texts_;
  concepts_by_user respondents_;

  std::string user_;
  /// Rows are not stored in the order in which they were asked.
  std::map<timing, json::array_t> answers_;
  std::set<std::uint8_t> concepts_seen_;
  std::string last_concept_;
  bool is_excluded_ = false;
};

}  // namespace

concepts_by_user import_earlier_wave(const datasets::data_file& folder, const std::vector<stimulus>& concepts,
                                     const simulation::study_setup& setup,
                                     const simulation::input_sink& store) {
  json summary;
  visit_member(folder, "summary.json", [&](const datasets::data_file& file) {
    summary = parse_json(read_text(file)).value_or(json());
  });
  check_same_people(member(summary, "experiment"), setup, folder.name);

  concepts_by_user respondents;
  visit_member(folder, "results.jsonl", [&](const datasets::data_file& file) {
    std::size_t number = 0;
    try {
      memory_writer memories{summary, concepts, setup.prompts, store};
      std::ifstream lines{file.path};
      for (std::string line; std::getline(lines, line);) {
        ++number;
        memories.add(parse_json(line).value());
      }
      respondents = memories.finish();
    } catch (const std::logic_error&) {
      refuse(file, number, "the row does not fit summary.json. Export the earlier run again.");
    } catch (const json::exception&) {
      refuse(file, number, "the row is not as it was exported. Export the earlier run again.");
    } catch (const std::bad_optional_access&) {
      refuse(file, number, "the row is incomplete. Export the earlier run again.");
    }
  });
  return respondents;
}

}  // namespace understudy::survey
