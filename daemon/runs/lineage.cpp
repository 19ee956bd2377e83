#include "daemon/runs/lineage.hpp"

#include <unordered_set>

#include "report/lineage.hpp"

namespace understudy::daemon {
namespace {

class running_bill {
public:
  void add_unit(const store::reader& journal, const std::string& run, std::string_view unit) {
    if (std::exchange(last_unit_, unit) == unit) {
      return;
    }
    for (const auto& use : journal.calls(run, unit)) {
      if (counted_.insert(std::hash<std::string>{}(use.key)).second) {
        const auto answer = journal.answer(use.key).value();
        const auto usage = answer.usage.value_or(token_usage{});
        tokens_ += usage.all_input() + usage.output;
        cost_ += answer.cost;
      }
    }
  }

  void write(json& row) const {
    row.update({{"calls", counted_.size()}, {"tokens", tokens_}, {"cost_usd", cost_.usd()}});
  }

private:
  std::string last_unit_;
  std::unordered_set<std::size_t> counted_;
  std::int64_t tokens_ = 0;
  money cost_;
};

}  // namespace

void for_each_candidate(const store::reader& journal, const store::run_record& run,
                        const std::function<void(const json&)>& visit) {
  const report::lineage_digest courses{run.design};
  std::map<std::string, running_bill> bills;
  journal.for_each_row(run.id, text_at(run.design.at("lineage"), "file"),
                       [&](std::string_view unit, json row) {
                         auto& bill = bills[to_text(courses.course_of(row))];
                         bill.add_unit(journal, run.id, unit);
                         bill.write(row);
                         visit(row);
                       });
}

json digest_lineage(const store::reader& journal, const store::run_record& run) {
  report::lineage_digest digest{run.design};
  journal.for_each_row(run.id, text_at(run.design.at("lineage"), "notes"),
                       [&](std::string_view unit, json note) {
                         if (note.contains("baseline")) {
                           running_bill bill;
                           bill.add_unit(journal, run.id, unit);
                           bill.write(note.at("baseline"));
                         }
                         digest.add_note(note);
                       });
  for_each_candidate(journal, run, [&](const json& row) { digest.add_candidate(row); });
  return digest.document();
}

}  // namespace understudy::daemon
