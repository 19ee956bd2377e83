// Prints, one to a line, a request of every shape for each of OpenAI's and Anthropic's priced chat models.

#include <iostream>

#include "core/json.hpp"
#include "gateway/dialects/dialect.hpp"
#include "tests/support/files.hpp"

namespace understudy::gateway {
namespace {

request sample(unsigned shape) {
  const auto has = [&](unsigned bit) { return (shape >> bit & 1U) != 0; };
  request request{.chat = {{{role::system, "Be brief."},
                            {role::user, "Hello."},
                            {role::assistant, "Hi."},
                            {role::user, "Rate it."}}},
                  .max_tokens = has(0) ? 16'000 : 100,
                  .temperature = has(1) ? std::optional{0.5} : std::nullopt};
  request.chat.shared_messages = has(2) ? 2 : 0;
  if (has(2) && has(1)) {
    request.chat.step = {.message = 3, .bytes = 4};
    request.cache = {{0, 1, 3}, "key"};
  }
  if (has(3)) {
    request.chat.schema =
        R"({"type":"object","properties":{"stars":{"type":"integer","minimum":1}},"required":["stars"],"additionalProperties":false})";
  }
  if (has(4)) {
    request.reasoning_effort = has(5) ? "none" : "low";
  }
  if (has(6)) {
    request.top_p = 0.9;
    request.stop = {"\n\n"};
  }
  return request;
}

void print_samples() {
  const testing::scratch_folder folder;
  const config::catalogue catalogue{{folder.path(), folder.path()}};
  for (const auto& [model, price] : catalogue.prices()) {
    const route route{catalogue.find(*config::model_name::parse(model))};
    const bool is_sampled = (route.name.provider == "openai" || route.name.provider == "anthropic") &&
                            price.standard.output > money{};
    for (unsigned shape = 0; is_sampled && shape < 128; ++shape) {
      const auto encoded = dialect_for(route, sample(shape)).encode(route, sample(shape));
      std::cout << to_text({{"method", encoded.method},
                            {"target", "/v1" + encoded.target},
                            {"body", encoded.body}})
                << '\n';
    }
  }
}

}  // namespace
}  // namespace understudy::gateway

int main() try { understudy::gateway::print_samples(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
