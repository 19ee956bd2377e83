#include <minizip/zip.h>

#include <array>

#include "config/document.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/text_template.hpp"
#include "datasets/big_five.hpp"
#include "datasets/candidates.hpp"
#include "datasets/card.hpp"
#include "datasets/cells.hpp"
#include "datasets/corpus.hpp"
#include "datasets/documents.hpp"
#include "datasets/html.hpp"
#include "datasets/items.hpp"
#include "datasets/python_literal.hpp"
#include "datasets/reviews.hpp"
#include "datasets/survey.hpp"
#include "datasets/tasks.hpp"
#include "simulation/character_card.hpp"
#include "studies/character/marks.hpp"
#include "studies/panel/qsf/import.hpp"
#include "tests/fuzz/targets.hpp"

namespace understudy::fuzz {
namespace {

using namespace datasets;

void require_utf8(std::string_view text) {
  ensure(valid_utf8(text) == text, "text is UTF-8");
}

void look_at_review(const review_row& one) {
  require_utf8(fmt::format("{} {} {} {}", one.user(), one.item(), one.text(), one.item_title()));
  one.rating();
  one.time();
}

void look_at_item(const item_row& one) {
  require_utf8(fmt::format("{} {} {} {}", one.id(), one.title(), one.brand(), one.description()));
}

void look_at_task(const task_row& one) {
  require_utf8(one.question.text());
  one.answer.readings();
}

}  // namespace

void table(std::string_view bytes) {
  read_table(file_of(bytes), person_layout(), {}, [](const row& one) {
    require_utf8(one.cells[0]);
    for (const auto list : {one.others, one.metadata, one.labels}) {
      for (const auto& [column, text] : list) {
        require_utf8(column);
        require_utf8(text);
      }
    }
  });
}

// A changed archive fails its checksum, so the input is one XML text that serves as every part.
void workbook(std::string_view bytes) {
  const auto path = file_of("").path;
  auto* zip = zipOpen(path.c_str(), APPEND_STATUS_CREATE);
  for (const auto* part : {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"}) {
    zipOpenNewFileInZip(zip, part, nullptr, nullptr, 0, nullptr, 0, nullptr, 0, 0);
    zipWriteInFileInZip(zip, bytes.data(), static_cast<unsigned>(bytes.size()));
    zipCloseFileInZip(zip);
  }
  zipClose(zip, nullptr);
  table(read_file(path));
}

void study_files(std::string_view bytes) {
  static constexpr auto readers = std::to_array<void (*)(const data_file&)>({
      [](const data_file& file) { read_reviews(file, {}, look_at_review); },
      [](const data_file& file) { read_items(file, {}, look_at_item); },
      [](const data_file& file) { read_tasks(file, {}, look_at_task); },
      [](const data_file& file) { read_options(file, {}); },
      [](const data_file& file) { read_candidates(file, {}); },
      [](const data_file& file) { read_traits(file, {}, {1, 7}); },
      [](const data_file& file) { read_questionnaire(file, {}); },
      [](const data_file& file) { read_dialogues(file, {}, "Ann", [](const auto&) {}); },
      [](const data_file& file) { character::read_marks(file, {}); },
      [](const data_file& file) { read_corpus(file, {}, [](const auto&) {}); },
      [](const data_file& file) { read_documents(file, {}, require_utf8); },
  });
  const auto file = file_of(bytes);
  for (const auto read : readers) {
    try {
      read(file);
    } catch (const input_error&) {
      // Ignored: a file suits few of the readers.
    }
  }
}

void cells(std::string_view bytes) {
  const auto cell = valid_utf8(bytes);
  for (const auto order : date_orders) {
    parse_time(cell, order);
  }
  parse_amount(cell);
  std::string room;
  require_utf8(tidied(cell, room));
  require_utf8(column_key(cell));
  require_utf8(python_to_json(cell));
  list_cell{cell}.readings();
}

void html(std::string_view bytes) {
  require_utf8(plain_text(valid_utf8(bytes)));
}

void card(std::string_view bytes) {
  std::vector<std::string> notes;
  const auto original = read_card(file_of(bytes));
  auto character = simulation::character_from_card(original, "", notes);
  require_utf8(character.description + character.greeting + join(character.documents, "") + join(notes, ""));
  lore_matcher{character.lore}.texts_for({character.greeting, character.description}, 1,
                                         character.lore_tokens);
  simulation::character_file::parse(character);
  character.rules = {"Be brief."};
  const auto again = simulation::character_from_card(simulation::card_of(character, original), "", notes);
  ensure(again.rules == character.rules && again.lore == character.lore, "an exported card reads back");
}

void qualtrics(std::string_view bytes) {
  const auto experiment = panel::qsf::import_survey(file_of(bytes)).text;
  try {
    config::document::read(file_of(experiment).path);
  } catch (const input_error&) {
    ensure(false, "an imported experiment is TOML");
  }
}

void json_text(std::string_view bytes) {
  const auto ours = parse_json(bytes);
  ensure(!ours || *ours == json::parse(bytes), "both parsers read the same");
  ensure(!ours || parse_json(to_text(*ours)) == ours, "what is written reads back");
}

void toml_text(std::string_view bytes) {
  config::document::read(file_of(bytes).path).set(bytes);
}

void template_text(std::string_view bytes) {
  static const auto values = json::parse(R"({"a": "<x>", "b": [{"a": 1, "c": ["y"]}], "c": {"a": null}})");
  const text_template parsed{bytes, text_template::escaping::html};
  parsed.render(values);
  parsed.check_against(values);
}

}  // namespace understudy::fuzz
