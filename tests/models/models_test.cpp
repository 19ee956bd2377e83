#include "models/models.hpp"

#include <atomic>
#include <future>

#include "core/hash.hpp"
#include "core/text.hpp"
#include "models/cache.hpp"
#include "models/gguf.hpp"
#include "models/gguf_choice.hpp"
#include "models/model_folder.hpp"
#include "net/server.hpp"
#include "net/url.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::models {
namespace {

/// A hub with one repository, lab/tiny. Like the real one, it lists in pages and redirects downloads.
class fetching : public ::testing::Test {
protected:
  void answer_as_hub(net::exchange& call) {
    const auto target = *net::parse_target(call.head().target);
    const auto path = join(target.segments, "/");
    const auto resolve = "lab/tiny/resolve/" + commit + '/';
    const auto listing = "api/models/lab/tiny/tree/" + commit;
    ++requests;
    if (is_rate_limited) {
      call.respond({429, {{"RateLimit", R"("api";r=0;t=240)"}}});
    } else if (path == "api/models/lab/tiny/revision/main") {
      call.respond({200, {}, to_text({{"sha", commit}})});
    } else if (path == listing) {
      call.respond(page(target.query.contains("cursor") ? std::stoi(target.query.at("cursor")) : 0));
    } else if (!path.starts_with(resolve)) {
      call.respond({404});
    } else if (gated && header_value(call.head().headers, "Authorization") != "Bearer secret") {
      call.respond({401, {{"X-Error-Code", "GatedRepo"}}});
    } else {
      call.respond({302, {{"Location", url_of(storage) + call.head().target.substr(resolve.size())}}});
    }
  }

  http_response page(int number) const {
    const auto& [name, bytes] = *std::next(files.begin(), number);
    const json entry{{"type", "file"},
                     {"path", name},
                     {"size", listed_size.value_or(bytes.size())},
                     {"lfs", {{"oid", sha256{}.add(bytes).finish()}}}};
    http_response reply{200, {}, to_text(json::array({entry}))};
    if (number + 1 < std::ssize(files)) {
      reply.headers.emplace_back("Link",
                                 fmt::format(R"(<{}/tree?cursor={}>; rel="next")", url_of(hub), number + 1));
    }
    return reply;
  }

  void answer_as_storage(net::exchange& call) {
    const auto path = join(net::parse_target(call.head().target)->segments, "/");
    const std::string range{header_value(call.head().headers, "Range")};
    EXPECT_EQ(header_value(call.head().headers, "Authorization"), "");
    {
      const std::scoped_lock lock{mutex};
      downloads.push_back(path + range);
    }
    const auto start = range.empty() || ignores_ranges ? 0 : std::stoul(range.substr(6));
    auto body = files.at(path).substr(start);
    body.back() = corrupts ? '!' : body.back();
    const auto sent = body.substr(0, cuts_left-- > 0 ? 40 : body.size());
    call.write_raw(fmt::format("HTTP/1.1 {} OK\r\nContent-Length: {}\r\n\r\n{}", start > 0 ? 206 : 200,
                               body.size(), sent));
    stalls.wait(true);
  }

  static std::string url_of(const net::http_server& server) {
    return fmt::format("http://127.0.0.1:{}", server.port());
  }
  static model_file fetch(const std::string& name = "lab/tiny") { return fetch_model(name, ignore_progress); }

  const std::string commit = std::string(40, 'c');
  const std::string gguf = bare_gguf(std::string(200, 't'));
  file_contents files{{"tiny model.gguf", gguf}};
  std::optional<std::uint64_t> listed_size;
  std::atomic<bool> gated, is_rate_limited, corrupts, ignores_ranges, stalls;
  std::atomic<int> cuts_left, requests;
  std::mutex mutex;
  std::vector<std::string> downloads;

