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

}  // namespace

api::open_conversation conversations::open(uid_t owner, const chat_partner& partner,
                                           const open_options& options, const progress_sink& report) {
  auto character = validated_character::check(partner.file, home_);
  const auto chat = std::make_shared<conversation>();
  chat->id = random_hex(16);
  chat->holder =
      partner.run.empty() ? fmt::format("character/{}/{}", owner, digest_of(partner.file)) : partner.run;
  chat->who = partner.who;
  chat->billing = {"chat/" + chat->holder, owner};

  const auto journal = engine_.journal().latest();
  const auto count = journal.count_conversations(chat->holder, chat->who);
  if (options.number > count) {
    throw not_found{"There is no conversation {} with {}. There are {}.", *options.number, character.name(),
                    count};
  }
  chat->number = options.is_new ? 0 : options.number.value_or(count);
  set_budget(*chat, partner, options);
  character.require_budget(chat->billing.budget);
  auto model = character.models.experiment.model.text();
  chat->speaker.emplace(engine_, runs_, std::move(character), chat->billing, report);

  refresh(*chat);
  api::open_conversation opened{spending_of(journal.totals(chat->billing.account), chat->billing.budget),
                                chat->id,
                                chat->speaker->character().name,
                                std::move(model),
                                chat->number == 0 ? count + 1 : chat->number,
                                chat->messages};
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
                                       const std::function<void(std::string_view)>& on_text) {
  const auto chat = find(owner, id);
  const std::scoped_lock lock{chat->turn_mutex};
  if (const auto stated = engine_.journal().latest().stated_limits(chat->billing.account);
      !stated.is_null() &&
      (stated.at("budget").get<money>() != chat->billing.budget || !chat->billing.paid_by_run.empty())) {
    throw not_found{"Its budget has been changed. Open the conversation again."};
  }
  const auto record = refresh(*chat);
  auto messages = chat->messages;
  messages.push_back({role::user, text});
  const auto label = fmt::format("chat/{}/{}/{}", text_at(record, "label"), messages.size(),
                                 to_text(record.at("empty_replies")));
  const auto reply = chat->speaker->answer({std::move(messages), label}, on_text).reply;
  if (reply.text.empty()) {
    // Counting the empty reply changes the label, so that resending the message makes a new call.
    add_turn(*chat, {});
    throw chat_error{reply.end == ending::cut_off
                         ? "The model used up max_tokens before it said anything. Raise it in the "
                           "character's file, which `understudy export` writes, and chat with that file."
                         : "The model said nothing. Send the message again.",
                     std::nullopt};
  }
  add_turn(*chat, {{role::user, text}, {role::assistant, reply.text}});
  return {spending_of(engine_.journal().latest().totals(chat->billing.account), chat->billing.budget),
          reply.text, text_at(reply, "ending"), chat->number};
}

void conversations::close_all() {
  const std::scoped_lock lock{mutex_};
  open_.clear();
}

std::shared_ptr<conversations::conversation> conversations::find(uid_t owner, const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto match = std::ranges::find(open_, id, &conversation::id);
  if (match == open_.end() || (*match)->billing.owner != owner) {
    throw not_found{"The conversation is no longer open. Open it again."};
  }
  return *match;
}

json conversations::refresh(conversation& chat) const {
  const auto journal = engine_.journal().latest();
  auto record = journal.conversation(chat.holder, chat.who, chat.number);
  if (record.is_null()) {
    record = {{"label", chat.id}, {"empty_replies", 0}, {"messages", json::array()}};
    if (const auto& greeting = chat.speaker->character().greeting; !greeting.empty()) {
      record["messages"].push_back(message{role::assistant, greeting});
    }
  }
  if (chat.turns_read == 0) {
    chat.messages = record.at("messages");
  }
  for (; chat.turns_read < record.value("turns", 0); ++chat.turns_read) {
    std::ranges::move(journal.turn(chat.holder, chat.who, chat.number, chat.turns_read),
                      std::back_inserter(chat.messages));
  }
  return record;
}

void conversations::add_turn(conversation& chat, const std::vector<message>& messages) {
  const std::scoped_lock lock{mutex_};
  auto record = refresh(chat);
  auto& journal = engine_.journal();
  if (chat.number == 0) {
    chat.number = journal.latest().count_conversations(chat.holder, chat.who) + 1;
  }
  store::transaction changes;
  if (messages.empty()) {
    record["empty_replies"] = record.at("empty_replies").get<int>() + 1;
  } else {
    changes.put_turn(chat.holder, chat.who, chat.number, chat.turns_read, messages);
    record["turns"] = chat.turns_read + 1;
  }
  journal.commit(std::move(changes.put_conversation(chat.holder, chat.who, chat.number, record)));
}

}  // namespace understudy::daemon
