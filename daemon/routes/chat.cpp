// The control API's routes for conversations and services.

#include "core/text.hpp"
#include "daemon/routes/control_api.hpp"
#include "daemon/runs/views.hpp"
#include "datasets/card.hpp"
#include "simulation/character_card.hpp"

namespace understudy::daemon {
namespace {

std::vector<std::string> partner_fields_and(std::vector<std::string> more) {
  more.insert(more.end(), {"run", "as", "character", "model", "keys", "user_name"});
  return more;
}

}  // namespace

chat_partner control_api::partner_in(const api_request& request, const settings_reader& body) {
  keys_.remember(request.owner(), body.raw("keys"));
  chat_partner partner{body.raw("character"), "", body.text("as").value_or("")};
  bool lacks_consent = false;
  if (const auto name = body.text("run")) {
    const auto run = run_named(request.owner(), *name);
    lacks_consent = member(run.design, "consent_needed") == true;
    partner.run = run.id;
    partner.file = run_view{engine_, partner.run}.character_file(partner.who);
  } else if (!partner.who.empty()) {
    throw input_error{"A character file has one character. Leave out --as."};
  }
  if (const auto model = body.text("model");
      model && partner.file.is_object() && member(partner.file, "model") != json(*model)) {
    partner.file["model"] = *model;
    partner.file.erase("reasoning_effort");
    if (lacks_consent && !validated_character::check(partner.file, home_).models.stays_on_this_machine()) {
      throw input_error{
          "Run {} told its model columns that may identify people, and {} would be sent them. Name a model "
          "on this machine, or list each column under show or hide and run the experiment again.",
          partner.run, printable(*model)};
    }
  }
  return partner;
}

json control_api::import_card(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", {"upload", "name"}};
  const auto data = uploads_.take(request.owner(), fields.text("upload").value_or(""));
  const auto card = datasets::read_card({data->file, fields.text("name").value_or("the file")});
  std::vector<std::string> notes;
  const auto character = simulation::character_from_card(card, "", notes);
  return {{"character", character}, {"notes", notes}};
}

json control_api::check_character(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, ""};
  std::ignore = user_name_in(fields);
  const auto character = validated_character::check(partner_in(request, fields).file, home_);
  auto reply = character.models.describe();
  reply.name.emplace(character.name());
  return reply;
}

json control_api::open_conversation(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", partner_fields_and({"conversation", "new", "memory", "budget_usd"})};
  const conversations::open_options options{
      fields.integer("conversation", 1, INT32_MAX), fields.flag("new").value_or(false),
      config::run_limits::parse(body).budget, user_name_in(fields), fields.flag("memory").value_or(true)};
  return conversations_.open(request.owner(), partner_in(request, fields), options,
                             request.progress_reporter());
}

json control_api::send_message(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", {"text", "retry"}};
  const auto on_text = [&](std::string_view piece) { request.send_line({{"text", piece}}); };
  const std::string text{trim(fields.text("text").value_or(""))};
  const bool is_retry = fields.flag("retry").value_or(false);
  if (text.empty() != is_retry) {
    fields.refuse("text", is_retry ? "cannot go with retry." : "is missing.");
  }
  return is_retry ? conversations_.retry(request.owner(), request.path().at(2), on_text)
                  : conversations_.send(request.owner(), request.path().at(2), text, on_text);
}

json control_api::undo_message(api_request& request) {
  return {{"messages", conversations_.undo(request.owner(), request.path().at(2))}};
}

json control_api::show_memory(api_request& request) {
  return conversations_.memory(request.owner(), request.path().at(2));
}

json control_api::erase_memory(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", {"facts", "all"}};
  const auto texts = fields.texts("facts");
  if (texts.has_value() == fields.flag("all").value_or(false)) {
    throw input_error{"Give either facts or all."};
  }
  return conversations_.forget(request.owner(), request.path().at(2),
                               texts ? std::optional{std::set(texts->begin(), texts->end())} : std::nullopt);
}

json control_api::start_service(api_request& request) {
  const auto body = request.read_body();
  const settings_reader fields{body, "", partner_fields_and(service_registry::setting_names())};
  return services_.start(request.owner(), partner_in(request, fields).file, fields,
                         request.progress_reporter());
}

json control_api::list_services(api_request& request) {
  return services_.list(request.owner());
}

json control_api::stop_service(api_request& request) {
  return services_.stop(request.owner(), request.path().at(2));
}

}  // namespace understudy::daemon
