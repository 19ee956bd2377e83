#include "daemon/runs/views.hpp"

#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "daemon/runs/lineage.hpp"
#include "daemon/studies.hpp"
#include "report/study_report.hpp"
#include "report/summary_builder.hpp"

namespace understudy::daemon {
namespace {

store::run_record existing(std::optional<store::run_record> run, const std::string& id) {
  if (!run) {
    throw run_removed{"Run {} has been removed.", id};
  }
  return std::move(*run);
}

json text_or_null(const std::string& text) {
  return text.empty() ? json() : json(text);
}

/// What the run will have been charged at its end, if the rest of its calls cost as its answers have.
std::optional<double> projected_usd(const store::run_record& run, const store::tally& totals,
                                    run_state state) {
  if (state != run_state::running && state != run_state::paused) {
    return totals.charged().usd();
  }
  if (totals.spent == money{} || totals.bound_of_answers == money{}) {
    return std::nullopt;
  }
  const auto left =
      std::max(run.planned_bound - totals.bound_of_answers, totals.reserved + totals.in_batches);
  return totals.charged().usd() + left.usd() * totals.spent.usd() / totals.bound_of_answers.usd();
}

std::string budget_warning(const store::run_record& run, const store::tally& totals,
                           const store::run_state_record& state_record) {
  if (state_record.state == run_state::cancelled && totals.calls_in_batches > 0) {
    return fmt::format("Until the provider has stopped its batches, they may cost up to {} more.",
                       format_usd(totals.in_batches.usd()));
  }
  if (!state_record.budget) {
    return "";
  }
  if (totals.charged() > *state_record.budget) {
    return "The run has passed its budget, because the provider billed for more than max_tokens allows.";
  }
  const auto projected = projected_usd(run, totals, state_record.state);
  // An evolution's projection is an upper bound, since a generation with nothing to learn makes no calls.
  const auto* const about = member(run.design, "lineage").is_null() ? "about" : "up to about";
  if (const auto needed = projected.value_or(run.planned_cost_min.usd());
      needed > state_record.budget->usd()) {
    return fmt::format("The budget of {} will not reach the end: the whole run will cost {} {}.",
                       format_usd(state_record.budget->usd()), projected ? about : "at least",
                       format_usd(needed));
  }
  return "";
}

/// A warning for each model whose replies name another model.
std::vector<std::string> model_warnings(const store::reader& journal, const std::string& run) {
  std::map<std::string, std::set<std::string>> others;
  for (const auto& source : journal.sources(run)) {
    if (source.is_another_model) {
      others[source.model].insert(source.served_by);
    }
  }
  std::vector<std::string> warnings;
  warnings.reserve(others.size());
  for (const auto& [model, names] : others) {
    warnings.push_back(fmt::format("Replies to calls for {} say that they are from {}.", model,
                                   abbreviate(join(std::vector(names.begin(), names.end()), ", "), 300)));
  }
  return warnings;
}

std::string warnings_about(const store::reader& journal, const store::run_record& run,
                           const store::run_state_record& state_record) {
  auto warnings = model_warnings(journal, run.id);
  warnings.push_back(budget_warning(run, journal.totals(run.id), state_record));
  if (const auto chats = journal.spent_on_chats(run.id);
      chats > money{} && state_record.budget && state_record.state == run_state::paused) {
    warnings.push_back(fmt::format("Chats have spent {} of its budget.", format_usd(chats.usd())));
  }
  std::erase(warnings, "");
  return join(warnings, " ");
}

}  // namespace

run_view::run_view(const actors::engine& engine, const std::string& id)
    : activity_{engine.activity(id)},
      disk_failure_{engine.journal().failure()},
      journal_{engine.journal().snapshot()},
      record_{existing(journal_.run(id), id)} {}

json run_view::status() const {
  auto state_record = journal_.state_record(record_.id).value();
  if (disk_failure_ && state_record.state == run_state::running) {
    // A pause for a failed disk cannot be stored on that disk.
    state_record.state = run_state::paused;
    state_record.cause = {pause_reason::disk, *disk_failure_};
  }
  const auto totals = journal_.totals(record_.id);

  json status;
  status["id"] = record_.id;
  status["study"] = record_.experiment.at("study");
  const auto& swept_models = member(member(record_.experiment, "sweep"), "model");
  status["model"] = swept_models.is_null() ? text_at(record_.experiment, "model")
                                           : join(swept_models.get<std::vector<std::string>>(), ", ");
  status["created"] = record_.created;
  status["state"] = run_state_names[state_record.state];
  status["reason"] =
      state_record.state == run_state::paused ? json(pause_reason_names[state_record.cause.reason]) : json();
  status["message"] =
      text_or_null(state_record.state == run_state::running ? activity_.notice : state_record.cause.message);
  status["units"] = {
      {"total", record_.units_total}, {"done", totals.units_done}, {"failed", totals.units_failed}};
  status["calls"] = {{"sent", totals.calls_sent},
                     {"reused", totals.calls_reused},
                     {"retried", totals.calls_retried},
                     {"in_flight", activity_.in_flight},
                     {"in_batches", totals.calls_in_batches}};
  status["spent_usd"] = totals.spent.usd();
  status["unconfirmed_usd"] = totals.unconfirmed.usd();
  status["reserved_usd"] = (totals.reserved + totals.in_batches).usd();
  const auto projected = projected_usd(record_, totals, state_record.state);
  status["projected_usd"] = projected ? json(*projected) : json();
  status["budget_usd"] = state_record.budget ? json(state_record.budget->usd()) : json();
  status["max_calls"] = state_record.calls_max ? json(*state_record.calls_max) : json();
  status["warning"] = text_or_null(warnings_about(journal_, record_, state_record));
  status["notes"] = record_.design.at("notes");
  return status;
}

report::run_details run_view::details(const report::result_schema& schema) const {
  report::run_details run{.data = schema.data,
                          .notes = schema.notes,
                          .status = status(),
                          .experiment = record_.experiment,
                          .file_digests = record_.digests,
                          .model_digests = record_.model_digests,
                          .version = std::string{version()}};
  run.status.erase("notes");
  if (!schema.caveat.empty()) {
    run.caveat = schema.caveat;
  }
  for (const auto& source : journal_.sources(record_.id)) {
    if (!source.served_by.empty()) {
      run.served_by[source.model].insert(source.served_by);
    }
  }
  return run;
}

report::run_summary run_view::summarise(const report::export_sink& files) const {
  const auto stored_schema = schema();
  const report::inference_settings inference{
      record_.experiment.at("seed"), record_.experiment.value("significance", config::default_significance)};
  const auto for_each_row = [&](std::string_view file, const std::function<void(const json&)>& visit) {
    journal_.for_each_row(record_.id, file, [&](std::string_view, const json& row) { visit(row); });
  };
  auto summary = [&] {
    report::summary_builder builder{stored_schema, inference};
    const auto add_row = [&](const json& row) { builder.add_row(row); };
    for_each_row("", add_row);
    if (!stored_schema.compared_file.empty()) {
      for_each_row(stored_schema.compared_file, add_row);
    }
    journal_.for_each_unit(record_.id, [&](std::string_view id, const store::unit_record& unit) {
      if (unit.state == store::unit_state::failed) {
        builder.add_failure(id, unit.condition, unit.error);
      } else if (unit.state == store::unit_state::done) {
        builder.add_cost(unit.condition, unit.cost, unit.tokens);
      }
    });
    return builder.finish();
  }();

  if (!stored_schema.lineage.is_null()) {
    add_lineage(journal_, record_.id, stored_schema, summary);
  }
  summary.run = details(stored_schema);
  std::ranges::move(model_warnings(journal_, record_.id), std::back_inserter(summary.warnings));
  if (const auto summarise_study = study_report().summarise) {
    const bool has_ended = summary.run.status.at("state") == "done";
    summary.study = summarise_study({.schema = stored_schema,
                                     .experiment = record_.experiment,
                                     .files = files,
                                     .input = [&](auto name) { return journal_.input(record_.id, name); },
                                     .for_each_row = for_each_row,
                                     .inference = inference,
                                     .has_ended = has_ended,
                                     .is_whole = has_ended && summary.failures.empty()},
                                    summary);
  }
  return summary;
}

report::study_report run_view::study_report() const {
  const auto* study = find_study(text_at(record_.experiment, "study"));
  return study != nullptr ? study->report : report::study_report{};
}

json run_view::terminal_report() const {
  const auto figures = summarise();
  json document{{"tables", json::array()}, {"key_to_marks", report::key_to_marks(figures)}};
  for (const auto& section : report::sections_of(figures, study_report())) {
    if (const auto& table = section.table; section.in_terminal) {
      document["tables"].push_back(
          {{"title", section.is_titled ? table.subject : ""}, {"rows", table.rows}, {"note", table.note}});
    }
  }
  document.update({{"finding", figures.finding},
                   {"caveat", report::or_null(figures.run.caveat)},
                   {"warnings", figures.warnings},
                   {"failures", figures.failures},
                   {"run", figures.run.status}});
  const auto* study = find_study(text_at(record_.experiment, "study"));
  document["has_character"] = study != nullptr && study->exports_character;
  return document;
}

json run_view::character_file(const std::string& who) const {
  const auto& study = definition_of(text_at(record_.experiment, "study"));
  if (study.character_file_of == nullptr) {
    throw input_error{"Run {} is of the {} study, which has nobody to talk to.", record_.id, study.name};
  }
  auto experiment = record_.experiment;
  for (const auto& [setting, values] : record_.experiment.at("sweep").items()) {
    const auto path = split_trimmed(setting, '.');
    experiment[json::json_pointer{'/' + join(path, "/")}] = values.front();
  }
  return study.character_file_of(
      {std::move(experiment), [&](auto name) { return journal_.input(record_.id, name); },
       [&](auto unit) { return journal_.rows(record_.id, unit); }, [this] { return summary(); }},
      who);
}

json run_view::units(std::string_view prefix, std::string_view state, std::size_t count_max) const {
  std::map<std::string, store::unit_record> matches;
  const auto consider = [&](std::string_view id, const store::unit_record& unit) {
    if (id.starts_with(prefix) && (state.empty() || state == store::unit_state_names[unit.state])) {
      matches.emplace(id, unit);
    }
    if (matches.size() > count_max) {
      matches.erase(std::prev(matches.end()));
    }
  };
  journal_.for_each_unit(record_.id, consider);
  journal_.for_each_calling_unit(record_.id, [&](std::string_view id) {
    if (id.starts_with(prefix) && !journal_.unit(record_.id, id)) {
      consider(id, {});
    }
  });

  auto list = json::array();
  for (const auto& [id, unit] : matches) {
    list.push_back(
        {{"id", id}, {"state", store::unit_state_names[unit.state]}, {"error", text_or_null(unit.error)}});
  }
  return list;
}

json run_view::unit(const std::string& id) const {
  const auto stored = journal_.unit(record_.id, id);
  const auto uses = journal_.calls(record_.id, id);
  if (!stored && uses.empty()) {
    return nullptr;
  }
  const auto record = stored.value_or(store::unit_record{});
  json document;
  document["id"] = id;
  document["state"] = store::unit_state_names[record.state];
  document["error"] = text_or_null(record.error);
  document["calls"] = json::array();
  for (const auto& use : uses) {
    document["calls"].push_back(call(id, use));
  }
  document["rows"] = journal_.rows(record_.id, id);
  const auto files = schema().files;
  for (const auto& file : files) {
    std::ranges::copy(journal_.rows(record_.id, id, file), std::back_inserter(document["rows"]));
  }
  return document;
}

json run_view::call(std::string_view unit, const store::call_record& use) const {
  auto answer = journal_.answer(use.key).value();
  const auto charge = use.reused ? 0.0 : answer.cost.usd();
  json line;
  line["unit"] = unit;
  line["step"] = use.step;
  line["key"] = use.key;
  line["model"] = answer.model;
  line["served_by"] = text_or_null(answer.served_by);
  line["request"] = journal_.request(use.key);
  line["reply"] = std::move(answer.reply);
  line["usage"] = answer.usage ? json(*answer.usage) : json();
  line["reused"] = use.reused;
  line["spent_usd"] = answer.usage ? charge : 0.0;
  line["unconfirmed_usd"] = answer.usage ? 0.0 : charge;
  return line;
}

}  // namespace understudy::daemon
