#include "cli/commands.hpp"
#include "config/catalogue.hpp"
#include "config/price_import.hpp"
#include "core/calendar.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace understudy::cli {
namespace {

std::string describe_changes(const json& entry) {
  std::vector<std::string> changes;
  if (const auto& later = member(entry, "later"); !later.is_null()) {
    changes.push_back(fmt::format("{:g} and {:g} from {}", later.at("input").get<double>(),
                                  later.at("output").get<double>(), text_at(later, "from")));
  }
  if (entry.contains("retires")) {
    const auto date = text_at(entry, "retires");
    changes.push_back((date <= utc_date(std::chrono::system_clock::now()) ? "retired " : "ends ") + date);
  }
  if (entry.contains("successor")) {
    changes.push_back("then " + text_at(entry, "successor"));
  }
  return join(changes, ", ");
}

json describe_price(const config::catalogue& catalogue, const std::string& model) {
  const auto& price = catalogue.prices().at(model).on(utc_date(std::chrono::system_clock::now()));
  auto entry = price.to_table();
  entry["model"] = model;
  if (price.later) {
    entry["later"] = price.later->to_table();
    entry["later"]["from"] = price.later_from;
  }
  if (const auto retirement = catalogue.retirements().find(model);
      retirement != catalogue.retirements().end()) {
    entry["retires"] = retirement->second.date;
    if (!retirement->second.successor.empty()) {
      entry["successor"] = retirement->second.successor;
    }
  }
  return entry;
}

}  // namespace

exit_status list_prices(session& cli, const arguments& args) {
  const config::catalogue catalogue{cli.home()};
  auto prices = json::array();
  text_table table{
      {"model", "input", "cached", "cache write", "output", "in a batch", "dearer above", "changes"}};
  for (const auto& [model, price] : catalogue.prices()) {
    if (!contains(ascii_lower(model), ascii_lower(args.model))) {
      continue;
    }
    auto entry = describe_price(catalogue, model);
    auto& row = table.emplace_back(1, model);
    for (const auto* name : {"input", "cached_input", "cache_write", "output"}) {
      row.push_back(fmt::format("{:g}", entry.at(name).get<double>()));
    }
    row.push_back(fmt::format("{:g}%", 100 * entry.at("batch_factor").get<double>()));
    row.push_back(
        entry.contains("long_context") ? counted(entry.at("long_context").at("above_tokens"), "token") : "");
    row.push_back(describe_changes(entry));
    prices.push_back(std::move(entry));
  }
  cli.out.result({{"as_of", catalogue.prices_date()}, {"prices", prices}},
                 prices.empty() ? fmt::format("No priced model has \"{}\" in its name.", args.model)
                                : fmt::format("{}\n\nUS dollars per million tokens, as of {}.",
                                              format_table(table), catalogue.prices_date()));
  return exit_status::done;
}

exit_status import_prices(session& cli, const arguments& args) {
  const auto imported = config::import_litellm_prices(args.file, utc_date(std::chrono::system_clock::now()));
  const auto home = cli.home();
  home.write_settings(home.imported_prices(), imported.toml);
  cli.out.result(
      {{"file", home.imported_prices().string()}, {"models", imported.models}, {"skipped", imported.skipped}},
      fmt::format(
          "Wrote the prices of {} to {}. Left out {} that are no chat or embedding model, or that have "
          "no price for each token, or a fee besides.",
          counted(imported.models, "model"), home.imported_prices().string(), imported.skipped));
  return exit_status::done;
}

}  // namespace understudy::cli
