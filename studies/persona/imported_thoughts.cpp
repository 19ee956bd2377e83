#include "studies/persona/imported_thoughts.hpp"

#include <cmath>

#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

enum thought_field : std::uint8_t {
  speaker_field,
  dialogue_field,
  line_field,
  thought_text_field,
  spoken_field
};

const datasets::table_layout& thought_layout() {
  static const datasets::table_layout layout{
      .fields = {{"speaker", {"speaker"}, true},
                 {"dialogue", {"dialogue"}, true},
                 {"line", {"line"}, true},
                 {"thought", {"thought"}, true},
                 {"text", {"text"}}},
      .column_remedy = "Name the columns as in the exported thoughts.jsonl.",
      .is_verbatim = true};
  return layout;
}

/// A cell, tidied as those of the corpus were.
std::string tidied_cell(const datasets::row& record, thought_field field) {
  std::string buffer;
  return std::string{datasets::tidied(record.cells[field], buffer)};
}

[[noreturn]] void refuse_unmatched(const datasets::row& record, const std::string& problem) {
  refuse(record.file, record.line,
         problem + " Remove the row, or use the corpus, speakers and seed of the run that exported it.");
}

/// The number of the line that the row is about.
std::size_t matching_line(const datasets::row& record, const speaker& person, const dialogue& lines) {
  const auto number = datasets::parse_number(tidied_cell(record, line_field)).value_or(0);
  if (number < 1 || number > static_cast<double>(lines.size()) || number != std::floor(number)) {
    refuse_unmatched(record, fmt::format("the line is \"{}\", but that dialogue has lines 1 to {}.",
                                         abbreviate(record.cells[line_field], 40), lines.size()));
  }
  const auto& utterance = lines[static_cast<std::size_t>(number) - 1];
  if (!utterance.is_own) {
    refuse_unmatched(record, fmt::format("line {} of that dialogue is not {}'s.", number, person.id));
  }
  if (const auto text = tidied_cell(record, spoken_field);
      !text.empty() && datasets::folded(text) != datasets::folded(utterance.text)) {
    refuse(record.file, record.line,
           fmt::format("the text is \"{}\", but in the corpus that line is \"{}\". Only thoughts can be "
                       "edited: put the text back, or leave it empty.",
                       abbreviate(text, 60), abbreviate(utterance.text, 60)));
  }
  return static_cast<std::size_t>(number);
}

}  // namespace

std::size_t import_thoughts(const datasets::data_file& file, const std::vector<speaker>& speakers,
                            const std::map<std::string, dialogue>& dialogues,
                            const simulation::input_sink& store) {
  std::map<std::string, std::map<std::string, std::string>> by_dialogue;
  std::size_t count = 0;
  // [data.columns] is about the corpus, which has fields of the same names.
  read_table(file, thought_layout(), {}, [&](const datasets::row& record) {
    const auto speaker_id = tidied_cell(record, speaker_field);
    const auto dialogue_id = tidied_cell(record, dialogue_field);
    const auto person = std::ranges::find(speakers, speaker_id, &speaker::id);
    if (person == speakers.end()) {
      refuse_unmatched(record, fmt::format("the run has no speaker \"{}\".", abbreviate(speaker_id, 40)));
    }
    const auto lines = dialogues.find(person->input_name(dialogue_id));
    if (lines == dialogues.end()) {
      refuse_unmatched(record, fmt::format("the run has no dialogue \"{}\" of {}.",
                                           abbreviate(dialogue_id, 40), speaker_id));
    }
    const auto number = matching_line(record, *person, lines->second);
    const auto thought = clean_thought(tidied_cell(record, thought_text_field));
    const auto [entry, is_new] =
        by_dialogue[person->imported_thoughts_name(dialogue_id)].try_emplace(std::to_string(number), thought);
    if (entry->second != thought) {
      refuse(file, record.line, "an earlier row has another thought for the same line. Keep one of them.");
    }
    count += is_new ? 1 : 0;
  });
  if (count == 0) {
    throw input_error{"{} holds no thoughts. Name an edited copy of the exported thoughts.jsonl.", file.name};
  }
  for (const auto& [name, thoughts] : by_dialogue) {
    store(name, thoughts);
  }
  return count;
}

}  // namespace understudy::persona
