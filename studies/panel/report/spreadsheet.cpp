#include "studies/panel/report/spreadsheet.hpp"

#include <cmath>
#include <set>

namespace understudy::report::panel {
namespace {

bool has_row(const respondent& who, const json& about) {
  return std::ranges::any_of(who.rows, [&](const json& row) {
    return row.at("concept").is_null() || row.at("concept") == about.at("id");
  });
}

/// `row` is null if there is no answer, which leaves the cells empty.
void add_cells(json& line, const question& asked, const std::string& heading, const json& row) {
  if (asked.type == "multi" || asked.type == "rank") {
    const auto given = row.is_null() ? reading{} : reading::of_row(asked, row);
    for (std::size_t option = 0; option < asked.options.size(); ++option) {
      line[heading + '.' + asked.options[option]] =
          row.is_null() ? json() : json(std::abs(std::lround(given.standing_of(option))));
    }
    return;
  }
  line[heading] = member(row, asked.is_numeric() ? "value" : "answer");
  if (asked.type == "review" || asked.by_similarity) {
    line[heading + ".text"] = member(row, "text");
  }
}

}  // namespace

spreadsheet::spreadsheet(const json& data, const std::vector<question_findings>& findings,
                         const export_sink& files)
    : findings_{findings},
      respondents_(data.at("concepts").size()),
      concepts_(data.at("concepts")),
      file_{"respondents.csv", files} {
  std::set<std::string> taken{"user", "concept", "weight"};
  // A name that is taken gets a prefix.
  const auto claim = [&](std::string name, std::string_view prefix) {
    while (!taken.insert(name).second) {
      name.insert(0, prefix);
    }
    return name;
  };
  for (const auto& each : findings) {
    headings_.push_back(claim(each.asked().id, "question."));
  }
  for (const std::string column : data.at("columns")) {
    columns_.emplace_back(column, claim(column, "person."));
  }
}

void spreadsheet::count_response(const respondent& who) {
  for (std::size_t about = 0; about < concepts_.size(); ++about) {
    if (has_row(who, concepts_.at(about))) {
      respondents_[about].add(who.cell, who.weight());
    }
  }
}

void spreadsheet::reweight(const strata& panel) {
  std::ranges::for_each(respondents_, [&](auto& each) { each.settle(panel); });
}

void spreadsheet::add(const respondent& who) {
  json person{{"user", who.id}, {"concept", nullptr}, {"weight", who.record.at("weight")}};
  for (const auto& [column, heading] : columns_) {
    const auto& shown = member(who.record.at("attributes"), column);
    person[heading] = shown.is_null() ? member(who.record.at("hidden"), column) : shown;
  }
  for (std::size_t about = 0; about < concepts_.size(); ++about) {
    if (!has_row(who, concepts_.at(about))) {
      continue;
    }
    auto line = person;
    const auto& id = concepts_.at(about).at("id");
    line["concept"] = id;
    line["weight"] = who.weight() * respondents_[about].factor(who.cell);
    for (std::size_t place = 0; const auto& each : findings_) {
      const auto& asked = each.asked();
      const auto& heading = headings_[place++];
      const auto found = std::ranges::find_if(who.rows, [&](const json& row) {
        return row.at("question").get_ref<const std::string&>() == asked.id &&
               (asked.across_concepts || row.at("concept") == id);
      });
      static const json none;
      add_cells(line, asked, heading, found == who.rows.end() ? none : *found);
      if (each.is_reweighted()) {
        line[heading + ".weight"] =
            found == who.rows.end() ? json() : json(each.weight_of(who, asked.across_concepts ? 0 : about));
      }
    }
    file_.write(writer_.line(line));
  }
}

}  // namespace understudy::report::panel
