#include "simulation/prompt_builder.hpp"

#include "core/text.hpp"

namespace understudy::simulation {
namespace {

/// Within what hosted embedding models take. Local ones read less still.
constexpr std::size_t embedded_bytes_max = 4000;

std::string text_to_embed(std::string_view text) {
  return abbreviate(with_user_name(trim(text), ""), embedded_bytes_max);
}

prompt_set prompts_for(const character_file& character) {
  std::map<std::string, std::string> replacements;
  if (!character.prompt.empty()) {
    replacements["reply"] = character.prompt;
  }
  auto variables = reply_template();
  variables["reply_user"] = shape_of({"user", "has_facts"});
  variables["reply_user"]["facts"].push_back(shape_of({"text"}));
  return {{}, variables, replacements, text_at(character.model_settings, "language")};
}

json listed_texts(const std::vector<std::string>& texts) {
  auto list = json::array();
  for (const auto& text : texts) {
    list.push_back({{"text", text}});
  }
  return list;
}

}  // namespace

prompt_variables reply_template() {
  auto reply = shape_of({"name", "description", "has_dialogues", "has_documents", "has_rules"});
  reply["dialogues"].push_back(shape_of({"prompt", "response"}));
  reply["documents"].push_back(shape_of({"text"}));
  reply["rules"].push_back(shape_of({"text"}));
  return {{"reply", reply}};
}

prompt_builder::prompt_builder(character_file character)
    : character_{std::move(character)}, prompts_{prompts_for(character_)}, lore_{character_.lore} {}

task<std::shared_ptr<const prompt_builder>> prompt_builder::prepare(model_context& ctx,
                                                                    std::shared_ptr<prompt_builder> builder) {
  const auto& character = builder->character_;
  if (!character.retrieves()) {
    co_return builder;
  }
  std::vector<std::string> keys;
  keys.reserve(character.dialogues.size() + character.documents.size());
  for (const auto& [prompt, response] : character.dialogues) {
    keys.push_back(text_to_embed(trim(prompt).empty() ? response : prompt));
  }
  std::ranges::transform(character.documents, std::back_inserter(keys), text_to_embed);
  const auto vectors = std::make_shared<std::vector<embedding>>(
      co_await ctx.embed(character.embedding_model, std::move(keys)));
  co_await ctx.compute([builder, vectors] {
    auto& index = builder->index_.emplace(vectors->front().values.size(), vectors->size());
    for (const auto& each : *vectors) {
      index.add(each.values, index.size());
    }
    return json{};
  });
  co_return builder;
}

/// The template variables `dialogues` and `documents`. The best match comes last, next to the conversation.
task<json> prompt_builder::retrieve(model_context& ctx, std::string query) const {
  json values{{"dialogues", json::array()}, {"documents", json::array()}};
  if (!index_ || query.empty()) {
    co_return values;
  }
  const auto vector = (co_await ctx.embed(character_.embedding_model, {std::move(query)})).front().values;
  const auto pairs = character_.dialogues.size();
  const auto nearest = [&](std::size_t count, bool among_pairs) {
    auto matches =
        index_->nearest(vector, count, [&](std::size_t entry) { return (entry < pairs) == among_pairs; });
    std::ranges::reverse(matches);
    return matches;
  };
  for (const auto& match : nearest(character_.retrieval.dialogues, true)) {
    values["dialogues"].push_back(character_.dialogues[match.entry]);
  }
  for (const auto& match : nearest(character_.retrieval.documents, false)) {
    values["documents"].push_back({{"text", character_.documents[match.entry - pairs]}});
  }
  co_return values;
}

std::vector<std::string> prompt_builder::lore_for(const std::vector<message>& conversation,
                                                  const std::string& user_name) const {
  std::vector<std::string> texts;
  for (const auto& each : conversation) {
    if (each.speaker != role::system) {
      // A key may be the macro for the user's name.
      const bool names_user = !user_name.empty() && contains(each.text, user_name);
      texts.push_back(names_user ? fmt::format("{} {}", each.text, datasets::user_macro) : each.text);
    }
  }
  return lore_.texts_for({texts.begin(), texts.end()},
                         std::ranges::count(conversation, role::assistant, &message::speaker),
                         character_.lore_tokens);
}

task<chat_request> prompt_builder::request(model_context& ctx, std::vector<message> conversation,
                                           std::vector<std::string> rules, user_profile user) const {
  const auto last_question =
      std::ranges::find(conversation.rbegin(), conversation.rend(), role::user, &message::speaker);
  auto values =
      co_await retrieve(ctx, last_question == conversation.rend() ? "" : text_to_embed(last_question->text));
  std::ranges::copy(listed_texts(lore_for(conversation, user.name)), std::back_inserter(values["documents"]));
  values.update({{"name", character_.name},
                 {"description", character_.description},
                 {"has_dialogues", !values.at("dialogues").empty()},
                 {"has_documents", !values.at("documents").empty()},
                 {"has_rules", !rules.empty()},
                 {"rules", listed_texts(rules)}});
  auto system = with_user_name(prompts_.render("reply", std::move(values)), user.name);
  if (!user.name.empty() || !user.facts.empty()) {
    system += "\n\n" + prompts_.render("reply_user", {{"user", user.name},
                                                      {"has_facts", !user.facts.empty()},
                                                      {"facts", listed_texts(user.facts)}});
  }

  chat_request prompt{.messages = {{role::system, std::move(system)}}, .temperature = reply_temperature};
  for (const auto& each : character_.opening) {
    prompt.messages.push_back(each);
    prompt.messages.back().text = with_user_name(each.text, user.name);
  }
  std::ranges::move(recent_messages(std::move(conversation), character_.retrieval.memory_tokens),
                    std::back_inserter(prompt.messages));
  co_return prompt;
}

std::vector<message> recent_messages(std::vector<message> conversation, std::size_t tokens_max) {
  auto first = conversation.size();
  for (std::size_t tokens = 0; first > 0; --first) {
    const auto& [speaker, text, pictures] = conversation[first - 1];
    tokens += speaker == role::system ? 0 : approximate_tokens(text);
    if (tokens > tokens_max && first < conversation.size()) {
      break;
    }
  }
  while (first > 0 && first + 1 < conversation.size() && conversation[first].speaker != role::user) {
    ++first;
  }
  std::vector<message> kept;
  for (std::size_t i = 0; i < conversation.size(); ++i) {
    if (i >= first || conversation[i].speaker == role::system) {
      kept.push_back(std::move(conversation[i]));
    }
  }
  return kept;
}

}  // namespace understudy::simulation
