#include <gtest/gtest.h>
#include <rocksdb/db.h>

#include "store/journal.hpp"
#include "tests/support/files.hpp"

// Each format as it is on disk, spelt out so that no change to the code can change it too. Never edit these
// bytes.
namespace understudy::store {
namespace {

struct stored_entry {
  std::size_t column_family;
  /// With `|` for the byte that ends each part.
  std::string key;
  std::string value;
};

std::vector<stored_entry> format_1() {
  return {
      {0, "format|", "1"},
      {0, "run|r|",
       R"({"id":"r","owner":7,"created":"2026-12-25T12:00:00.000Z","fingerprint":"f","experiment":{"study":"reviews"},
          "digests":{},"model_digests":{},"units_total":2,"design":{},"planned_bound":90,"planned_cost_min":9})"},
      {0, "tally|r|",
       R"({"units_done":1,"units_failed":0,"calls_sent":3,"calls_reused":0,"calls_retried":0,"spent":5,"unconfirmed":1,
          "reserved":20,"in_batches":15,"calls_in_batches":1,"bound_of_answers":30})"},
      {0, "batch|b|",
       R"({"id":"b","run":"r","owner":7,"model":"p/m","day":"day/2026-12-25","created":1798200000,"size":1,
          "input_tokens":4,"remote_id":"batch_1","is_guess":false})"},
      {0, "batch item|b|000000000|",
       R"({"unit":"v","use":{"key":"k2","step":"review","retry":0,"sequence":0,"reused":false},"request":{},"reserved":15})"},
      {0, "batched|k2|", R"("b")"},
      {1, "k1|", R"({"model":"p/m","request":{},"reply":{"text":"hi","ending":"cut_off"},"cost":5,
          "usage":{"input_tokens":1,"cached_input_tokens":2,"cache_write_tokens":3,"output_tokens":4}})"},
      {1, "evaluation|e|", R"({"embedding":"AACAPwAAAMA="})"},
      {2, "r|standing|",
       R"({"state":"paused","reason":"credit","message":"why","budget":100,"calls_max":null,"revision":1})"},
      {2, "r|stated limits|", R"({"budget":100,"calls_max":null})"},
      {2, "r|input|consumers|", R"(["u"])"},
      {2, "r|unit|u|",
       R"({"state":"done","condition":{},"error":"","retries":1,"checkpoint":null,"calls":0,"rows":0,"cost":5,"tokens":10})"},
      {2, "r|row|u|000000000|", R"({"text":"hi"})"},
      {2, "r|call|u|k1|", R"({"key":"k1","step":"review","retry":1,"sequence":0,"reused":true})"},
  };
}

std::vector<stored_entry> new_in_format_2() {
  return {
      {0, "format|", "2"},
      {1, "k1|", R"({"model":"p/m","reply":{"text":"hi","ending":"complete"},"usage":null,"cost":5,"request":
          {"messages":[{"role":"system","content":"short"},{"role":"user","content":{"digest":"d"}}]}})"},
      {1, "text|d|", "a \"long\" one"},
      {3, "r|consumers|", R"(["u"])"},
  };
}

void write_raw_store(const std::filesystem::path& folder, const std::vector<std::string>& family_names,
                     std::vector<stored_entry> entries) {
  std::vector<rocksdb::ColumnFamilyDescriptor> described(family_names.size());
  for (std::size_t i = 0; i < described.size(); ++i) {
    described[i].name = family_names[i];
  }
  rocksdb::DBOptions options;
  options.create_if_missing = options.create_missing_column_families = true;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  rocksdb::DB* opened = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open(options, folder, described, &families, &opened).ok());
  const std::unique_ptr<rocksdb::DB> db{opened};
  for (auto& [column_family, key, value] : entries) {
    std::ranges::replace(key, '|', '\xFF');
    EXPECT_TRUE(db->Put({}, families.at(column_family), key, value).ok());
  }
  for (auto* handle : families) {
    EXPECT_TRUE(db->DestroyColumnFamilyHandle(handle).ok());
  }
}

