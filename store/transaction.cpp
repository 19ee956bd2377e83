#include "store/transaction.hpp"

#include "store/shared_texts.hpp"

namespace understudy::store {

transaction& transaction::put(key where, const json& value) {
  writes_.push_back({action::put, std::move(where), to_text(value)});
  return *this;
}

std::size_t transaction::bytes() const {
  constexpr std::size_t framing = 12;
  std::size_t sum = 0;
  for (const auto& entry : writes_) {
    sum += entry.what == action::put_text ? 0 : framing + entry.where.text.size() + entry.value.size();
  }
  return sum;
}

transaction& transaction::begin_import(std::string_view run) {
  return put(keys::import_mark(run), run);
}

transaction& transaction::put_input(std::string_view run, std::string_view name, const json& value) {
  return put(keys::input(run, name), value);
}

transaction& transaction::put_run(const run_record& run) {
  changes_state_ = true;
  writes_.push_back({action::erase, keys::import_mark(run.id)});
  return put(keys::run(run.id), run);
}

transaction& transaction::put_state_record(std::string_view run, const run_state_record& state_record) {
  changes_state_ = true;
  return put(keys::state_record(run), state_record);
}

transaction& transaction::remove_run(std::string_view run) {
  changes_state_ = true;
  writes_.push_back({action::erase, keys::import_mark(run)});
  writes_.push_back({action::erase, keys::run(run)});
  writes_.push_back({action::erase_prefix, keys::all_of_run(run)});
  writes_.push_back({action::erase_prefix, keys::input(run)});
  return *this;
}

transaction& transaction::put_unit(std::string_view run, std::string_view id, const unit_record& unit) {
  return put(keys::unit(run, id), unit);
}

transaction& transaction::put_progress(std::string_view run, std::string_view group, std::size_t members) {
  return put(keys::progress(run, group), members);
}

transaction& transaction::forget_progress(std::string_view run) {
  writes_.push_back({action::erase_prefix, keys::progress(run)});
  return *this;
}

transaction& transaction::put_unit_result(std::string_view run, std::string_view unit, const json& value) {
  return put(keys::unit_result(run, unit), value);
}

transaction& transaction::put_row(std::string_view run, std::string_view unit, int number, const json& row,
                                  std::string_view file) {
  return put(keys::row(run, file, unit, keys::ordinal(number)), row);
}

transaction& transaction::put_call(std::string_view run, std::string_view unit, const call_record& call) {
  return put(keys::call(run, unit, call.key), call);
}

transaction& transaction::put_answer(std::string_view call_key, std::span<const message> messages, json terms,
                                     const answer_record& answer) {
  json record = answer;
  auto& request = record["request"] = json::object();
  if (!messages.empty()) {
    request["messages"] = stored_messages(messages, [&](const std::string& digest, const std::string& text) {
      writes_.push_back({action::put_text, keys::text(digest), text});
    });
  }
  for (auto& [name, value] : terms.get_ref<json::object_t&>()) {
    request[name] = std::move(value);
  }
  return put(keys::answer(call_key), record);
}

transaction& transaction::put_answer(std::string_view call_key, json request, const answer_record& answer) {
  const auto messages = request.value("messages", std::vector<message>{});
  request.erase("messages");
  return put_answer(call_key, messages, std::move(request), answer);
}

transaction& transaction::put_stated_limits(std::string_view run, const json& limits) {
  return put(keys::stated_limits(run), limits);
}

transaction& transaction::put_evaluation(std::string_view key, const json& value) {
  return put(keys::evaluation(key), value);
}

transaction& transaction::put_failure(std::string_view call_key, const std::string& message) {
  return put(keys::failure(call_key), message);
}

transaction& transaction::put_batch(const batch_record& batch) {
  return put(keys::batch(batch.id), batch);
}

transaction& transaction::remove_batch(std::string_view batch) {
  writes_.push_back({action::erase, keys::batch(batch)});
  return *this;
}

transaction& transaction::put_batch_item(std::string_view batch, int number, const batch_item& item) {
  return put(keys::batch_item(batch, keys::ordinal(number)), item).put(keys::batched(item.use.key), batch);
}

transaction& transaction::remove_batch_item(std::string_view batch, int number, const batch_item& item) {
  writes_.push_back({action::erase, keys::batch_item(batch, keys::ordinal(number))});
  writes_.push_back({action::erase, keys::batched(item.use.key)});
  return *this;
}

transaction& transaction::put_conversation(std::string_view holder, std::string_view who, int number,
                                           const json& value) {
  return put(keys::conversation(holder, who, keys::ordinal(number)), value);
}

transaction& transaction::put_turn(std::string_view holder, std::string_view who, int conversation,
                                   int number, const std::vector<message>& messages) {
  return put(keys::turn(holder, who, keys::ordinal(conversation), keys::ordinal(number)), messages);
}

transaction& transaction::remove_turn(std::string_view holder, std::string_view who, int conversation,
                                      int number) {
  writes_.push_back(
      {action::erase, keys::turn(holder, who, keys::ordinal(conversation), keys::ordinal(number))});
  return *this;
}

transaction& transaction::put_fact(std::string_view holder, std::string_view who, int number,
                                   const json& value) {
  return put(keys::fact(holder, who, keys::ordinal(number)), value);
}

transaction& transaction::remove_fact(std::string_view holder, std::string_view who, int number) {
  writes_.push_back({action::erase, keys::fact(holder, who, keys::ordinal(number))});
  return *this;
}

transaction& transaction::put_source(std::string_view run, const answer_source& source) {
  return put(keys::source(run, to_text(source)), source);
}

transaction& transaction::put_owner(uid_t owner) {
  return put(keys::owner(), owner);
}

transaction& transaction::put_service(int port, const json& value) {
  return put(keys::service(keys::ordinal(port)), value);
}

transaction& transaction::remove_service(int port) {
  writes_.push_back({action::erase, keys::service(keys::ordinal(port))});
  return *this;
}

transaction& transaction::add(std::string account, const tally& change) {
  changes_.emplace_back(std::move(account), change);
  return *this;
}

transaction& transaction::unsynced() {
  synced_ = false;
  return *this;
}

}  // namespace understudy::store
