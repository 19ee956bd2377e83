#include "datasets/corpus.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "datasets/cells.hpp"
#include "datasets/folder.hpp"

namespace understudy::datasets {

const table_layout& utterance_layout() {
  static const table_layout layout{
      .fields = {{"dialogue",
                  {"dialogue_id", "dialogue", "conversation_id", "conversation", "chat_id", "session"}},
                 {"speaker", {"interlocutor_id", "speaker", "speaker_id", "from", "name", "role"}, true},
                 {"text", {"text", "utterance", "content", "message"}, true}},
      .row_lists = {"utterances", "messages", "turns", "dialogues", "data", "rows", "records"}};
  return layout;
}

bool holds_traits(const data_file& file) {
  const auto name = ascii_lower(split(file.name, '/').back());
  return is_named_as_table(file) &&
         std::ranges::any_of(std::array{"interlocutors.", "speakers.", "traits.", "big_five."},
                             [&](const char* start) { return name.starts_with(start); });
}

std::size_t read_corpus(const data_file& corpus, const column_map& columns,
                        const std::function<void(const utterance&)>& visit) {
  std::size_t unused = 0;
  for_each_file(corpus, [&](const data_file& file) {
    const bool is_member = file.path != corpus.path;
    if (is_member && (!is_named_as_table(file) || holds_traits(file))) {
      return;
    }
    const auto member_name =
        is_member ? file.name.substr(corpus.name.size() + (corpus.name.ends_with('/') ? 0 : 1)) : "";
    read_table(file, utterance_layout(), columns, [&](const row& input) {
      const auto id = id_at(input, 0);
      if (id.empty() && !is_member && input.list == 0) {
        refuse(file, input.line,
               "the row does not say which dialogue it is of. Fill in a column called dialogue.");
      }
      if (id_at(input, 1).empty() || input.cells[2].empty()) {
        ++unused;
      } else {
        visit({id.empty() ? fmt::format("{}#{}", member_name, input.list) : std::string{id}, id_at(input, 1),
               input.cells[2]});
      }
    });
  });
  return unused;
}

}  // namespace understudy::datasets
