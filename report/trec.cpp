#include "report/trec.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "core/percent.hpp"
#include "core/text.hpp"
#include "report/conditions.hpp"

namespace understudy::report {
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

}  // namespace

void trec_writer::add(const json& row) {
  std::vector<std::string> parts;
  parts.reserve(schema_.trec_query.size());
  for (const auto& field : schema_.trec_query) {
    parts.push_back(as_token(to_display_string(row.at(field))));
  }
  if (parts.empty()) {
    return;
  }
  const auto query = join(std::exchange(parts, {}), ":");
  for (const auto& field : schema_.conditions.at(0).items()) {
    parts.push_back((parts.empty() ? "" : field.key() + '=') +
                    as_token(to_display_string(field_in(row, field.key())), "%/"));
  }
  const auto tag = join(parts, ".");

  std::string lines;
  const auto& ranking = row.at("ranking");
  for (std::size_t place = 0; place < ranking.size(); ++place) {
    lines += fmt::format("{} Q0 {} {} {} {}\n", query, as_token(to_display_string(ranking[place])), place + 1,
                         ranking.size() - place, tag);
  }
  write_(fmt::format("run.{}.trec", tag), lines);
  if (row.at("target").is_string() && judged_.insert(query).second) {
    write_("qrels.txt", fmt::format("{} 0 {} 1\n", query, as_token(text_at(row, "target"))));
  }
}

}  // namespace understudy::report
