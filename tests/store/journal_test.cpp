#include "store/journal.hpp"

#include <gmock/gmock.h>
#include <rocksdb/db.h>

#include <algorithm>
#include <array>
#include <latch>

#include "core/files.hpp"
#include "core/hash.hpp"
#include "store/input_cursor.hpp"
#include "tests/store/forgetful_disk.hpp"
#include "tests/support/files.hpp"

namespace understudy::store {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

json request_with(const std::string& text) {
  return {{"messages", std::vector<message>{{role::system, "Short."}, {role::user, text}}},
          {"max_tokens", 9}};
}

transaction bought(const std::string& key, const std::string& run) {
  transaction entry;
  entry.put_answer(key, json::object(), {"p/m", chat_reply{"text"}, token_usage{1, 0, 0, 2}, money{5}})
      .put_call(run, "unit", {key, "step"})
      .add(run, {.calls_sent = 1, .spent = money{5}});
  return entry;
}

TEST(journal, a_power_cut_keeps_what_was_committed_and_charges_what_was_reserved) {
  const testing::scratch_folder folder;
  testing::forgetful_disk disk;
  journal before{folder / "before", &disk};
  before.commit(bought("key", "run"));
  before.commit(transaction{}.add("run", {.reserved = money{30}}));
  before.commit(transaction{}.put_row("run", "unit", 0, "row").unsynced());
  copy(folder / "before", folder / "after");

  const journal after{folder / "after"};
  EXPECT_EQ(after.latest().answer("key")->cost, money{5});
  EXPECT_EQ(after.latest().totals("run"),
            (tally{.calls_sent = 1, .spent = money{5}, .unconfirmed = money{30}}));
  EXPECT_TRUE(after.latest().rows("run", "unit").empty()) << "the disk forgot nothing";
}

TEST(journal, commits_that_wait_together_share_one_sync) {
  const testing::scratch_folder folder;
  testing::forgetful_disk disk;
  journal store{folder / "store", &disk};
  std::latch writer_is_held{1};
  std::latch all_are_queued{1};
  store.commit({}, [&](const auto&) {
    writer_is_held.count_down();
    all_are_queued.wait();
  });
  writer_is_held.wait();
  const int syncs_before = disk.syncs;
  std::latch written{100};
  for (int i = 0; i < 100; ++i) {
    store.commit(bought(std::to_string(i), "run"), [&](const auto&) { written.count_down(); });
  }
  all_are_queued.count_down();
  written.wait();
  EXPECT_EQ(disk.syncs, syncs_before + 1);
  EXPECT_EQ(store.latest().totals("run").spent, money{500});
}

TEST(journal, after_a_failed_sync_every_commit_fails) {
  const testing::scratch_folder folder;
  testing::forgetful_disk disk;
  journal store{folder / "store", &disk};
  disk.fails = [] { return true; };
  EXPECT_THROW(store.commit(bought("a", "run")), store_error);
  disk.fails = [] { return false; };
  EXPECT_THROW(store.commit(bought("b", "run")), store_error);
  EXPECT_THAT(store.failure().value(), HasSubstr("the disk is gone"));
}

TEST(journal, removing_a_run_takes_nothing_from_another_and_forgets_no_spending) {
  const testing::scratch_folder folder;
  journal store{folder / "store"};
  store.commit(bought("key", "run"));
  store.commit(bought("key", "run2"));
  store.commit(transaction{}.remove_run("run"));
  EXPECT_FALSE(store.latest().has_call("run", "unit", "key"));
  EXPECT_TRUE(store.latest().has_call("run2", "unit", "key"));
  EXPECT_TRUE(store.latest().has_answer("key"));
  EXPECT_EQ(store.latest().totals("run").spent, money{5});
}

TEST(journal, removing_and_pruning_give_the_space_back_and_keep_what_a_run_uses) {
  const testing::scratch_folder folder;
  journal store{folder / "store"};
  for (const auto* run : {"gone", "kept"}) {
    transaction entry;
    for (int i = 0; i < 200; ++i) {
      const auto key = run + std::to_string(i);
      entry.put_answer(key, request_with(random_hex(4000)), {"model", random_hex(4000)})
          .put_call(run, "unit", {key})
          .put_row(run, "unit", i, random_hex(4000))
          .put_input(run, key, random_hex(16'000));
    }
    store.commit(std::move(entry.put_run({run}).put_call("kept", "unit", {"gone7"})));
  }
  EXPECT_EQ(store.prune(), 0);
  const auto whole = static_cast<double>(store.bytes_on_disk());
  store.commit(transaction{}.remove_run("gone"));
  store.reclaim_run("gone");
  EXPECT_LT(store.bytes_on_disk(), 0.7 * whole);
  EXPECT_EQ(store.prune(), 199);
  EXPECT_LT(store.bytes_on_disk(), 0.6 * whole);
  EXPECT_TRUE(store.latest().answer("gone7") && store.latest().answer("kept0"));
  EXPECT_EQ(store.latest().rows("kept", "unit").size(), 200);
  EXPECT_TRUE(store.latest().input("kept", "kept0").is_string());
}

transaction answer_with_text(const std::string& key, const std::string& text) {
  transaction entry;
  entry.put_answer(key, request_with(text), {"p/m", chat_reply{"text"}}).unsynced();
  return entry;
}

TEST(journal, a_text_that_many_requests_hold_is_stored_once_and_goes_with_the_last) {
  const testing::scratch_folder folder;
  journal store{folder / "store"};
  const auto text = random_hex(500'000);
  for (int i = 0; i < 50; ++i) {
    store.commit(answer_with_text(std::to_string(i), text));
  }
  EXPECT_LT(store.bytes_on_disk(), 2 * text.size());

  store.commit(transaction{}.put_run({"run"}).put_call("run", "unit", {"49"}));
  EXPECT_EQ(store.prune(), 49);
  EXPECT_TRUE(store.latest().request("49") == request_with(text));

  store.commit(transaction{}.remove_run("run").put_run({"other"}));
  EXPECT_EQ(store.prune(), 1);
  EXPECT_LT(store.bytes_on_disk(), text.size() / 2);
  store.commit(answer_with_text("again", text));
  EXPECT_TRUE(store.latest().request("again") == request_with(text));
}

TEST(journal, a_request_of_any_length_reads_back_as_it_was_after_a_power_cut) {
  const testing::scratch_folder folder;
  testing::forgetful_disk disk;
  journal before{folder / "before", &disk};
  const auto text_of = [](int size) { return std::string(size, size % 2 == 0 ? '"' : '\0') + "é\n"; };
  for (int size = 0; size < 1200; ++size) {
    before.commit(answer_with_text(std::to_string(size), text_of(size)));
  }
  before.commit(bought("synced", "run"));
  copy(folder / "before", folder / "after");

  const journal after{folder / "after"};
  for (int size = 0; size < 1200; ++size) {
    ASSERT_EQ(after.latest().request(std::to_string(size)), request_with(text_of(size)));
  }
}

TEST(journal, pruning_keeps_an_answer_that_a_call_in_a_batch_will_take) {
  const testing::scratch_folder folder;
  journal store{folder / "store"};
  store.commit(
      answer_with_text("key", "text").put_run({"run"}).put_batch_item("batch", 0, {"unit", {"key"}}));
  EXPECT_EQ(store.prune(), 0);
  EXPECT_TRUE(store.latest().has_answer("key"));
}

// A chat or a batch may bring an answer at any moment.
TEST(journal, an_answer_that_comes_while_pruning_keeps_a_text_that_was_unused_before) {
  const testing::scratch_folder folder;
  journal store{folder / "store"};
  constexpr int answers = 3000;
  const auto text_of = [](int number) { return std::string(600, 'x') + std::to_string(number); };
  store.commit(transaction{}.put_run({"run"}));
  for (int i = 0; i < answers; ++i) {
    store.commit(answer_with_text(fmt::format("old {}", i), text_of(i)));
  }
  std::jthread pruning{[&] { EXPECT_EQ(store.prune(), answers); }};
  for (int i = 0; i < answers; ++i) {
    const auto key = std::to_string(i);
    store.commit(answer_with_text(key, text_of(i)).put_call("run", "unit", {key}));
  }
  pruning.join();
  for (int i = 0; i < answers; ++i) {
    ASSERT_EQ(store.latest().request(std::to_string(i)), request_with(text_of(i)));
  }
}

TEST(recent_texts, are_bounded_except_while_they_are_watched) {
  recent_texts texts;
  const auto overfill = [&] {
    for (std::size_t i = 0; i <= recent_texts::remembered_max; ++i) {
      texts.add(std::to_string(i));
    }
  };
  overfill();
  EXPECT_FALSE(texts.has("0"));
  texts.add("earlier");
  const recent_texts::watch watching{texts};
  EXPECT_FALSE(texts.has("earlier"));
  overfill();
  EXPECT_TRUE(texts.has("0"));
}

TEST(journal, a_log_that_is_damaged_in_the_middle_is_reported_and_left) {
  const testing::scratch_folder folder;
  {
    journal store{folder / "store"};
    store.commit(bought("first", "run"));
    store.commit(bought("second", "run"));
  }
  const std::vector files(std::filesystem::directory_iterator{folder / "store"}, {});
  const auto path =
      std::ranges::find(files, ".log", [](const auto& file) { return file.path().extension(); })->path();
  auto bytes = read_file(path);
  bytes.at(bytes.find("first")) = 'F';
  write_file(path, bytes);
  EXPECT_THAT([&] { journal{folder / "store"}; },
              ThrowsMessage<store_error>(HasSubstr("Nothing was removed")));
  EXPECT_EQ(read_file(path), bytes);
}

TEST(journal, an_interrupted_import_is_removed) {
  const testing::scratch_folder folder;
  journal{folder / "store"}.commit(transaction{}.begin_import("run").put_input("run", "name", 1));
  EXPECT_TRUE(journal{folder / "store"}.latest().input("run", "name").is_null());
}

TEST(input_cursor, gives_what_a_look_up_does_in_any_order_of_names) {
  const testing::scratch_folder folder;
  journal store{folder / "store"};
  transaction inputs;
  std::vector<std::string> names;
  for (int number = 0; number < 1200; ++number) {
    const auto& name = names.emplace_back(fmt::format("person/u{}", number));
    inputs.put_input("run 2", name, "another run's");
    if (number % 7 != 0) {
      inputs.put_input("run", name, number);
    }
  }
  store.commit(std::move(inputs));
  const auto snapshot = store.snapshot();
  store.commit(transaction{}.put_input("run", "person/u700", "too late"));

  input_cursor cursor{snapshot, "run"};
  const auto check_every = [&](std::size_t step) {
    for (std::size_t index = 0; index < names.size(); index += step) {
      ASSERT_EQ(cursor.read(names[index]), snapshot.input("run", names[index])) << names[index];
    }
  };
  check_every(1);
  std::ranges::sort(names);
  std::ranges::for_each(std::array{1, 2, 9, 1}, check_every);
  std::ranges::reverse(names);
  check_every(1);
}

TEST(journal, refuses_a_newer_format_and_a_store_that_has_lost_a_file) {
  const testing::scratch_folder folder;
  {
    rocksdb::Options options;
    options.create_if_missing = true;
    rocksdb::DB* opened = nullptr;
    ASSERT_TRUE(rocksdb::DB::Open(options, folder / "newer", &opened).ok());
    ASSERT_TRUE(std::unique_ptr<rocksdb::DB> { opened } -> Put({}, keys::format().text, "99").ok());
  }
  EXPECT_THAT([&] { journal{folder / "newer"}; }, ThrowsMessage<store_error>(HasSubstr("format 99")));

  journal{folder / "damaged"}.commit(bought("key", "run"));
  remove(folder / "damaged/CURRENT");
  EXPECT_THAT([&] { journal{folder / "damaged"}; },
              ThrowsMessage<store_error>(HasSubstr("Nothing was removed")));
}

}  // namespace
}  // namespace understudy::store