  testing::scratch_folder scratch;
  net::http_server storage{net::tcp_port{}, [this](net::exchange& call) { answer_as_storage(call); }};
  net::http_server hub{net::tcp_port{}, [this](net::exchange& call) { answer_as_hub(call); }};
  testing::scoped_variable cache{"UNDERSTUDY_CACHE", scratch / "cache"};
  testing::scoped_variable endpoint{"HF_ENDPOINT", url_of(hub) + '/'};
  testing::scoped_variable no_token{"HF_TOKEN", std::nullopt};
  testing::scoped_variable no_token_file{"HF_TOKEN_PATH", std::nullopt};
  testing::scoped_variable hub_home{"HF_HOME", scratch / "hf"};
};

TEST_F(fetching, downloads_once_for_several_threads_and_then_needs_no_network) {
  EXPECT_FALSE(cached_model("lab/tiny"));
  auto other = std::async([] { return fetch(); });
  const auto model = fetch();
  EXPECT_EQ(other.get().gguf, model.gguf);
  EXPECT_EQ(read_file(model.gguf), gguf);
  EXPECT_EQ(model.digest, sha256{}.add(gguf).finish());
  EXPECT_EQ(fetch("lab/tiny/tiny model.gguf").digest, model.digest);
  EXPECT_EQ(downloads.size(), 1);

  requests = 0;
  EXPECT_EQ(fetch().digest, model.digest);
  EXPECT_EQ(cached_model("lab/tiny")->gguf, model.gguf);
  EXPECT_EQ(requests, 0);
  remove(model.gguf);
  EXPECT_FALSE(cached_model("lab/tiny"));
}

TEST_F(fetching, takes_the_chosen_files_of_a_folder_with_one_digest_from_any_source) {
  files = {{"1_Pooling/config.json", "{}"}, {"unused", "x"}, {"weights", std::string(100, 'w')}};
  const auto choose = [](const file_sizes& listed, const file_fetcher& fetch_files) {
    EXPECT_EQ(listed.size(), 3);
    fetch_files({"weights", "1_Pooling/config.json"});
  };
  const auto name = parse_model_name("lab/tiny");
  EXPECT_FALSE(cached_folder(name));
  cuts_left = 1;
  const auto model = fetch_folder(name, choose, ignore_progress);
  EXPECT_THAT(downloads, ::testing::ElementsAre("weights", "weightsbytes=40-", "1_Pooling/config.json"));
  const auto user_folder = parse_model_name(write_files(scratch, "own", files));
  EXPECT_EQ(fetch_folder(user_folder, choose, ignore_progress).digest, model.digest);

  requests = 0;
  EXPECT_EQ(fetch_folder(name, choose, ignore_progress).path, model.path);
  EXPECT_EQ(requests, 0);
  resize_file(model.path / "weights", 10);
  EXPECT_FALSE(cached_folder(name));
  EXPECT_EQ(read_file(fetch_folder(name, choose, ignore_progress).path / "weights"), files["weights"]);
}

TEST_F(fetching, resumes_a_broken_download) {
  cuts_left = 2;
  EXPECT_EQ(read_file(fetch().gguf), gguf);
  EXPECT_THAT(downloads, ::testing::ElementsAre("tiny model.gguf", "tiny model.ggufbytes=40-",
                                                "tiny model.ggufbytes=80-"));
}

TEST_F(fetching, starts_again_if_the_server_ignores_ranges_and_gives_up_without_progress) {
  ignores_ranges = true;
  cuts_left = 6;
  EXPECT_THAT([] { fetch(); }, fails_with<std::runtime_error>("Check the network"));
  EXPECT_EQ(downloads.size(), 6);
  EXPECT_EQ(read_file(fetch().gguf), gguf);
}

TEST_F(fetching, can_be_abandoned_while_the_server_is_silent_and_keeps_what_came) {
  cuts_left = 1;
  stalls = true;
  const auto cancel_midway = [](const progress& now) {
    if (now.bytes_done == 40) {
      throw abandoned{};
    }
  };
  EXPECT_THROW(fetch_model("lab/tiny", cancel_midway), abandoned);
  stalls = false;
  stalls.notify_all();
  EXPECT_EQ(read_file(fetch().gguf), gguf);
  EXPECT_THAT(downloads.back(), ::testing::EndsWith("bytes=40-"));
}

TEST_F(fetching, can_be_abandoned_while_another_holds_the_lock) {
  const auto lock = lock_folder(cache_folder() / "models/lab/tiny", ignore_progress);
  EXPECT_THROW(fetch_model("lab/tiny", [](const progress&) { throw abandoned{}; }), abandoned);
  EXPECT_EQ(requests, 0);
}

TEST_F(fetching, discards_a_file_that_is_not_as_listed) {
  corrupts = true;
  EXPECT_THAT([] { fetch(); }, fails_with<std::runtime_error>("does not match"));
  corrupts = false;
  listed_size = 10;
  EXPECT_THAT([] { fetch(); }, fails_with<std::runtime_error>("longer than the listed size"));
  listed_size.reset();
  EXPECT_EQ(read_file(fetch().gguf), gguf);
}

TEST_F(fetching, checks_for_room_first) {
  listed_size = std::uint64_t{1} << 52;
  EXPECT_THAT([] { fetch(); }, fails_with<std::runtime_error>("Make room"));
  EXPECT_TRUE(downloads.empty());
}

TEST_F(fetching, explains_a_wrong_name) {
  EXPECT_THAT([] { fetch("lab/tinny"); }, fails_with("no model lab/tinny"));
  EXPECT_THAT([] { fetch("lab/tiny:Q2_K"); }, fails_with("tiny model.gguf"));
  for (const auto* name : {"", "tiny", "../tiny", "lab/..", "lab/tiny:", "lab/ti ny"}) {
    EXPECT_THAT([&] { fetch(name); }, fails_with("names no model"));
  }
}

TEST_F(fetching, opens_a_gated_model_with_a_token_that_only_the_hub_sees) {
  gated = true;
  EXPECT_THAT([] { fetch(); },
              fails_with("gated. Accept its terms on its Hugging Face page, and use `hf auth login`"));
  const testing::scoped_variable token{"HF_TOKEN", "secret"};
  EXPECT_EQ(read_file(fetch().gguf), gguf);
}

TEST_F(fetching, uses_the_token_that_a_login_has_saved) {
  gated = true;
  scratch.write("hf/token", "secret\n");
  EXPECT_EQ(read_file(fetch().gguf), gguf);
}

TEST_F(fetching, waits_for_as_long_as_the_hubs_rate_limit_says) {
  is_rate_limited = true;
  const auto give_up_waiting = [](const progress& update) {
    if (update.step.starts_with("Waiting")) {
      throw std::runtime_error{update.step};
    }
  };
  EXPECT_THAT([&] { fetch_model("lab/tiny", give_up_waiting); },
              fails_with<std::runtime_error>("Waiting 4 min for the hub's rate limit"));
}

TEST_F(fetching, refuses_names_that_lead_out_of_the_cache) {
  for (const auto& name : {std::string{"../../../../../out.gguf"}, (scratch / "out.gguf").string()}) {
    files = {{name, gguf}};
    EXPECT_THAT([] { fetch(); }, fails_with<std::runtime_error>("bad name"));
  }
}

TEST_F(fetching, takes_every_part_of_a_split_model) {
  files = {{"Q4_K_M/m-00001-of-00002.gguf", gguf},
           {"Q4_K_M/m-00002-of-00002.gguf", "rest"},
           {"mmproj-Q4_K_M.gguf", "eyes"}};
  const auto model = fetch();
  EXPECT_EQ(model.gguf.filename(), "m-00001-of-00002.gguf");
  EXPECT_EQ(read_file(model.gguf.parent_path() / "m-00002-of-00002.gguf"), "rest");
  EXPECT_NE(model.digest, sha256{}.add(gguf).finish());
  EXPECT_EQ(fetch(model.gguf).digest, model.digest);
  EXPECT_EQ(downloads.size(), 2);
}

TEST_F(fetching, converts_where_there_is_no_gguf_and_keeps_only_the_result) {
  files = tiny_model{}.files("BF16", 2);
  const auto model = fetch();
  EXPECT_EQ(read_gguf_facts(model.gguf).context_tokens, 512);
  for (const auto& entry : std::filesystem::recursive_directory_iterator{scratch / "cache"}) {
    EXPECT_NE(entry.path().extension(), ".safetensors");
  }
  EXPECT_EQ(fetch(write_files(scratch, "own", files)).digest, model.digest);
}

TEST_F(fetching, refuses_an_unknown_architecture_from_its_config_alone) {
  files = tiny_model{"mamba"}.files();
  EXPECT_THAT([] { fetch(); }, fails_with("Name a GGUF repository"));
  EXPECT_THAT(downloads, ::testing::ElementsAre("config.json"));
}

TEST_F(fetching, hashes_a_users_file_again_only_when_it_changes) {
  const auto file = scratch.write("own/model.gguf", gguf);
  EXPECT_EQ(fetch(scratch / "own").gguf, file);
  EXPECT_EQ(fetch(file).digest, sha256{}.add(gguf).finish());
  EXPECT_NO_THROW(fetch_model(file, [](const progress&) { throw abandoned{}; }));

  const auto edited = bare_gguf(std::string(200, 'u'));
  const auto before = last_write_time(file);
  last_write_time(scratch.write("own/model.gguf", edited), before + std::chrono::seconds{1});
  EXPECT_FALSE(cached_model(scratch / "own"));
  EXPECT_EQ(fetch(file).digest, sha256{}.add(edited).finish());
}

TEST_F(fetching, explains_why_a_users_file_cannot_be_used) {
  EXPECT_THAT([&] { fetch(scratch / "absent.gguf"); }, fails_with("Check the path"));
  EXPECT_THAT([&] { fetch(scratch.write("page.gguf", "<html>")); }, fails_with("not a GGUF"));
  EXPECT_THAT([&] { fetch(scratch.write("base.gguf", bare_gguf(""))); }, fails_with("no chat template"));
}

TEST(gguf_choice, never_takes_a_draft_head_for_the_model) {
  const std::map<std::string, std::uint64_t> files{
      {"MTP/m-Q8_0-MTP.gguf", 1}, {"mtp-m-Q8_0.gguf", 1}, {"m-MTP-Q4_K_M.gguf", 1}};
  EXPECT_EQ(choose_gguf(files, "", "here"), std::vector<std::string>{"m-MTP-Q4_K_M.gguf"});
}

TEST(gguf_choice, goes_by_size_and_by_whole_names_of_quantisations) {
  std::map<std::string, std::uint64_t> files{
      {"m-BF16.gguf", 1}, {"m-F16.gguf", 1}, {"m-Q4_K.gguf", 1}, {"m.q4_k_m.gguf", 1}, {"m-Q8_0.gguf", 1}};
  const auto choose = [&](const char* selector) { return join(choose_gguf(files, selector, "here"), " "); };
  EXPECT_EQ(choose(""), "m-Q8_0.gguf");
  EXPECT_EQ(choose("f16"), "m-F16.gguf");
  EXPECT_EQ(choose("Q4_K"), "m-Q4_K.gguf");
  files["m-Q8_0.gguf"] = std::uint64_t{8} << 30;
  EXPECT_EQ(choose(""), "m.q4_k_m.gguf");
  files["other-Q4_K_M.gguf"] = files["m-Q6_K-00002-of-00002.gguf"] = 1;
  EXPECT_THAT([&] { choose(""); }, fails_with("m.q4_k_m.gguf, other-Q4_K_M.gguf"));
  EXPECT_THAT([&] { choose("Q6_K"); }, fails_with("lacks m-Q6_K-00001-of-00002.gguf"));
}

}  // namespace
}  // namespace understudy::models
