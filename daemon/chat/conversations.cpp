#include "daemon/chat/conversations.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/routes/request.hpp"
#include "daemon/runs/views.hpp"

namespace understudy::daemon {
namespace {

/// Identifies a character, whatever its model settings are.
std::string digest_of(json file) {
  for (const auto* setting : {"model", "reasoning_effort", "max_tokens", "temperature", "top_p", "stop"}) {
    file.erase(setting);
  }
  return sha256{}.add(to_text(file)).finish().substr(0, 32);
}

/// Reads batches for facts until the first `until` messages have been read. Returns how many it found.
std::size_t learn_until(chat_history& history, const stored_conversation& chat, std::size_t until,
                        fact_learner& learner) {
  std::size_t count = 0;
  for (auto from = chat.record.learnt; chat.number > 0 && chat.record.has_memory && from < until;) {
    const auto to = fact_learner::batch_end(chat.messages, from);
    const auto first = from > chat.record.hidden ? from - 1 : from;
    auto facts = learner.facts_in(std::span{chat.messages}.subspan(first, to - first));
    for (auto& each : facts) {
      each.message += first;
    }
    if (!history.add_facts(chat.number, std::exchange(from, to), to, facts)) {
      break;
    }
    count += facts.size();
  }
  return count;
}

/// Reads all that is unread in every conversation but `skipped`.
std::size_t learn_all(chat_history& history, int skipped, fact_learner& learner) {
  std::size_t count = 0;
  for (int number = 1, last = history.count_conversations(); number <= last; ++number) {
    const auto record = history.record(number);
    if (number != skipped && record.has_memory && record.learnt < record.count_messages()) {
      const auto chat = history.read(number);
      count += learn_until(history, chat, chat.messages.size(), learner);
    }
  }
  return count;
}

/// An equal label would bring back the stored answer, so each empty reply and each edit changes it.
std::string turn_label(const stored_conversation& chat, bool replaces_last) {
  const auto edits = chat.record.edits + (replaces_last ? 1 : 0);
  return fmt::format("chat/{}/{}/{}{}", chat.record.label, chat.messages.size() + 1,
                     chat.record.empty_replies, edits == 0 ? "" : fmt::format("/{}", edits));
}

}  // namespace

api::open_conversation conversations::open(uid_t owner, const chat_partner& partner,
                                           const open_options& options, const progress_sink& report) {
  auto character = validated_character::check(partner.file, home_);
  const auto chat = std::make_shared<conversation>();
  chat->id = random_hex(16);
  chat->holder =
      partner.run.empty() ? fmt::format("character/{}/{}", owner, digest_of(partner.file)) : partner.run;
  chat->history = history_of(chat->holder, partner.who);
  chat->billing = {"chat/" + chat->holder, owner};

  const auto count = chat->history->count_conversations();
  if (options.number > count) {
    throw not_found{"There is no conversation {} with {}. There are {}.", *options.number, character.name(),
                    count};
  }
  const auto number = options.number.value_or(count);
  chat->number = options.is_new ? 0 : number;
  auto& opening = chat->opening = {.label = chat->id, .has_memory = options.has_memory};
  opening.user_name = options.user_name.value_or(number == 0 ? "" : chat->history->record(number).user_name);
  set_budget(*chat, partner, options);
  character.require_budget(chat->billing.budget);
  auto model = character.models.experiment.model.text();
  chat->speaker.emplace(engine_, runs_, std::move(character), chat->billing, report);
  if (const auto& greeting = chat->speaker->character().greeting; !greeting.empty()) {
    opening.messages.push_back({role::assistant, simulation::with_user_name(greeting, opening.user_name)});
  }

  auto stored = chat->read();
  api::open_conversation opened{spending(*chat),
                                chat->id,
                                chat->speaker->character().name,
                                std::move(model),
                                chat->number == 0 ? count + 1 : chat->number,
                                std::move(stored.messages),
                                opening.user_name,
                                stored.record.has_memory};
  const std::scoped_lock lock{mutex_};
  open_.push_front(chat);
  std::size_t owned = 0;
  open_.remove_if([&](const auto& each) { return each->billing.owner == owner && ++owned > open_max; });
  return opened;
}

void conversations::set_budget(conversation& chat, const chat_partner& partner,
                               const open_options& options) const {
  const auto journal = engine_.journal().latest();
  auto& budget = chat.billing.budget;
  if (options.budget) {
    const json limits{{"budget", *options.budget}, {"paid_by_run", journal.spent_on_chats(chat.holder)}};
    engine_.journal().commit(std::move(store::transaction{}.put_stated_limits(chat.billing.account, limits)));
  }
  if (const auto stated = journal.stated_limits(chat.billing.account); !stated.is_null()) {
    budget = stated.at("budget").get<money>();
  } else if (const auto state_record = journal.state_record(partner.run);
             state_record && state_record->budget) {
    const auto totals = journal.totals(partner.run);
    budget =
        std::max(*state_record->budget - totals.charged() - totals.reserved - totals.in_batches, money{});
    chat.billing.paid_by_run = partner.run;
  }
}

api::message_reply conversations::send(uid_t owner, const std::string& id, const std::string& text,
                                       const text_sink& on_text) {
  const auto chat = find(owner, id);
  const std::scoped_lock turn{chat->turn_mutex};
  const std::shared_lock reading{chat->history->edit_mutex};
  return take_turn(*chat, chat->read(), text, false, on_text);
}

api::message_reply conversations::retry(uid_t owner, const std::string& id, const text_sink& on_text) {
  const auto chat = find(owner, id);
  const std::scoped_lock lock{chat->turn_mutex, chat->history->edit_mutex};
  auto stored = chat->read();
  if (!stored.has_turn() || stored.messages.size() - 2 < stored.record.hidden) {
    throw input_error{"There is no reply to retry{}.",
                      stored.has_turn() ? " since memory was last erased" : ""};
  }
  const auto text = stored.messages.end()[-2].text;
  stored.messages.resize(stored.messages.size() - 2);
  return take_turn(*chat, std::move(stored), text, true, on_text);
}

api::message_reply conversations::take_turn(conversation& chat, stored_conversation stored,
                                            const std::string& text, bool replaces_last,
                                            const text_sink& on_text) const {
  auto& history = *chat.history;
  speaker::turn turn{.label = turn_label(stored, replaces_last), .user = {stored.record.user_name}};
  std::ranges::copy(std::span{stored.messages}.subspan(stored.record.hidden),
                    std::back_inserter(turn.conversation));
  turn.conversation.push_back({role::user, text});

  std::size_t learnt = 0;
  if (stored.record.has_memory) {
    const auto window = chat.speaker->character().retrieval.memory_tokens;
    const auto dropped =
        stored.messages.size() + 1 - simulation::recent_messages(turn.conversation, window).size();
    fact_learner learner{*chat.speaker};
    learnt += chat.has_read_other_conversations ? 0 : learn_all(history, stored.number, learner);
    chat.has_read_other_conversations = true;
    learnt += learn_until(history, stored, dropped, learner);
    auto facts = history.facts();
    std::erase_if(facts, [&](const fact& each) {
      return each.conversation == stored.number && each.message >= dropped;
    });
    turn.user.facts = recall(std::move(facts), turn.conversation);
  }

  const auto reply = chat.speaker->answer(std::move(turn), on_text).reply;
  if (reply.text.empty()) {
    chat.number = history.add_turn(stored, {});
    throw chat_error{reply.end == ending::cut_off
                         ? "The model used up max_tokens before it said anything. Raise it in the "
                           "character's file, which `understudy export` writes, and chat with that file."
                         : "The model said nothing. Send the message again.",
                     std::nullopt};
  }
  const std::vector<message> messages{{role::user, text}, {role::assistant, reply.text}};
  if (replaces_last) {
    history.replace_last_turn(stored, messages);
  } else {
    chat.number = history.add_turn(stored, messages);
  }
  return {spending(chat), reply.text, text_at(reply, "ending"), chat.number, learnt};
}

std::vector<message> conversations::undo(uid_t owner, const std::string& id) {
  const auto chat = find(owner, id);
  const std::scoped_lock lock{chat->turn_mutex, chat->history->edit_mutex};
  if (!chat->read().has_turn()) {
    throw input_error{"There is no message to take back."};
  }
  chat->history->remove_last_turn(chat->number);
  return chat->read().messages;
}

api::memory conversations::memory(uid_t owner, const std::string& id) {
  const auto chat = find(owner, id);
  const std::shared_lock reading{chat->history->edit_mutex};
  fact_learner learner{*chat->speaker};
  learn_all(*chat->history, 0, learner);
  return describe_memory(*chat);
}

api::memory conversations::forget(uid_t owner, const std::string& id,
                                  const std::optional<std::set<std::string>>& texts) {
  const auto chat = find(owner, id);
  const std::scoped_lock lock{chat->history->edit_mutex};
  chat->history->forget([&](const fact& each) { return !texts || texts->contains(each.text); });
  return describe_memory(*chat);
}

void conversations::close_all() {
  const std::scoped_lock lock{mutex_};
  open_.clear();
}

stored_conversation conversations::conversation::read() const {
  auto stored = number == 0 ? stored_conversation{0, opening, opening.messages} : history->read(number);
  stored.record.user_name = opening.user_name;
  return stored;
}

std::shared_ptr<conversations::conversation> conversations::find(uid_t owner, const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto match = std::ranges::find(open_, id, &conversation::id);
  if (match == open_.end() || (*match)->billing.owner != owner) {
    throw not_found{"The conversation is no longer open. Open it again."};
  }
  const auto& billing = (*match)->billing;
  if (const auto stated = engine_.journal().latest().stated_limits(billing.account);
      !stated.is_null() &&
      (stated.at("budget").get<money>() != billing.budget || !billing.paid_by_run.empty())) {
    throw not_found{"Its budget has been changed. Open the conversation again."};
  }
  return *match;
}

std::shared_ptr<chat_history> conversations::history_of(const std::string& holder, const std::string& who) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(histories_, [](const auto& entry) { return entry.second.expired(); });
  auto history = histories_[{holder, who}].lock();
  if (!history) {
    histories_[{holder, who}] = history = std::make_shared<chat_history>(engine_.journal(), holder, who);
  }
  return history;
}

api::spending conversations::spending(const conversation& chat) const {
  return spending_of(engine_.journal().latest().totals(chat.billing.account), chat.billing.budget);
}

api::memory conversations::describe_memory(const conversation& chat) const {
  auto facts = chat.history->facts();
  keep_distinct(facts);
  api::memory remembered{spending(chat)};
  std::ranges::transform(facts, std::back_inserter(remembered.facts), &fact::text);
  return remembered;
}

}  // namespace understudy::daemon
