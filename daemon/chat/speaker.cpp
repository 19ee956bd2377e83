#include "daemon/chat/speaker.hpp"

#include <re2/re2.h>

#include "core/text.hpp"
#include "gateway/dialects/shaping.hpp"
#include "simulation/thinking.hpp"

namespace understudy::daemon {
namespace {

/// A person is waiting, so an outage is reported sooner than a run would pause.
constexpr std::chrono::milliseconds chat_patience{10'000};
/// For a model that is not on this machine.
constexpr std::chrono::milliseconds chat_timeout{180'000};

/// How long a model's first reply is held back, to see whether a closing tag makes it reasoning.
constexpr std::chrono::milliseconds first_reply_delay{500};

/// The chat templates of these families write the opening tag themselves.
bool is_known_to_reason_unopened(std::string_view model) {
  return std::ranges::any_of(
      std::array{"deepseek-r1", "qwq", "-thinking"},
      [name = ascii_lower(model)](const char* family) { return contains(name, family); });
}

std::shared_ptr<const actors::run_plan> with_chat_timeouts(actors::run_plan plan) {
  for (auto& [model, route] : plan.routes) {
    auto copy = std::make_shared<gateway::route>(*route);
    copy->provider.patience = std::min(copy->provider.patience, chat_patience);
    copy->provider.timeout =
        copy->name.is_local() ? copy->provider.timeout : std::min(copy->provider.timeout, chat_timeout);
    route = std::move(copy);
  }
  return std::make_shared<actors::run_plan>(std::move(plan));
}

/// A reply that is still arriving, up to the first stop text or what may be the start of one.
std::string_view before_stop(std::string_view so_far, const std::vector<std::string>& stop) {
  auto end = so_far.size();
  for (const std::string_view text : stop) {
    end = std::min(end, so_far.find(text));
    for (auto place = so_far.size() - std::min(so_far.size(), text.size()); place < end; ++place) {
      end = text.starts_with(so_far.substr(place)) ? place : end;
    }
  }
  return so_far.substr(0, end);
}

/// A model that was tuned to think before it speaks may also do so in the middle of a line.
std::string without_inline_thoughts(std::string reply) {
  static const RE2 thought{R"((?is)<thinking>.*?(?:</thinking>|\z))"};
  RE2::GlobalReplace(&reply, thought, "");
  return trimmed(std::move(reply));
}

/// Many providers refuse a conversation that does not end with the user, and others answer it with nothing.
void end_with_user(std::vector<message>& prompt) {
  if (prompt.back().speaker == role::assistant) {
    prompt.push_back(
        {role::user, "(Go on from where you stopped, in the same language. Do not repeat yourself.)"});
  } else if (std::ranges::all_of(prompt, [](const message& each) { return each.speaker == role::system; })) {
    prompt.push_back({role::user, "(Begin.)"});
  }
}

}  // namespace

validated_character validated_character::check(const json& file, const config::home& home) {
  auto who = simulation::character_file::parse(file);
  if (who.retrieves() && who.embedding_model.empty()) {
    who.embedding_model = simulation::default_embedding_model(text_at(who.model_settings, "language"));
  }
  auto models =
      validated_experiment::for_chat(who.model_settings, who.retrieves() ? who.embedding_model : "", home);
  return {std::make_shared<simulation::prompt_builder>(std::move(who)), std::move(models)};
}

void validated_character::require_budget(const std::optional<money>& budget) const {
  for (const auto& model : models.models) {
    if (!budget && !model.price.is_free()) {
      throw input_error{"{} costs money. Give the most that may be spent, as in --budget 1.",
                        model.name.text()};
    }
  }
}

std::optional<std::string> user_name_in(const settings_reader& request) {
  constexpr std::size_t bytes_max = 100;
  const auto name = request.text("user_name");
  if (name && (name->size() > bytes_max || printable(*name) != *name || contains(*name, "\n"))) {
    throw setting_error{"user_name", fmt::format("--name must be one line of at most {} bytes.", bytes_max)};
  }
  return name ? std::optional{trimmed(*name)} : std::nullopt;
}

speaker::speaker(const actors::engine& engine, const run_manager& runs, validated_character character,
                 const billing_account& billing, const progress_sink& report)
    : engine_{engine},
      account_{with_chat_timeouts(runs.make_plan(billing.account, billing.owner, character.models,
                                                 model_access::fetch, report)),
               {billing.budget},
               billing.paid_by_run} {
  reasons_unopened_ = is_known_to_reason_unopened(account_.plan->experiment.model.model);
  report({"Indexing what the character knows"});
  live_context ctx{engine_, account_, "index"};
  prompts_ = run_now(simulation::prompt_builder::prepare(ctx, std::move(character.prompt_builder)));
}

void speaker::check_supported(const turn& input) const {
  const auto& route = *account_.plan->routes.at(account_.plan->bindings.at("").model);
  const auto& effort = account_.plan->experiment.sampling.reasoning_effort;
  const auto refuse = [](const char* field, int neutral) {
    throw unsupported_field{
        field, fmt::format("This character's model takes no {}. Leave it out, or send {}.", field, neutral)};
  };
  if (input.top_p.value_or(1) != 1 && !route.rules.takes_sampling(effort)) {
    refuse("top_p", 1);
  }
  if ((input.frequency_penalty != 0 || input.presence_penalty != 0) &&
      !gateway::takes_penalties(route, effort)) {
    refuse(input.frequency_penalty != 0 ? "frequency_penalty" : "presence_penalty", 0);
  }
}

speaker::turn_result speaker::answer(turn input, const std::function<void(std::string_view)>& on_text) const {
  check_supported(input);
  auto ctx = context(std::move(input.label));
  auto request = run_now(
      prompts_->request(ctx, std::move(input.conversation), character().rules, std::move(input.user)));
  end_with_user(request.messages);
  request.temperature = input.temperature.value_or(
      character().model_settings.value("temperature", simulation::reply_temperature));
  request.max_tokens = input.max_tokens;
  // The character's own stop texts are meant for its prose.
  if (!input.format) {
    std::ranges::copy_if(account_.plan->experiment.sampling.stop, std::back_inserter(input.stop),
                         [&](const auto& text) { return std::ranges::count(input.stop, text) == 0; });
  }
  ctx.adjust = [&](gateway::request& settings) {
    // 1 is every provider's default. Sending it would cost some models their temperature.
    if (input.top_p) {
      settings.top_p = input.top_p == 1 ? std::nullopt : input.top_p;
    }
    settings.stop = input.stop;
    settings.frequency_penalty = input.frequency_penalty;
    settings.presence_penalty = input.presence_penalty;
  };

  auto reply = input.format ? input.format->ask(ctx, std::move(request))
                            : ask_for_prose(ctx, std::move(request), input.stop, on_text);
  if (input.format && on_text) {
    on_text(reply.text);
  }
  return {std::move(reply), ctx.usage};
}

chat_reply speaker::ask_for_prose(live_context& ctx, chat_request request,
                                  const std::vector<std::string>& stop,
                                  const std::function<void(std::string_view)>& on_text) const {
  std::string sent;
  const auto send = [&](const std::string& text) {
    if (text.size() > sent.size() && text.starts_with(sent)) {
      on_text(std::string_view{text}.substr(sent.size()));
      sent = text;
    }
  };
  std::optional<std::chrono::steady_clock::time_point> first_text_at;
  if (on_text) {
    ctx.watch = [&](const std::string& so_far) {
      const auto now = std::chrono::steady_clock::now();
      first_text_at = first_text_at.value_or(now);
      const bool may_be_reasoning = reasons_unopened_ ||
                                    (!has_replied_ && now < *first_text_at + first_reply_delay) ||
                                    (has_thought_ && !contains(so_far, "</thinking>"));
      if (!may_be_reasoning || simulation::has_unopened_reasoning(so_far)) {
        send(without_inline_thoughts(simulation::without_reasoning_so_far(before_stop(so_far, stop))));
      }
    };
  }
  auto reply = run_now(ctx.chat(std::move(request), {"talk"}));
  if (contains(reply.text, "</thinking>")) {
    has_thought_ = true;
  }
  const bool has_reasoned = simulation::has_unopened_reasoning(reply.text);
  if (reply.end == ending::complete || has_reasoned) {
    reasons_unopened_ = has_reasoned || (has_replied_ && reasons_unopened_);
    has_replied_ = true;
  } else if (has_replied_ && reasons_unopened_) {
    reply.text.clear();  // It never got past its reasoning.
  }
  reply.text = without_inline_thoughts(simulation::without_reasoning(reply.text));
  if (!reply.text.starts_with(sent)) {
    throw chat_error{"The model's reply broke off. Send the message again.", std::nullopt};
  }
  if (on_text) {
    send(reply.text);
  }
  return reply;
}

}  // namespace understudy::daemon
