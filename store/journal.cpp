#include "store/journal.hpp"

#include <fmt/format.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/write_batch.h>

#include <future>
#include <map>
#include <numeric>

#include "core/text.hpp"
#include "store/database.hpp"

namespace understudy::store {
namespace {

/// A sync, and waking those who waited for it, cost as much as several calls. So when commits come in groups,
/// the next group is given this long to fill.
constexpr std::chrono::milliseconds group_commit_delay{4};
constexpr std::size_t busy_group_min = 8;
constexpr std::size_t tallies_bytes = 1024;

/// Format 2 could hold a provider's fine-tuning job as a batch of one call. Such a job can no longer be
/// polled, so its reserved cost becomes unconfirmed.
void close_tuning_jobs(const reader& records, transaction& repairs) {
  for (const auto& batch : records.batches()) {
    if (!batch.model.ends_with("#tuning")) {
      continue;
    }
    if (const auto job = records.batch_item(batch.id, 0)) {
      const tally change{.unconfirmed = job->reserved, .in_batches = -job->reserved};
      repairs.add(batch.day, change).add(batch.run, change).add(batch.run, {.calls_in_batches = -1});
      repairs.remove_batch_item(batch.id, 0, *job);
    }
    repairs.remove_batch(batch.id);
  }
}

}  // namespace

journal::journal(const std::filesystem::path& folder, rocksdb::Env* environment)
    : folder_{folder}, db_{std::make_unique<database>(folder, environment)} {
  recover();
  writer_ = std::thread{[this] { write_until_closed(); }};
}

journal::~journal() {
  {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
  }
  wake_writer_.notify_one();
  writer_.join();
}

void journal::recover() {
  transaction repairs;
  latest().scan(keys::tally(), [&](std::string_view account, std::string_view value) {
    if (const auto in_doubt = parse_own_json(value).get<tally>().reserved; in_doubt != money{}) {
      repairs.add(std::string{account}, {.unconfirmed = in_doubt, .reserved = -in_doubt});
    }
  });
  latest().scan(keys::import_mark(), [&](std::string_view run, auto) { repairs.remove_run(run); });
  close_tuning_jobs(latest(), repairs);
  if (const auto written = write({{std::move(repairs), nullptr}}); !written) {
    throw store_error{written.error()};
  }
}

void journal::commit(transaction changes, std::function<void(commit_result)> done) {
  {
    const std::scoped_lock lock{mutex_};
    queue_.push_back({std::move(changes), std::move(done)});
  }
  wake_writer_.notify_one();
}

void journal::commit(transaction changes) {
  const auto written = std::make_shared<std::promise<commit_result>>();
  commit(std::move(changes), [written](commit_result result) { written->set_value(std::move(result)); });
  if (const auto result = written->get_future().get(); !result) {
    throw store_error{result.error()};
  }
}

std::optional<std::string> journal::failure() const {
  const std::scoped_lock lock{mutex_};
  return failure_;
}

reader journal::snapshot() const {
  const auto& db = *db_;
  return {db, {db->GetSnapshot(), [&db](const auto* snapshot) { db->ReleaseSnapshot(snapshot); }}};
}

void journal::copy_to(const std::filesystem::path& folder) const {
  require_space_to_flush();
  rocksdb::Checkpoint* created = nullptr;
  auto status = rocksdb::Checkpoint::Create(db_->operator->(), &created);
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint{created};
  status = status.ok() ? checkpoint->CreateCheckpoint(folder) : status;
  if (!status.ok()) {
    throw store_error{"Cannot copy the store: " + status.ToString()};
  }
}

void journal::write_until_closed() {
  while (true) {
    std::vector<queued> group;
    {
      std::unique_lock lock{mutex_};
      wake_writer_.wait(lock, [this] { return closing_ || !queue_.empty(); });
      if (queue_.empty()) {
        return;
      }
      group.swap(queue_);
    }
    const auto earlier = failure();
    const auto result = earlier ? unexpected{*earlier} : write(group);
    if (!result) {
      const std::scoped_lock lock{mutex_};
      failure_ = result.error();
    }
    for (const auto& entry : group) {
      entry.done(result);
    }
    if (group.size() >= busy_group_min) {
      std::this_thread::sleep_for(group_commit_delay);
    }
  }
}

commit_result journal::write(const std::vector<queued>& group) try {
  rocksdb::WriteBatch batch{std::transform_reduce(group.begin(), group.end(), tallies_bytes, std::plus{},
                                                  [](const queued& entry) { return entry.changes.bytes(); })};
  rocksdb::WriteOptions options;
  std::map<std::string_view, tally> changes;
  for (const auto& entry : group) {
    options.sync = options.sync || entry.changes.synced_;
    for (const auto& change : entry.changes.writes_) {
      add_to(batch, change);
    }
    for (const auto& [account, change] : entry.changes.changes_) {
      changes[account] += change;
    }
  }
  // This is the only writer, so reading and then writing a total is safe.
  for (auto& [account, change] : changes) {
    change += latest().totals(account);
    json stored = change;
    stored["commit"] = (*db_)->GetLatestSequenceNumber();
    batch.Put(db_->handle(family::ledger), keys::tally(account).text, to_text(stored));
  }

  if (const auto status = (*db_)->Write(options, &batch); !status.ok()) {
    const auto* remedy = contains(status.ToString(), "Too many open files")
                             ? "Raise the limit on open files (ulimit -n)"
                             : "Make room on the disk";
    return unexpected{fmt::format("Cannot write to the store: {}. {}, then restart the daemon.",
                                  status.ToString(), remedy)};
  }
  state_changes_ +=
      std::ranges::count_if(group, [](const queued& entry) { return entry.changes.changes_state_; });
  return {};
} catch (const store_error& error) {
  return unexpected{std::string{error.what()}};
}

void journal::add_to(rocksdb::WriteBatch& batch, const transaction::write& change) {
  const auto& [what, where, value] = change;
  auto* const handle = db_->handle(where.in);
  switch (what) {
    case transaction::action::put:
      batch.Put(handle, where.text, value);
      break;
    case transaction::action::erase:
      batch.Delete(handle, where.text);
      break;
    case transaction::action::erase_prefix:
      batch.DeleteRange(handle, where.text, keys::after(where));
      if (where.in == family::answers) {
        recent_texts_.clear();
      }
      break;
    case transaction::action::put_text:
      if (recent_texts_.add(where.text)) {
        batch.Put(handle, where.text, value);
      }
      break;
    case transaction::action::erase_text:
      if (!recent_texts_.has(where.text)) {
        batch.Delete(handle, where.text);
      }
      break;
  }
}

}  // namespace understudy::store
