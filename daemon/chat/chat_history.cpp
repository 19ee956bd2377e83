#include "daemon/chat/chat_history.hpp"

#include "core/error.hpp"

namespace understudy::daemon {

int chat_history::count_conversations() const {
  return journal_.latest().count_conversations(holder_, who_);
}

conversation_record chat_history::record_in(const store::reader& journal, int number) const {
  const auto stored = journal.conversation(holder_, who_, number);
  if (stored.is_null()) {
    throw input_error{"The conversation has been removed with its run."};
  }
  // Earlier releases stored fewer members.
  json record = conversation_record{};
  record.update(stored);
  return record;
}

conversation_record chat_history::record(int number) const {
  return record_in(journal_.latest(), number);
}

stored_conversation chat_history::read(int number) const {
  const auto journal = journal_.snapshot();
  stored_conversation chat{number, record_in(journal, number)};
  chat.messages = chat.record.messages;
  for (int i = 0; i < chat.record.turns; ++i) {
    std::ranges::move(journal.turn(holder_, who_, number, i), std::back_inserter(chat.messages));
  }
  return chat;
}

std::vector<fact> chat_history::facts() const {
  const auto records = journal_.latest().facts(holder_, who_);
  return {records.begin(), records.end()};
}

void chat_history::commit(int number, const conversation_record& record, store::transaction changes) {
  journal_.commit(std::move(changes.put_conversation(holder_, who_, number, record)));
}

void chat_history::pop_turn(int number, conversation_record& record, store::transaction& changes) const {
  if (record.turns > 0) {
    changes.remove_turn(holder_, who_, number, --record.turns);
  } else {
    record.messages.resize(record.messages.size() - 2);
  }
  ++record.edits;
}

int chat_history::add_turn(const stored_conversation& chat, const std::vector<message>& turn) {
  const std::scoped_lock lock{write_mutex_};
  const auto number = chat.number == 0 ? count_conversations() + 1 : chat.number;
  auto latest = chat.number == 0 ? chat.record : record(number);
  latest.user_name = chat.record.user_name;
  store::transaction changes;
  if (turn.empty()) {
    ++latest.empty_replies;
  } else {
    changes.put_turn(holder_, who_, number, latest.turns++, turn);
  }
  commit(number, latest, std::move(changes));
  return number;
}

void chat_history::replace_last_turn(const stored_conversation& chat, const std::vector<message>& turn) {
  const std::scoped_lock lock{write_mutex_};
  auto latest = record(chat.number);
  latest.user_name = chat.record.user_name;
  store::transaction changes;
  pop_turn(chat.number, latest, changes);
  changes.put_turn(holder_, who_, chat.number, latest.turns++, turn);
  commit(chat.number, latest, std::move(changes));
}

void chat_history::remove_last_turn(int number) {
  const std::scoped_lock lock{write_mutex_};
  auto latest = record(number);
  store::transaction changes;
  pop_turn(number, latest, changes);
  const auto left = latest.count_messages();
  // The turn may have shaped any fact of its batch, so the rest of that is read again, unless it is hidden.
  for (const auto& each : facts()) {
    const bool is_read_again = each.read_to > left && each.read_from >= latest.hidden;
    if (each.conversation == number && (is_read_again || each.message >= left)) {
      changes.remove_fact(holder_, who_, each.number);
      latest.learnt = is_read_again ? std::min(latest.learnt, each.read_from) : latest.learnt;
    }
  }
  latest.learnt = std::min(latest.learnt, left);
  latest.hidden = std::min(latest.hidden, left);
  commit(number, latest, std::move(changes));
}

bool chat_history::add_facts(int number, std::size_t from, std::size_t to, std::vector<fact> added) {
  const std::scoped_lock lock{write_mutex_};
  auto latest = record(number);
  if (latest.learnt != from) {
    return false;
  }
  latest.learnt = to;
  auto known = facts();
  store::transaction changes;
  for (int last = known.empty() ? 0 : known.back().number; auto& each : added) {
    each.conversation = number;
    each.read_from = from;
    each.read_to = to;
    each.number = ++last;
    changes.put_fact(holder_, who_, each.number, each);
  }
  std::ranges::sort(known, {}, [](const fact& each) { return std::pair{!each.is_quote, each.number}; });
  for (std::size_t i = 0; i + facts_max < known.size() + added.size(); ++i) {
    changes.remove_fact(holder_, who_, known.at(i).number);
  }
  commit(number, latest, std::move(changes));
  return true;
}

void chat_history::forget(const std::function<bool(const fact&)>& matches) {
  const std::scoped_lock lock{write_mutex_};
  store::transaction changes;
  for (const auto& each : facts()) {
    if (matches(each)) {
      changes.remove_fact(holder_, who_, each.number);
    }
  }
  for (int number = count_conversations(); number > 0; --number) {
    auto latest = record(number);
    latest.learnt = latest.hidden = latest.count_messages();
    changes.put_conversation(holder_, who_, number, latest);
  }
  journal_.commit(std::move(changes));
}

}  // namespace understudy::daemon
