#include "studies/persona/report/report.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "studies/persona/report/blind_test.hpp"
#include "studies/persona/report/personality.hpp"

namespace understudy::report {
namespace {

class persona_digest final : public summary_builder {
public:
  explicit persona_digest(const summary_sources& run)
      : design_(run.design), rules_{run.rules}, files_{run.files} {}

  std::vector<std::string> files() const override {
    return {"thoughts.jsonl", "models.jsonl", "questionnaire.jsonl", "interviews.jsonl", "ratings.jsonl"};
  }

  void add_row(std::string_view file, const json& row) override {
    if (file == "thoughts.jsonl") {
      ++thoughts_;
      thoughts_one_by_one_ += row.at("one_by_one") == true ? 1 : 0;
    } else if (file == "questionnaire.jsonl") {
      personality_.add(row);
    } else {
      rows_[std::string{file}].push_back(row);
    }
  }

  void finish(json& summary) override {
    const auto& cases = rows_["interviews.jsonl"];
    summary["annotation"] = {{"thoughts", thoughts_}, {"one_by_one", thoughts_one_by_one_}};
    summary["models"] = rows_["models.jsonl"];
    summary["questionnaire"] = personality_.document(design_, rules_);
    summary["ratings"] = digest_ratings(cases, rows_["ratings.jsonl"], design_, rules_);
    if (files_ && !cases.empty()) {
      files_("rating_sheet.html", render_rating_sheet(cases, design_.at("data").at("japanese")));
    }
    if (const auto unmatched = count_at(summary.at("ratings"), "unmatched").value_or(0); unmatched > 0) {
      summary["warnings"].push_back(fmt::format(
          "Left out {} of answers that this run does not have. They need the experiment that made the sheet.",
          counted(unmatched, "rating")));
    }
    summary["finding"] = finding(summary);
  }

private:
  std::string finding(const json& summary) const {
    std::vector<std::string> sentences{design_.at("metrics").empty() ? "" : text_at(summary, "finding"),
                                       personality_finding(summary.at("questionnaire"))};
    std::erase(sentences, "");
    return !sentences.empty()
               ? join(sentences, " ")
               : fmt::format("It has written {}, tuned {} and made {} to rate.",
                             counted(thoughts_, "thought"), counted(summary.at("models").size(), "model"),
                             counted(count_at(summary.at("ratings"), "cases").value_or(0), "case"));
  }

  json design_;
  inference rules_;
  export_sink files_;
  std::size_t thoughts_ = 0;
  std::size_t thoughts_one_by_one_ = 0;
  personality_digest personality_;
  /// By file. There are a few for each speaker and arm.
  std::map<std::string, std::vector<json>> rows_;
};

section models_section(const json& models) {
  section made{.table = {"tuned models", {{"speaker", "method", "learning rate", "model"}}}};
  for (const auto& one : models) {
    made.table.rows.push_back({one.at("speaker"), one.at("method"),
                               one.contains("learning_rate") ? to_text(one.at("learning_rate")) : "-",
                               one.at("model")});
  }
  return models.empty() ? section{} : made;
}

}  // namespace

study_report persona_chapter() {
  return {make_builder<persona_digest>, [](const json& summary, std::vector<section> all) {
            std::ranges::move(personality_sections(summary.at("questionnaire")), std::back_inserter(all));
            std::ranges::move(rating_sections(summary.at("ratings")), std::back_inserter(all));
            all.push_back(models_section(summary.at("models")));
            return all;
          }};
}

}  // namespace understudy::report

understudy::report::study_report understudy::persona::define_report() {
  return report::persona_chapter();
}
