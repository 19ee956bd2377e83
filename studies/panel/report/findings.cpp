#include "studies/panel/report/findings.hpp"

#include <ranges>

#include "core/text.hpp"
#include "report/comparison.hpp"

namespace understudy::report::panel {
namespace {

/// With more concepts than this, only the comparisons of the first and of the leader are listed.
constexpr std::size_t all_paired_concepts_max = 10;
/// Weights cannot make fewer than this share of the panel stand for all of it.
constexpr double response_rate_min = 0.2;
constexpr std::size_t quote_bytes_max = 400;

}  // namespace

json quote_of(const json& row) {
  return {{"user", row.at("user")}, {"text", abbreviate(text_at(row, "text"), quote_bytes_max)}};
}

question_findings::question_findings(question asked, const json& data, inference rules)
    : asked_{std::move(asked)}, segments_(data.at("segments")), rules_{rules}, groups_(segments_.size()) {
  for (const auto& each : data.at("concepts")) {
    concepts_.push_back(each.at("id"));
  }
  totals_.resize(asked_.across_concepts ? 1 : concepts_.size());
  respondents_.resize(totals_.size());
  is_withheld_.resize(totals_.size());
  quotes_.resize(totals_.size(), json::array());
  for (std::size_t first = 0; asked_.type != "text" && first < concepts_.size(); ++first) {
    for (auto second = first + 1; second < concepts_.size(); ++second) {
      contests_.push_back({first, second});
    }
  }
}

std::size_t question_findings::place_of(const json& concept_id) const {
  return concept_id.is_null()
             ? 0
             : std::ranges::find(concepts_, concept_id.get_ref<const std::string&>()) - concepts_.begin();
}

void question_findings::visit_answers(const respondent& who,
                                      const std::function<void(const json&, const reading&)>& on_row,
                                      const std::function<void(contest&, double)>& on_contest) {
  std::vector<std::optional<double>> by_concept(concepts_.size());
  for (const auto& row : who.rows) {
    if (row.at("question").get_ref<const std::string&>() != asked_.id ||
        is_withheld_[place_of(row.at("concept"))]) {
      continue;
    }
    const auto given = reading::of_row(asked_, row);
    on_row(row, given);
    by_concept[place_of(row.at("concept"))] = given.value;
    for (std::size_t place = 0; asked_.across_concepts && place < concepts_.size(); ++place) {
      by_concept[place] = given.standing_of(place);
    }
  }
  for (auto& each : contests_) {
    if (const auto& [left, right] = std::tie(by_concept[each.first], by_concept[each.second]);
        left && right) {
      on_contest(each, *left - *right);
    }
  }
}

void question_findings::count_response(const respondent& who) {
  visit_answers(
      who,
      [&](const json& row, const reading&) {
        respondents_[place_of(row.at("concept"))].add(who.cell, who.weight());
      },
      [&](contest& each, double) { each.respondents.add(who.cell, who.weight()); });
}

void question_findings::reweight(const strata& panel, bool has_ended) {
  for (auto& each : contests_) {
    each.respondents.settle(panel);
  }
  for (std::size_t about = 0; about < respondents_.size(); ++about) {
    auto& own = respondents_[about];
    own.settle(panel);
    if (!has_ended || own.count() == panel.panel_size()) {
      continue;
    }
    is_withheld_[about] =
        static_cast<double>(own.count()) < response_rate_min * static_cast<double>(panel.panel_size());
    dispositions_.push_back({{"concept", asked_.across_concepts ? json() : json(concepts_[about])},
                             {"asked", panel.panel_size()},
                             {"answered", own.count()},
                             {"withheld", static_cast<bool>(is_withheld_[about])},
                             {"groups", own.dispositions(panel)}});
  }
}

void question_findings::add(const respondent& who) {
  visit_answers(
      who, [&](const json& row, const reading& given) { add_row(who, row, given); },
      [&](contest& each, double difference) {
        each.difference.add(difference, who.weight() * each.respondents.factor(who.cell));
      });
}

void question_findings::add_row(const respondent& who, const json& row, const reading& given) {
  const auto about = place_of(row.at("concept"));
  const auto weight = weight_of(who, about);
  totals_[about].add(given, weight);
  for (std::size_t segment = 0; segment < groups_.size(); ++segment) {
    const auto& group = who.record.at("groups").at(segment).get_ref<const std::string&>();
    groups_[segment].try_emplace(group, totals_.size()).first->second[about].add(given, weight);
  }
  if (!row.at("text").is_null() && quotes_[about].size() < quotes_max) {
    quotes_[about].push_back(quote_of(row));
  }
  if (asked_.by_similarity) {
    rated_by_ = row.value("rated_by", "similarity");
  }
}

json question_findings::document() const {
  json made{{"id", asked_.id},
            {"text", asked_.text},
            {"type", asked_.type},
            {"rated_by", rated_by_.empty() ? json() : json(rated_by_)},
            {"results", json::array()},
            {"segments", json::array()},
            {"comparisons", describe_contests()},
            {"off_topic", missing_.contains("off_topic") ? missing_.at("off_topic") : 0},
            {"missing", missing_},
            {"dispositions", dispositions_}};
  for (std::size_t about = 0; about < totals_.size(); ++about) {
    made["results"].emplace_back(describe(totals_[about], about, json::object()))["quotes"] = quotes_[about];
  }
  for (std::size_t segment = 0; segment < groups_.size(); ++segment) {
    for (const std::string group : segments_.at(segment).at("groups")) {
      const auto found = groups_[segment].find(group);
      for (std::size_t about = 0; found != groups_[segment].end() && about < totals_.size(); ++about) {
        made["segments"].push_back(describe(
            found->second[about], about, {{"column", segments_.at(segment).at("column")}, {"group", group}}));
      }
    }
  }
  return made;
}

json question_findings::describe(const tally& counted, std::size_t about, json fields) const {
  fields["concept"] = asked_.across_concepts ? json() : json(concepts_[about]);
  fields.update(counted.describe(asked_, rules_.level()));
  return fields;
}

/// Of equals, the first by id, as in the headline.
std::size_t question_findings::leader() const {
  return std::ranges::min(std::views::iota(std::size_t{0}, concepts_.size()), {}, [&](std::size_t place) {
    const auto& own = totals_[asked_.across_concepts ? 0 : place];
    const auto test_outcome = asked_.across_concepts ? own.standing_of(place) : own.mean().estimate().mean;
    return std::tuple{own.mean().count() == 0, -test_outcome, concepts_[place]};
  });
}

// The correction is over all pairs, listed or not, since it is the answers that pick the leader.
json question_findings::describe_contests() const {
  auto all = json::array();
  for (const auto& each : contests_) {
    const auto gap = each.difference.estimate(rules_.level());
    auto& test = all.emplace_back(json{{"concept", concepts_[each.first]},
                                       {"against", concepts_[each.second]},
                                       {"n", gap.n},
                                       {"difference", gap.n > 0 ? json(gap.mean) : json()}});
    test.update(describe_intervals(gap));
    test.update({{"p", each.difference.p_value()}, {"p_two_sided", each.difference.p_value()}});
  }
  add_holm_correction(all, rules_.significance);
  if (concepts_.size() > all_paired_concepts_max && !all.empty()) {
    std::erase_if(all.get_ref<json::array_t&>(), [&, best = concepts_[leader()]](const json& test) {
      const auto own = text_at(test, "concept");
      return own != concepts_.front() && own != best && text_at(test, "against") != best;
    });
  }
  return all;
}

}  // namespace understudy::report::panel
