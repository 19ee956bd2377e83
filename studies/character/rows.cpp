#include "studies/character/rows.hpp"

#include "report/estimates.hpp"

namespace understudy::character {
namespace {

arm method_of(const json& row) {
  return arm_names.find(text_at(row, "method")).value();
}

void add_check(json& row, const rule_check& check) {
  to_json(row, check);
  row["scores"] = check.scores();
}

}  // namespace

void to_json(json& out, const test_row& row) {
  out = {{"method", arm_names[row.method]},
         {"rule", row.rule},
         {"question", row.question},
         {"sample", row.sample},
         {"text", row.text},
         {"cut_off", row.cut_off}};
  add_check(out, row.check);
  out["wording"] = report::or_null(row.wording);
}

void from_json(const json& in, test_row& row) {
  row = {method_of(in),        in.at("rule"),
         in.at("question"),    in.at("sample"),
         in.at("text"),        member(in, "cut_off") == true,
         in.get<rule_check>(), report::unless_null<std::string>(member(in, "wording"))};
}

void to_json(json& out, const drift_row& row) {
  out = {{"method", arm_names[row.method]},  {"rule", row.rule},
         {"conversation", row.conversation}, {"turn", row.turn},
         {"question", row.question},         {"text", row.text}};
  add_check(out, row.check);
}

void from_json(const json& in, drift_row& row) {
  row = {method_of(in),     in.at("rule"), in.at("conversation"), in.at("turn"),
         in.at("question"), in.at("text"), in.get<rule_check>()};
}

}  // namespace understudy::character
