#include "studies/panel/report/report.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "studies/panel/report/dispositions.hpp"
#include "studies/panel/report/headline.hpp"
#include "studies/panel/report/sections.hpp"
#include "studies/panel/report/spreadsheet.hpp"
#include "studies/panel/report/themes.hpp"
#include "studies/panel/report/validation.hpp"

namespace understudy::report::panel {
namespace {

std::vector<question_findings> findings_for(const json& data, const inference& rules) {
  std::vector<question_findings> all;
  for (const auto& asked : data.at("questions")) {
    all.emplace_back(asked.get<question>(), data, rules);
  }
  return all;
}

/// Revision 1 of the study gave an answer that was off the topic a rating.
bool has_answer(const json& row) {
  return !row.at("answer").is_null() && row.at("off_topic") != true;
}

/// Holds one respondent's rows at a time, so its size does not grow with the panel.
class panel_digest final : public summary_builder {
public:
  explicit panel_digest(const summary_sources& run)
      : run_{run},
        data_(run.design.at("data")),
        strata_{data_},
        findings_{findings_for(data_, run.rules)},
        humans_{run.input("human answers"), findings_, run.rules.level()} {
    if (run.files && !findings_.empty()) {
      sheet_.emplace(data_, findings_, run.files);
    }
    bool has_gaps = !run.is_whole;
    run.for_each_row("missing.jsonl", [&](const json& row) {
      has_gaps = true;
      findings_of(row).add_missing(row.at("reason"));
    });
    if (has_gaps) {
      reweight();
    }
    for_each_respondent([&](const respondent& who) { add(who); });
  }

  std::vector<std::string> files() const override {
    return {"baseline.jsonl", "back_test.jsonl", "themes.jsonl"};
  }

  void add_row(std::string_view file, const json& row) override {
    if (file == "baseline.jsonl") {
      if (has_answer(row)) {
        humans_.add_baseline(row);
      }
    } else if (file == "back_test.jsonl") {
      back_test_.push_back(row);
      back_test_.back().update({{"text", nullptr}, {"real_text", nullptr}});
    } else if (row.contains("user")) {
      const auto& own = findings_of(row);
      themes_.add(row, own.weight_of(load(row.at("user")), own.place_of(row.at("concept"))));
    } else {
      themes_.add(row, 0);
    }
  }

  void finish(json& summary) override {
    if (sheet_) {
      sheet_->finish();
    }
    summary["questions"] = json::array();
    for (const auto& each : findings_) {
      auto found = each.document();
      found["themes"] = themes_.document(each.asked().id, found.at("results"), run_.rules.level());
      add_scores(summary, each.asked(), found);
      summary["questions"].push_back(std::move(found));
    }
    auto& validation = summary["validation"] = json::array();
    humans_.describe(validation);
    describe_back_test(back_test_, run_.rules.level(), validation);
    std::ranges::move(warnings_on_missing_answers(summary), std::back_inserter(summary["warnings"]));
    summary["finding"] = headline_of(summary);
  }

private:
  question_findings& findings_of(const json& row) {
    return *std::ranges::find(findings_, text_at(row, "question"),
                              [](const auto& each) { return each.asked().id; });
  }

  respondent load(const std::string& user) {
    respondent who{user, run_.input("person/" + user)};
    who.cell = strata_.cell_of(who.record);
    return who;
  }

  /// One person's rows are stored together.
  void for_each_respondent(const std::function<void(const respondent&)>& visit) {
    respondent current;
    const auto end_current = [&] {
      if (!current.rows.empty()) {
        visit(current);
      }
    };
    run_.for_each_row("", [&](const json& row) {
      if (const auto& user = row.at("user").get_ref<const std::string&>(); user != current.id) {
        end_current();
        current = load(user);
      }
      if (has_answer(row)) {
        current.rows.push_back(row);
      }
    });
    end_current();
  }

  void reweight() {
    for_each_respondent([&](const respondent& who) {
      std::ranges::for_each(findings_, [&](auto& each) { each.count_response(who); });
      if (sheet_) {
        sheet_->count_response(who);
      }
    });
    std::ranges::for_each(findings_, [&](auto& each) { each.reweight(strata_, run_.has_ended); });
    if (sheet_) {
      sheet_->reweight(strata_);
    }
  }

  void add(const respondent& who) {
    for (auto& each : findings_) {
      each.add(who);
    }
    humans_.add(who);
    if (sheet_) {
      sheet_->add(who);
    }
  }

  /// As other studies give them.
  static void add_scores(json& summary, const question& asked, const json& found) {
    for (std::size_t about = 0; asked.is_numeric() && about < found.at("results").size(); ++about) {
      for (const auto* name : {"mean", "ci95", "ci", "ci_level", "n"}) {
        if (const auto& result = found.at("results").at(about); result.contains(name)) {
          summary.at("conditions").at(about)["scores"][asked.id][name] = result.at(name);
        }
      }
    }
  }

  const summary_sources& run_;
  const json& data_;
  strata strata_;
  std::vector<question_findings> findings_;
  human_check humans_;
  theme_counts themes_;
  std::optional<spreadsheet> sheet_;
  std::vector<json> back_test_;
};

}  // namespace

study_report panel_chapter() {
  return {make_builder<panel_digest>, [](const json& summary, std::vector<section> usual) {
            usual = sections_for(summary);
            return usual;
          }};
}

}  // namespace understudy::report::panel

understudy::report::study_report understudy::panel::define_report() {
  return report::panel::panel_chapter();
}
