#include "daemon/runs/views.hpp"

#include <future>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/version.hpp"
#include "daemon/runs/lineage.hpp"
#include "daemon/runs/search_projection.hpp"
#include "daemon/studies.hpp"
#include "report/data_sets.hpp"
#include "report/study_report.hpp"
#include "store/input_cursor.hpp"

namespace understudy::daemon {
namespace {

store::run_record existing(std::optional<store::run_record> run, const std::string& id) {
  if (!run) {
    throw run_removed{"Run {} has been removed.", id};
  }
  return std::move(*run);
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

/// What the run will have been charged at its end, if the rest of its calls cost as its answers have. It is
/// unknown if the answers decide how many units there are.
std::optional<double> projected_usd(const store::reader& journal, const store::run_record& run,
                                    const store::tally& totals, run_state state) {
  if (state != run_state::running && state != run_state::paused) {
    return totals.charged().usd();
  }
  if (run.units_total == 0 || totals.spent == money{} || totals.bound_of_answers == money{}) {
    return std::nullopt;
  }
  if (is_prompt_search(run)) {
    const auto left = cost_left_in_search(journal, run);
    return left ? std::optional{totals.charged().usd() + *left} : std::nullopt;
  }
  if (run.design.contains("projects_by_units")) {
    // Early on, units that have not ended hold much of the spending, which would inflate the projection.
    const auto ended = totals.units_done + totals.units_failed;
    if (ended < std::min<std::int64_t>(run.units_total / 10, 2000) || ended == 0) {
      return std::nullopt;
    }
    // If most calls so far were reused, the later ones may be too, which only the plan below allows for.
    if (totals.calls_reused < totals.calls_sent) {
      const auto with_reused = static_cast<double>(totals.calls_sent + totals.calls_reused) /
                               static_cast<double>(totals.calls_sent);
      return totals.charged().usd() + totals.spent.usd() * with_reused *
                                          static_cast<double>(run.units_total - ended) /
                                          static_cast<double>(ended);
    }
  }
  const auto left =
      std::max(run.planned_bound - totals.bound_of_answers, totals.reserved + totals.in_batches);
  return totals.charged().usd() + left.usd() * totals.spent.usd() / totals.bound_of_answers.usd();
}

std::string budget_warning(const store::reader& journal, const store::run_record& run,
                           const store::run_state_record& state_record, std::optional<double> projected) {
  const auto totals = journal.totals(run.id);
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
  // Another evolution's projection is an upper bound, since a generation with nothing to learn makes no
  // calls.
  const auto* const about =
      member(run.design, "lineage").is_null() || is_prompt_search(run) ? "about" : "up to about";
  if (const auto needed =
          projected.value_or(run.planned_cost_min.usd()) + journal.spent_on_pilots(run.id).usd();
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
                           const store::run_state_record& state_record, std::optional<double> projected) {
  auto warnings = model_warnings(journal, run.id);
  warnings.push_back(budget_warning(journal, run, state_record, projected));
  if (const auto on_chats = journal.spent_on_chats(run.id);
      on_chats > money{} && state_record.budget && state_record.state == run_state::paused) {
    warnings.push_back(fmt::format("Chats have spent {} of its budget.", format_usd(on_chats.usd())));
  }
  std::erase(warnings, "");
  return join(warnings, " ");
}

void add_units(const store::reader& journal, const std::string& run, report::pooling_builder& builder) {
  journal.for_each_unit(run, [&](std::string_view id, const store::unit_record& unit) {
    if (unit.state == store::unit_state::failed) {
      builder.add_failure(id, unit.condition, unit.error);
    } else if (unit.state == store::unit_state::done) {
      builder.add_cost(unit.condition, unit.cost, unit.tokens);
    }
  });
}

}  // namespace

api::spending spending_of(const store::tally& totals, const std::optional<money>& budget) {
  return {totals.spent.usd(), totals.unconfirmed.usd(), budget ? std::optional{budget->usd()} : std::nullopt};
}

api::unit describe_unit(const std::string& id, const store::unit_record& unit) {
  return {id, std::string{store::unit_state_names[unit.state]}, unless_empty(unit.error)};
}

run_view::run_view(const actors::engine& engine, const std::string& id)
    : activity_{engine.activity(id)},
      disk_failure_{engine.journal().failure()},
      journal_{engine.journal().snapshot()},
      record_{existing(journal_.run(id), id)} {}

api::run_status run_view::status() const {
  auto state_record = journal_.state_record(record_.id).value();
  if (disk_failure_ && state_record.state == run_state::running) {
    // A pause for a failed disk cannot be stored on that disk.
    state_record.state = run_state::paused;
    state_record.cause = {pause_reason::disk, *disk_failure_};
  }
  const auto totals = journal_.totals(record_.id);
  const auto& swept_models = member(member(record_.experiment, "sweep"), "model");

  api::run_status status{spending_of(totals, state_record.budget)};
  status.id = record_.id;
  status.study = text_at(record_.experiment, "study");
  status.model = swept_models.is_null() ? text_at(record_.experiment, "model")
                                        : join(swept_models.get<std::vector<std::string>>(), ", ");
  status.created = record_.created;
  status.state = state_record.state;
  if (status.state == run_state::paused) {
    status.reason = state_record.cause.reason;
  }
  status.message =
      unless_empty(status.state == run_state::running ? activity_.notice : state_record.cause.message);
  status.units = {record_.units_total, totals.units_done, totals.units_failed};
  if (status.units.total == 0 && status.state == run_state::done) {
    status.units.total = totals.units_done + totals.units_failed;
  }
  status.calls = {totals.calls_sent,
                  totals.calls_reused,
                  totals.calls_retried,
                  totals.calls_asked_again,
                  static_cast<std::int64_t>(activity_.in_flight),
                  totals.calls_in_batches};
  status.reserved_usd = (totals.reserved + totals.in_batches).usd();
  status.pilot_usd = journal_.spent_on_pilots(record_.id).usd();
  status.projected_usd = projected_usd(journal_, record_, totals, status.state);
  status.max_calls = state_record.calls_max;
  status.warning = unless_empty(warnings_about(journal_, record_, state_record, status.projected_usd));
  status.notes.emplace(record_.design.at("notes").get<std::vector<std::string>>());
  return status;
}

std::vector<api::run_status> statuses_of(const actors::engine& engine, uid_t owner) {
  std::vector<api::run_status> statuses;
  for (const auto& run : engine.journal().latest().runs()) {
    try {
      if (run.owner == owner) {
        statuses.push_back(run_view{engine, run.id}.status());
      }
    } catch (const run_removed&) {
      // Ignored: the run was removed after the list was read.
    }
  }
  return statuses;
}

std::string run_view::version() const {
  return to_text(json::array({journal_.last_commit(record_.id), record_.fingerprint, status()}));
}

report::run_details run_view::details(const report::result_schema& schema) const {
  report::run_details run{.data = schema.data,
                          .notes = schema.notes,
                          .status = status(),
                          .experiment = record_.experiment,
                          .file_digests = record_.digests,
                          .model_digests = record_.model_digests,
                          .version = std::string{understudy::version()}};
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

report::run_summary run_view::summarise() const {
  const auto for_each_row = [&](std::string_view file, const std::function<void(const json&)>& visit) {
    journal_.for_each_row(record_.id, file, [&](std::string_view, const json& row) { visit(row); });
  };
  return summarise(for_each_row, nullptr);
}

report::run_summary run_view::summarise(const row_source& for_each_row,
                                        const report::export_sink& files) const {
  const auto stored_schema = schema();
  const report::inference_settings inference{
      record_.experiment.at("seed"), record_.experiment.value("significance", config::default_significance)};
  auto summary = [&] {
    report::pooling_builder builder{stored_schema, inference};
    // Only an export takes a second thread, since live figures are paced by their own thread's CPU time.
    auto units = std::async(files ? std::launch::async : std::launch::deferred,
                            [&] { add_units(journal_, record_.id, builder); });
    const auto add_row = [&](const json& row) { builder.add_row(row); };
    for_each_row("", add_row);
    if (!stored_schema.compared_file.empty()) {
      for_each_row(stored_schema.compared_file, add_row);
    }
    units.get();
    return builder.finish();
  }();

  if (!stored_schema.lineage.is_null()) {
    add_lineage(journal_, record_.id, stored_schema, summary);
  }
  summary.run = details(stored_schema);
  std::ranges::move(model_warnings(journal_, record_.id), std::back_inserter(summary.warnings));
  if (const auto summarise_study = study_report().summarise) {
    const bool has_ended = summary.run.status.at("state") == "done";
    store::input_cursor inputs{journal_, record_.id};
    summary.study = summarise_study({.schema = stored_schema,
                                     .experiment = record_.experiment,
                                     .files = files,
                                     .input = [&](auto name) { return inputs.read(name); },
                                     .for_each_row = for_each_row,
                                     .inference = inference,
                                     .has_ended = has_ended,
                                     .is_whole = has_ended && summary.failures.empty()},
                                    summary);
  }
  return summary;
}

report::study_report run_view::study_report() const {
  const auto name = text_at(record_.experiment, "study");
  const auto* study = find_study(name, member(record_.experiment, name));
  return study != nullptr ? study->report : report::study_report{};
}

api::terminal_report run_view::terminal_report(const report::run_summary& summary) const {
  const auto* study = find_study(text_at(record_.experiment, "study"));
  api::terminal_report document{.key_to_marks = report::key_to_marks(summary),
                                .finding = summary.finding,
                                .caveat = summary.study ? summary.study->caveat(summary) : summary.run.caveat,
                                .warnings = summary.warnings,
                                .run = summary.run.status,
                                .has_character = study != nullptr && study->exports_character};
  for (const auto& section : report::sections_of(summary, study_report())) {
    if (const auto& table = section.table; section.in_terminal) {
      document.tables.push_back({section.is_titled ? table.subject : "", table.rows, table.note});
    }
  }
  json(summary.failures).get_to(document.failures);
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
       [&](auto unit, auto file) { return journal_.rows(record_.id, unit, file); },
       [this] { return summary(); }},
      who);
}

std::optional<api::unit> run_view::unit(const std::string& id) const {
  const auto stored = journal_.unit(record_.id, id);
  const auto uses = journal_.calls(record_.id, id);
  if (!stored && uses.empty()) {
    return std::nullopt;
  }
  auto document = describe_unit(id, stored.value_or(store::unit_record{}));
  std::ranges::transform(uses, std::back_inserter(document.calls.emplace()),
                         [&](const auto& use) { return call(id, use); });
  auto& rows = document.rows.emplace();
  auto files = schema().files;
  files.insert(files.begin(), "");
  for (const auto& file : files) {
    std::ranges::copy(journal_.rows(record_.id, id, file), std::back_inserter(rows));
  }
  return document;
}

api::call run_view::call(std::string_view unit, const store::call_record& use) const {
  auto answer = journal_.answer(use.key).value();
  const auto charge = use.reused ? 0.0 : answer.cost.usd();
  return {.unit = std::string{unit},
          .step = use.step,
          .key = use.key,
          .model = answer.model,
          .served_by = unless_empty(answer.served_by),
          .request = journal_.request(use.key),
          .reply = std::move(answer.reply),
          .usage = answer.usage,
          .reused = use.reused,
          .spent_usd = answer.usage ? charge : 0.0,
          .unconfirmed_usd = answer.usage ? 0.0 : charge};
}

}  // namespace understudy::daemon