TEST(store_format, every_record_of_format_1_opens) {
  const testing::scratch_folder folder;
  write_raw_store(folder / "store", {"default", "answers", "runs"}, format_1());
  const journal opened{folder / "store"};
  const auto stored = opened.latest();

  EXPECT_EQ(stored.runs().at(0).planned_bound, money{90});
  EXPECT_EQ(stored.totals("r"),
            (tally{1, 0, 3, 0, 0, money{5}, money{21}, money{}, money{15}, 1, money{30}}));
  EXPECT_EQ(stored.batches().at(0).remote_id, "batch_1");
  EXPECT_EQ(stored.batch_item("b", 0)->use.key, "k2");
  EXPECT_EQ(stored.batch_holding("k2"), "b");
  EXPECT_EQ(stored.answer("k1")->reply.get<chat_reply>().end, ending::cut_off);
  EXPECT_EQ(stored.answer("k1")->usage, (token_usage{1, 2, 3, 4}));
  EXPECT_EQ(stored.request("k1"), json::object());
  EXPECT_EQ(stored.evaluation("e").get<embedding>().values, (std::vector{1.0F, -2.0F}));
  EXPECT_EQ(stored.state_record("r")->cause.reason, pause_reason::credit);
  EXPECT_EQ(stored.stated_limits("r").at("budget"), 100);
  EXPECT_EQ(stored.input("r", "consumers").at(0), "u");
  EXPECT_EQ(stored.unit("r", "u")->tokens, 10);
  EXPECT_EQ(stored.rows("r", "u").at(0).at("text"), "hi");
  EXPECT_TRUE(stored.calls("r", "u").at(0).reused);
}

TEST(store_format, removing_a_run_of_format_1_takes_its_inputs) {
  const testing::scratch_folder folder;
  write_raw_store(folder / "store", {"default", "answers", "runs"}, format_1());
  journal opened{folder / "store"};
  opened.commit(transaction{}.remove_run("r"));
  EXPECT_TRUE(opened.latest().input("r", "consumers").is_null());
}

TEST(store_format, a_providers_tuning_job_that_was_under_way_becomes_unconfirmed) {
  const testing::scratch_folder folder;
  auto entries = format_1();
  for (auto& entry : entries) {
    if (entry.key == "batch|b|") {
      entry.value.insert(entry.value.find("p/m") + 3, "#tuning");
    }
  }
  write_raw_store(folder / "store", {"default", "answers", "runs"}, entries);
  const journal opened{folder / "store"};
  EXPECT_TRUE(opened.latest().batches().empty());
  EXPECT_EQ(opened.latest().totals("r"),
            (tally{1, 0, 3, 0, 0, money{5}, money{36}, money{}, money{}, 0, money{30}}));
}

TEST(store_format, every_record_that_is_new_in_format_3_opens) {
  const testing::scratch_folder folder;
  write_raw_store(
      folder / "store", {"default", "answers", "runs", "inputs"},
      {{0, "format|", "3"},
       {0, "batch|b|",
        R"({"id":"b","run":"r","owner":7,"model":"p/m","day":"day/2026-12-31","created":1,"size":1,"input_tokens":4,
          "remote_id":"","is_guess":false,"price":{"input":1,"output":2},"base_urls":["http://a"]})"},
       {1, "k1|",
        R"({"model":"p/m","reply":{},"usage":null,"cost":5,"served_by":"m-2","base_urls":["http://a"],"request":{}})"},
       {2, "r|standing|",
        R"({"state":"paused","reason":"replies","message":"","budget":null,"calls_max":null,"revision":1,
          "accepts_unusable_replies":true})"},
       {2, "r|source|any|",
        R"({"model":"p/m","served_by":"m-2","is_another_model":true,"base_urls":["http://a"]})"},
       {2, "r|turn|u|000000001|000000000|", R"([{"role":"user","content":"hi"}])"},
       {2, "chat/r|stated limits|", R"({"budget":100,"paid_by_run":7})"}});
  const journal opened{folder / "store"};
  const auto stored = opened.latest();
  EXPECT_EQ(stored.batch("b").value().price.at("output"), 2);
  EXPECT_EQ(stored.answer("k1").value().base_urls, std::vector<std::string>{"http://a"});
  EXPECT_TRUE(stored.state_record("r").value().accepts_unusable_replies);
  EXPECT_TRUE(stored.sources("r").at(0).is_another_model);
  EXPECT_EQ(stored.turn("r", "u", 1, 0).at(0).text, "hi");
  EXPECT_EQ(stored.spent_on_chats("r"), money{7});
}

TEST(store_format, every_record_that_is_new_in_format_2_opens) {
  const testing::scratch_folder folder;
  write_raw_store(folder / "store", {"default", "answers", "runs", "inputs"}, new_in_format_2());
  const journal opened{folder / "store"};
  EXPECT_EQ(opened.latest().request("k1").at("messages").get<std::vector<message>>(),
            (std::vector<message>{{role::system, "short"}, {role::user, "a \"long\" one"}}));
  EXPECT_EQ(opened.latest().input("r", "consumers").at(0), "u");
}

}  // namespace
}  // namespace understudy::store
