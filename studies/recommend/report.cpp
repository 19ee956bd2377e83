#include "studies/recommend/report.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <map>
#include <set>
#include <utility>

#include "core/percent.hpp"
#include "core/text.hpp"
#include "report/conditions.hpp"

namespace understudy::recommend {
namespace {

/// Percent-encodes white space of any script, and the characters in `also`.
std::string as_token(std::string_view text, std::string_view also = "%") {
  static const RE2 wide_space{R"(([\p{Z}\x{85}]))"};
  auto token = percent_escaped(text, [&](unsigned char byte) {
    return byte > ' ' && also.find(static_cast<char>(byte)) == std::string_view::npos;
  });
  for (std::string space; RE2::PartialMatch(token, wide_space, &space);) {
    RE2::Replace(&token, wide_space, percent_escaped(space, [](unsigned char) { return false; }));
  }
  return token;
}

/// Names the row's condition, such as "vector" or "vector.history=2".
std::string run_tag(const json& row, const report::result_schema& schema) {
  std::vector<std::string> parts;
  for (const auto& field : schema.conditions.at(0).items()) {
    const auto value = as_token(to_display_string(report::field_in(row, field.key())), "%/");
    parts.push_back(parts.empty() ? value : fmt::format("{}={}", field.key(), value));
  }
  return join(parts, ".");
}

void export_trec(const report::summary_sources& sources) {
  std::map<std::string, report::export_file> files;
  const auto file = [&](const std::string& name) -> report::export_file& {
    return files.try_emplace(name, name, sources.files).first->second;
  };
  std::set<std::string> judged_queries;
  sources.for_each_row("", [&](const json& row) {
    std::vector<std::string> parts(sources.schema.trec_query.size());
    std::ranges::transform(sources.schema.trec_query, parts.begin(),
                           [&](const auto& field) { return as_token(to_display_string(row.at(field))); });
    const auto query = join(parts, ":");
    const auto tag = run_tag(row, sources.schema);
    auto& run = file(fmt::format("run.{}.trec", tag));
    const auto& ranking = row.at("ranking");
    for (std::size_t place = 0; place < ranking.size(); ++place) {
      run.write(fmt::format("{} Q0 {} {} {} {}\n", query, as_token(to_display_string(ranking[place])),
                            place + 1, ranking.size() - place, tag));
    }
    if (row.at("target").is_string() && judged_queries.insert(query).second) {
      file("qrels.txt").write(fmt::format("{} 0 {} 1\n", query, as_token(text_at(row, "target"))));
    }
  });
  for (auto& [name, buffer] : files) {
    buffer.flush();
  }
}

void warn_of_missing_neighbours(report::run_summary& summary) {
  for (const auto& condition : summary.conditions) {
    const auto tally = condition.tallies.find("no_neighbours");
    if (tally != condition.tallies.end() && std::cmp_greater(4 * tally->second, condition.rows)) {
      summary.warnings.push_back(fmt::format(
          "{} found no neighbour in {} of {}, so it was hardly tested there. A larger pool finds more.",
          report::label_of(condition.fields), tally->second, counted(condition.rows, "ranking")));
    }
  }
}

std::shared_ptr<const report::summary_part> summarise(const report::summary_sources& sources,
                                                      report::run_summary& summary) {
  warn_of_missing_neighbours(summary);
  if (sources.files) {
    export_trec(sources);
  }
  return nullptr;
}

}  // namespace

report::study_report define_report() {
  constexpr std::string_view ndcg =
      "1 if the item that the user chose is ranked first, less the lower it is, and 0 below that rank.";
  return {summarise, {{"ndcg@1", ndcg}, {"ndcg@5", ndcg}, {"ndcg@10", ndcg}, {"ndcg@20", ndcg}}};
}

}  // namespace understudy::recommend
