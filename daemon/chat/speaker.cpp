#include "daemon/chat/speaker.hpp"

#include "core/text.hpp"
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
  for (std::size_t place = 0; place < so_far.size(); ++place) {
    const auto rest = so_far.substr(place);
    if (std::ranges::any_of(
            stop, [&](const auto& text) { return rest.starts_with(text) || text.starts_with(rest); })) {
      return so_far.substr(0, place);
    }
  }
  return so_far;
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

speaker::turn_result speaker::answer(turn input, const std::function<void(std::string_view)>& on_text) const {
  live_context ctx{engine_, account_, std::move(input.label)};
  auto request = run_now(prompts_->request(ctx, std::move(input.conversation), character().rules));
  request.temperature = input.temperature.value_or(
      character().model_settings.value("temperature", simulation::reply_temperature));
  request.max_tokens = input.max_tokens;

  const auto marked = [&](const std::string& text) {
    return character().thinks ? simulation::with_thoughts_on_new_lines(text) : text;
  };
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
      const bool may_be_reasoning =
          reasons_unopened_ || (!has_replied_ && now < *first_text_at + first_reply_delay);
      if (!may_be_reasoning || simulation::has_unopened_reasoning(so_far)) {
        send(simulation::without_reasoning_so_far(
            marked(std::string{before_stop(so_far, account_.plan->experiment.sampling.stop)})));
      }
    };
  }
  auto reply = run_now(ctx.chat(std::move(request), {"talk"}));
  const bool has_reasoned = simulation::has_unopened_reasoning(reply.text);
  if (reply.end == ending::complete || has_reasoned) {
    reasons_unopened_ = has_reasoned || (has_replied_ && reasons_unopened_);
    has_replied_ = true;
  } else if (has_replied_ && reasons_unopened_) {
    reply.text.clear();  // It never got past its reasoning.
  }
  reply.text = simulation::without_reasoning(marked(reply.text));
  if (!reply.text.starts_with(sent)) {
    throw chat_error{"The model's reply broke off. Send the message again.", std::nullopt};
  }
  if (on_text) {
    send(reply.text);
  }
  return {std::move(reply), ctx.usage};
}

}  // namespace understudy::daemon
