#include "daemon/chat/conversations.hpp"

#include "core/hash.hpp"
#include "core/text.hpp"
#include "daemon/routes/request.hpp"
#include "daemon/runs/views.hpp"

namespace understudy::daemon {
namespace {

/// It is the same character whichever model plays it.
std::string digest_of(json file) {
  for (const auto* setting : {"model", "reasoning_effort", "max_tokens", "temperature", "top_p", "stop"}) {
    file.erase(setting);
  }
  return sha256{}.add(to_text(file)).finish().substr(0, 32);
}

}  // namespace

api::open_conversation conversations::open(uid_t owner, const talk_partner& with, const wish& wanted,
                                           const progress_sink& report) {
  auto cast = casting::check(with.file, home_);
  const auto talk = std::make_shared<open_one>();
  talk->id = random_hex(16);
  talk->holder = with.run.empty() ? fmt::format("character/{}/{}", owner, digest_of(with.file)) : with.run;
  talk->who = with.who;
  talk->pays = {"chat/" + talk->holder, owner};

  const auto journal = engine_.journal().latest();
  const auto count = journal.count_conversations(talk->holder, talk->who);
  if (wanted.number > count) {
    throw not_found{"There is no conversation {} with {}. There are {}.", *wanted.number, cast.name(), count};
  }
  talk->number = wanted.is_new ? 0 : wanted.number.value_or(count);
  set_budget(*talk, with, wanted);
  cast.require_budget(talk->pays.budget);
  auto model = cast.models.experiment.model.text();
  talk->voice.emplace(engine_, runs_, std::move(cast), talk->pays, report);

  record_of(*talk);
  api::open_conversation opened{spending_of(journal.totals(talk->pays.account), talk->pays.budget),
                                talk->id,
                                talk->voice->who().name,
                                std::move(model),
                                talk->number == 0 ? count + 1 : talk->number,
                                talk->messages};
  const std::scoped_lock lock{mutex_};
  open_.push_front(talk);
  std::size_t own = 0;
  open_.remove_if([&](const auto& each) { return each->pays.owner == owner && ++own > open_max; });
  return opened;
}

void conversations::set_budget(open_one& talk, const talk_partner& with, const wish& wanted) const {
  const auto journal = engine_.journal().latest();
  auto& budget = talk.pays.budget;
  if (wanted.budget) {
    const json limits{{"budget", *wanted.budget}, {"paid_by_run", journal.spent_on_chats(talk.holder)}};
    engine_.journal().commit(std::move(store::transaction{}.put_stated_limits(talk.pays.account, limits)));
  }
  if (const auto stated = journal.stated_limits(talk.pays.account); !stated.is_null()) {
    budget = stated.at("budget").get<money>();
  } else if (const auto state_record = journal.state_record(with.run); state_record && state_record->budget) {
    const auto totals = journal.totals(with.run);
    budget =
        std::max(*state_record->budget - totals.charged() - totals.reserved - totals.in_batches, money{});
    talk.pays.paid_by_run = with.run;
  }
}

api::message_reply conversations::say(uid_t owner, const std::string& id, const std::string& text,
                                      const std::function<void(std::string_view)>& take) {
  const auto talk = find(owner, id);
  const std::scoped_lock lock{talk->one_turn_at_a_time};
  if (const auto stated = engine_.journal().latest().stated_limits(talk->pays.account);
      !stated.is_null() &&
      (stated.at("budget").get<money>() != talk->pays.budget || !talk->pays.paid_by_run.empty())) {
    throw not_found{"Its budget has been changed. Open the conversation again."};
  }
  const auto before = record_of(*talk);
  auto messages = talk->messages;
  messages.push_back({role::user, text});
  const auto label = fmt::format("chat/{}/{}/{}", text_at(before, "label"), messages.size(),
                                 to_text(before.at("empty_replies")));
  const auto reply = talk->voice->answer({std::move(messages), label}, take).reply;
  if (reply.text.empty()) {
    // So that the same words are a new call.
    add_turn(*talk, {});
    throw chat_error{reply.end == ending::cut_off
                         ? "The model used up max_tokens before it said anything. Raise it in the "
                           "character's file, which `understudy export` writes, and chat with that file."
                         : "The model said nothing. Send the message again.",
                     std::nullopt};
  }
  add_turn(*talk, {{role::user, text}, {role::assistant, reply.text}});
  return {spending_of(engine_.journal().latest().totals(talk->pays.account), talk->pays.budget), reply.text,
          text_at(reply, "ending"), talk->number};
}

void conversations::close_all() {
  const std::scoped_lock lock{mutex_};
  open_.clear();
}

std::shared_ptr<conversations::open_one> conversations::find(uid_t owner, const std::string& id) {
  const std::scoped_lock lock{mutex_};
  const auto found = std::ranges::find(open_, id, &open_one::id);
  if (found == open_.end() || (*found)->pays.owner != owner) {
    throw not_found{"The conversation is no longer open. Open it again."};
  }
  return *found;
}

json conversations::record_of(open_one& talk) const {
  const auto journal = engine_.journal().latest();
  auto record = journal.conversation(talk.holder, talk.who, talk.number);
  if (record.is_null()) {
    record = {{"label", talk.id}, {"empty_replies", 0}, {"messages", json::array()}};
    if (const auto& greeting = talk.voice->who().greeting; !greeting.empty()) {
      record["messages"].push_back(message{role::assistant, greeting});
    }
  }
  if (talk.turns_read == 0) {
    talk.messages = record.at("messages");
  }
  for (; talk.turns_read < record.value("turns", 0); ++talk.turns_read) {
    std::ranges::move(journal.turn(talk.holder, talk.who, talk.number, talk.turns_read),
                      std::back_inserter(talk.messages));
  }
  return record;
}

void conversations::add_turn(open_one& talk, const std::vector<message>& messages) {
  const std::scoped_lock lock{mutex_};
  auto record = record_of(talk);
  auto& journal = engine_.journal();
  if (talk.number == 0) {
    talk.number = journal.latest().count_conversations(talk.holder, talk.who) + 1;
  }
  store::transaction changes;
  if (messages.empty()) {
    record["empty_replies"] = record.at("empty_replies").get<int>() + 1;
  } else {
    changes.put_turn(talk.holder, talk.who, talk.number, talk.turns_read, messages);
    record["turns"] = talk.turns_read + 1;
  }
  journal.commit(std::move(changes.put_conversation(talk.holder, talk.who, talk.number, record)));
}

}  // namespace understudy::daemon
