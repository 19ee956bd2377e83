// The control API's routes for reading a run's results.

#include <charconv>

#include "core/text.hpp"
#include "daemon/routes/control_api.hpp"
#include "daemon/runs/paging.hpp"

namespace understudy::daemon {
namespace {

constexpr std::size_t units_listed_by_default = 1000;
constexpr std::size_t rows_listed_by_default = 100;

page_query page_query_of(const api_request& request, std::size_t default_limit) {
  page_query query{request.query("cursor"), default_limit, request.query("prefix")};
  if (const auto limit = request.query("limit"); request.has_query("limit")) {
    const auto [end, error] = std::from_chars(limit.data(), limit.data() + limit.size(), query.limit);
    if (error == std::errc::result_out_of_range) {
      query.limit = std::numeric_limits<std::size_t>::max();
    }
    if (limit.empty() || end != limit.data() + limit.size() || query.limit == 0) {
      throw input_error{"limit must be a whole number from 1, but is \"{}\".", printable(limit)};
    }
  }
  return query;
}

/// The figures are kept as text, since parsing and printing them again would be most of a request's work.
json send_json_text(api_request& request, std::initializer_list<std::string_view> pieces) {
  for (const auto piece : pieces) {
    request.send_bytes("application/json", piece);
  }
  return nullptr;
}

}  // namespace

json control_api::run_summary(api_request& request) {
  return send_json_text(request, {figures_.current(run_in(request).id)->summary, "\n"});
}

json control_api::run_report(api_request& request) {
  return send_json_text(request, {figures_.current(run_in(request).id)->report, "\n"});
}

json control_api::run_page(api_request& request) {
  const auto id = run_in(request).id;
  const auto latest = request.query("live") == "true" ? figures_.latest(id).figures : nullptr;
  request.send_bytes("text/html; charset=utf-8", (latest ? latest : figures_.current(id))->page);
  return nullptr;
}

json control_api::live_figures(api_request& request) {
  const auto [figures, is_current] = figures_.latest(run_in(request).id);
  if (!figures) {
    return {{"summary", nullptr}, {"report", nullptr}, {"units_done", 0}, {"is_current", false}};
  }
  return send_json_text(
      request, {R"({"summary":)", figures->summary, R"(,"report":)", figures->report,
                fmt::format(",\"units_done\":{},\"is_current\":{}}}\n", figures->units_done, is_current)});
}

json control_api::list_rows(api_request& request) {
  const auto run = view_of(request);
  return page_of_rows(run, page_query_of(request, rows_listed_by_default),
                      {request.query("file"), request.query("search"),
                       request.has_query("people") ? std::optional{request.query("people")} : std::nullopt});
}

json control_api::list_units(api_request& request) {
  const auto run = view_of(request);
  const auto query = page_query_of(request, units_listed_by_default);
  if (request.has_query("cursor")) {
    return page_of_units(run, query, request.query("state"));
  }
  return first_units(run, query, request.query("state"));
}

json control_api::show_unit(api_request& request) {
  const auto run = view_of(request);
  const auto unit = run.unit(request.path().at(4));
  if (!unit) {
    throw not_found{
        "Run {0} has no unit \"{1}\" that has begun. `understudy show {0}` lists those that have.",
        run.record().id, request.path().at(4)};
  }
  return *unit;
}

json control_api::send_export(api_request& request) {
  const auto calls = request.has_query("calls") ? request.query("calls") : "false";
  if (calls != "true" && calls != "false") {
    throw input_error{"calls must be true or false, but is \"{}\".", printable(calls)};
  }
  return figures_.export_and_keep(run_in(request).id, calls == "true",
                                  [&](auto file, auto piece) { request.send_file_piece(file, piece); });
}

}  // namespace understudy::daemon
