#include "studies/persona/annotation.hpp"

#include "simulation/ask.hpp"
#include "studies/persona/thoughts.hpp"

namespace understudy::persona {
namespace {

/// By a line's number. A thought that the judge did not rate is absent.
using verdicts = std::map<std::size_t, verdict>;

std::string verdict_field(std::size_t number) {
  return fmt::format("line_{}", number);
}

/// The thoughts of one dialogue, on their way from the annotator past the judge.
class dialogue_annotation {
public:
  dialogue_annotation(simulation::context& ctx, const simulation::prompt_set& prompts, const speaker& person,
                      const std::string& dialogue_id)
      : ctx_{ctx}, prompts_{prompts}, person_{person}, lines_{person.load(ctx, dialogue_id)} {
    for (std::size_t place = 0; place < lines_.size(); ++place) {
      if (lines_[place].is_own) {
        rows_.push_back({person.id, dialogue_id, place + 1, "", lines_[place].text});
      }
    }
  }

  const std::vector<thought_row>& rows() const { return rows_; }

  task<> write() {
    const auto thoughts = co_await annotate_dialogue(ctx_, prompts_, person_, lines_);
    std::vector<task<ack>> single_calls;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (thoughts) {
        rows_[i].thought = thoughts->at(i);
      } else {
        single_calls.push_back(write_alone(rows_[i]));
      }
    }
    co_await when_all(std::move(single_calls));
  }

  /// Has the judge rate each thought in the place of the next, which shows how much it passes by chance.
  task<> rate_decoys() {
    auto decoys = rows_with_thoughts();
    if (decoys.size() < 2) {
      co_return;
    }
    for (std::size_t i = 1; i < decoys.size(); ++i) {
      std::swap(decoys.front().thought, decoys[i].thought);
    }
    for (const auto& [number, rating] : co_await rate(decoys, "decoys")) {
      row_at(number).decoy_rating = rating;
    }
  }

  /// A rewritten thought is rated again, and dropped if it is still poor.
  task<> review(poor_thought_action action) {
    std::vector<task<ack>> rewrites;
    for (const auto& [number, rating] : co_await rate(rows_with_thoughts(), "rate")) {
      auto& row = row_at(number);
      row.rating = rating;
      if (rating != verdict::good && action == poor_thought_action::rewrite) {
        rewrites.push_back(rewrite(row));
      } else if (rating != verdict::good && action == poor_thought_action::drop) {
        drop(row);
      }
    }
    co_await when_all(std::move(rewrites));
    auto rewritten = rows_;
    std::erase_if(rewritten, [](const thought_row& row) { return row.fate != thought_fate::rewritten; });
    for (const auto& [number, rating] : co_await rate(rewritten, "rate again")) {
      if (rating != verdict::good) {
        drop(row_at(number));
      }
    }
  }

  /// `imported` has thoughts by their lines' numbers.
  void replace_with(const json& imported) {
    for (auto& row : rows_) {
      if (const auto& thought = member(imported, std::to_string(row.line)); !thought.is_null()) {
        row = {row.speaker, row.dialogue, row.line, thought, row.text, false, thought_fate::imported};
      }
    }
  }

private:
  thought_row& row_at(std::size_t number) { return *std::ranges::find(rows_, number, &thought_row::line); }

  std::vector<thought_row> rows_with_thoughts() const {
    auto rows = rows_;
    std::erase_if(rows, [](const thought_row& row) { return row.thought.empty(); });
    return rows;
  }

  static void drop(thought_row& row) {
    row.draft = row.draft.empty() ? row.thought : row.draft;
    row.thought.clear();
    row.fate = thought_fate::dropped;
  }

  task<ack> write_alone(thought_row& row) try {
    row.thought =
        co_await annotate_last_line(ctx_, prompts_, person_, std::span{lines_}.first(row.line), std::nullopt);
    row.one_by_one = true;
    co_return ack{};
  } catch (const simulation::unit_failure& failure) {
    row.fate = thought_fate::missing;
    row.problem = failure.what();
    co_return ack{};
  }

  task<ack> rewrite(thought_row& row) try {
    auto so_far = lines_;
    so_far.resize(row.line);
    so_far.back().thought = row.draft = row.thought;
    row.thought = co_await annotate_last_line(ctx_, prompts_, person_, so_far, row.rating);
    row.fate = thought_fate::rewritten;
    co_return ack{};
  } catch (const simulation::unit_failure&) {
    drop(row);
    co_return ack{};
  }

  /// One call, which shows the whole dialogue with only these thoughts.
  task<verdicts> rate(std::vector<thought_row> rows, std::string step_name) try {
    if (rows.empty()) {
      co_return verdicts{};
    }
    auto shown = lines_;
    json fields;
    for (const auto& row : rows) {
      shown[row.line - 1].thought = row.thought;
      fields[verdict_field(row.line)] = setting::one_of(verdict_names.all());
    }
    const simulation::reply_schema schema{simulation::closed_object(fields)};
    auto request =
        simulation::message_to("thought_judge", prompts_.render("rate", dialogue_values(person_, shown)), 0);
    request.schema = schema.text();
    const auto reply = co_await simulation::ask(ctx_, std::move(request), {std::move(step_name)},
                                                {[&](const chat_reply& attempt) {
                                                  const auto read = schema.read(attempt.text);
                                                  return read ? "" : read.error();
                                                }});
    const auto labels = schema.read(reply.text).value();
    verdicts ratings;
    for (const auto& row : rows) {
      ratings[row.line] = reply.placeholder_kind == placeholder::expensive
                              ? verdict::unrelated
                              : verdict_names.find(text_at(labels, verdict_field(row.line))).value();
    }
    co_return ratings;
  } catch (const simulation::unit_failure&) {
    co_return verdicts{};
  }

  simulation::context& ctx_;
  const simulation::prompt_set& prompts_;
  const speaker& person_;
  dialogue lines_;
  /// One for each of the speaker's lines.
  std::vector<thought_row> rows_;
};

}  // namespace

std::string annotation_id(const speaker& person, const std::string& dialogue_id) {
  return fmt::format("{}/annotate/{}", person.slug, dialogue_id);
}

task<> annotate(simulation::context& ctx, const study_settings& settings,
                const simulation::prompt_set& prompts, const speaker& person, std::string dialogue_id) {
  dialogue_annotation annotation{ctx, prompts, person, dialogue_id};
  // Imported thoughts come last, so that the calls for the others are those that an earlier run has bought.
  const auto imported = ctx.input(person.imported_thoughts_name(dialogue_id));
  if (imported.size() < annotation.rows().size()) {
    co_await annotation.write();
    if (!settings.thought_judge.empty()) {
      if (std::ranges::count(person.part(split_part::validation), dialogue_id) > 0) {
        co_await annotation.rate_decoys();
      }
      co_await annotation.review(settings.poor_thoughts);
    }
  }
  annotation.replace_with(imported);
  std::vector<std::string> thoughts;
  for (const auto& row : annotation.rows()) {
    ctx.emit_to(thoughts_file, row);
    thoughts.push_back(row.thought);
  }
  ctx.set_result(thoughts);
}

dialogue load_annotated(simulation::context& ctx, const speaker& person, const std::string& dialogue_id) {
  const auto thoughts = ctx.result_of(annotation_id(person, dialogue_id));
  auto lines = person.load(ctx, dialogue_id);
  for (std::size_t next = 0; auto& each : lines) {
    each.thought = each.is_own && next < thoughts.size() ? to_display_string(thoughts.at(next++)) : "";
  }
  return lines;
}

}  // namespace understudy::persona
