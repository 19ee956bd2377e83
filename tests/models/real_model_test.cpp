#include "models/llama.hpp"
#include "tests/model_fixtures/fixtures.hpp"

namespace understudy::models {
namespace {

// Uses the user's own cache, so only the first run downloads and installs.
TEST(real_model, converted_smollm2_tokenises_as_its_own_tokeniser_does_and_answers) {
  ensure_llama_server(ignore_progress);
  const auto model = fetch_model("HuggingFaceTB/SmolLM2-135M-Instruct", ignore_progress);
  const testing::scratch_folder scratch;
  model_servers servers{
      {.runtime_folder = scratch / std::string(120, 'r'), .slots = 2, .context_tokens = 512}};
  const auto lease = await_lease(servers, model);
  ASSERT_TRUE(lease) << lease.error();

  net::http_client client;
  auto server = (*lease)->endpoint;
  server.base_url = "http://localhost";
  const auto post = [&](const std::string& target, const json& body, const std::string& key) {
    return *parse_json(
        client.fetch(server, {"POST", target, {{"Authorization", "Bearer " + key}}, to_text(body)})
            .value()
            .body);
  };
  const auto& key = (*lease)->api_key;

  // The ids come from the `tokenizers` package.
  EXPECT_EQ(
      to_text(post("/tokenize", {{"content", "<|im_start|>It's 2024:  naïve データ!\n"}}, key)["tokens"]),
      "[1,1589,506,216,34,32,34,36,42,216,15486,46494,216,11100,225,35130,10391,140,17,198]");

  auto question = *parse_json(R"({"temperature": 0, "max_tokens": 60,
                                  "messages": [{"role": "user", "content": "What is the capital of France?"}]})");
  auto choice = post("/v1/chat/completions", question, key)["choices"][0];
  EXPECT_THAT(text_at(choice["message"], "content"), ::testing::HasSubstr("Paris"));
  // Whether it goes on about Paris depends on the processor's rounding. Its reply to a greeting does not.
  question["messages"][0]["content"] = "Hi";
  EXPECT_EQ(post("/v1/chat/completions", question, key)["choices"][0]["finish_reason"], "stop");
  EXPECT_EQ(post("/v1/chat/completions", question, "wrong")["error"]["code"], 401);

  // The gateway names a call's slot, and relies on that slot keeping the prompt.
  const auto tokens_reused_in = [&](int slot) {
    question["id_slot"] = slot;
    return post("/v1/chat/completions", question, key)["usage"]["prompt_tokens_details"]["cached_tokens"];
  };
  question["max_tokens"] = 1;
  question["messages"][0]["content"] = std::string(100, '7');
  EXPECT_LT(tokens_reused_in(1), 100);
  EXPECT_GT(tokens_reused_in(1), 100);

  question["messages"][0]["content"] = std::string(600, '7');
  EXPECT_EQ(post("/v1/chat/completions", question, key)["error"]["n_ctx"], 512);
}

}  // namespace
}  // namespace understudy::models
