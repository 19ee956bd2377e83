#include "studies/persona/rows.hpp"

namespace understudy::persona {

using report::unless_null;

void to_json(json& out, const reply_row& row) {
  out = {{"speaker", row.speaker},   {"method", row.method},
         {"dialogue", row.dialogue}, {"line", row.line},
         {"text", row.text},         {"reference", row.reference},
         {"thought", row.thought},   {"thinks", !row.thought.empty()},
         {"cut_off", row.cut_off}};
  if (!row.scores.is_null()) {
    out["scores"] = row.scores;
  }
}

void to_json(json& out, const thought_row& row) {
  out = {{"speaker", row.speaker},
         {"dialogue", row.dialogue},
         {"line", row.line},
         {"thought", row.thought},
         {"text", row.text},
         {"one_by_one", row.one_by_one},
         {"fate", thought_fate_names[row.fate]}};
  const auto name_of = [](std::optional<verdict> rating) { return rating ? verdict_names[*rating] : ""; };
  for (const auto& [name, text] : std::initializer_list<std::pair<const char*, std::string_view>>{
           {"rating", name_of(row.rating)},
           {"decoy_rating", name_of(row.decoy_rating)},
           {"draft", row.draft},
           {"problem", row.problem}}) {
    if (!text.empty()) {
      out[name] = text;
    }
  }
}

void from_json(const json& in, thought_row& row) {
  row = {in.at("speaker"),
         in.at("dialogue"),
         in.at("line"),
         in.at("thought"),
         in.at("text"),
         in.at("one_by_one"),
         thought_fate_names.find(text_at(in, "fate")).value_or(thought_fate::kept),
         verdict_names.find(text_at(in, "rating")),
         verdict_names.find(text_at(in, "decoy_rating")),
         text_at(in, "draft"),
         text_at(in, "problem")};
}

void to_json(json& out, const model_row& row) {
  out = {{"speaker", row.speaker}, {"method", row.method}, {"model", row.model}};
  out.update(row.details);
}

void from_json(const json& in, model_row& row) {
  row = {in.at("speaker"), in.at("method"), in.at("model"), in};
}

void to_json(json& out, const answer_row& row) {
  out = {{"speaker", row.speaker},
         {"method", row.method},
         {"form", row.form},
         {"item", row.item},
         {"trait", row.trait},
         {"text", row.text},
         {"answer", report::or_null(row.answer)},
         {"score", report::or_null(row.score)}};
}

void from_json(const json& in, answer_row& row) {
  row = {in.at("speaker"),
         in.at("method"),
         in.at("form"),
         in.at("item"),
         in.at("trait"),
         in.at("text"),
         unless_null<int>(in.at("answer")),
         unless_null<int>(in.at("score"))};
}

void to_json(json& out, const named_traits& traits) {
  for (std::size_t trait = 0; trait < traits.scores.size(); ++trait) {
    out[datasets::trait_names.at(trait)] = traits.scores.at(trait);
  }
}

void from_json(const json& in, named_traits& traits) {
  std::ranges::transform(datasets::trait_names, traits.scores.begin(),
                         [&](std::string_view name) { return member(in, name).get<double>(); });
}

void to_json(json& out, const interview_row& row) {
  out = {{"speaker", row.speaker},
         {"method", row.method},
         {"case", row.case_id},
         {"right", row.right},
         {"judges_choice", report::or_null(row.judges_choice)},
         {"choices", row.choices},
         {"answers", row.answers},
         {"charts", row.charts}};
}

void from_json(const json& in, interview_row& row) {
  row = {in.at("speaker"),
         in.at("method"),
         in.at("case"),
         in.at("right"),
         unless_null<std::string>(in.at("judges_choice")),
         in.at("choices"),
         in.at("answers"),
         in.at("charts")};
}

void to_json(json& out, const rating_row& row) {
  out = {{"rater", row.rater}, {"case", row.case_id}, {"choice", row.choice}};
}

void from_json(const json& in, rating_row& row) {
  row = {in.at("rater"), in.at("case"), in.at("choice")};
}

}  // namespace understudy::persona
