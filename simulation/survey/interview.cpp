#include "simulation/survey/interview.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simulation/survey/concepts.hpp"

namespace understudy::survey {
namespace {

void mark_as_missing(response& row, const simulation::unusable_reply& failure) {
  row.answer = nullptr;
  row.value.reset();
  row.text.reset();
  row.cut_off = failure.fault == simulation::reply_fault::cut_off;
  row.missing = simulation::reply_fault_names[failure.fault];
}

}  // namespace

stimulus render_stimulus(const simulation::prompt_set& prompts, const stimulus& about) {
  try {
    return {about.id,
            prompts.render("concept", {{"text", about.text}, {"details", named_values(about.details)}}),
            json::object(), about.image};
  } catch (const simulation::unit_failure& empty) {
    throw simulation::unit_failure{
        fmt::format("{} Make it show something of the concept \"{}\".", empty.what(), about.id)};
  }
}

shared_stimuli share_stimuli(std::vector<stimulus> rendered) {
  return std::make_shared<const std::vector<stimulus>>(std::move(rendered));
}

void share_opening(chat_request& opening) {
  opening.shared_messages = opening.messages.size() - (opening.messages.back().speaker == role::user ? 1 : 0);
}

void interview::set_shared(bool is_shared) {
  conversation_.shared_messages = 0;
  if (is_shared) {
    share_opening(conversation_);
  }
}

task<std::vector<response>> interview::ask_page(simulation::context& ctx,
                                                std::vector<posed_question> questions, bool has_more) {
  const auto& first = *questions.front().source;
  order_.concept_id = first.is_per_concept() ? stimuli_->front().id : "";
  shown_page page{questions, *stimuli_, order_};
  auto conversation = with_page(page, first);
  auto request = conversation;
  request.schema = page.schema();
  request.step.value().is_last = !has_more;
  // A lone question has no conversation to cache.
  request.is_schema_optional &= has_more || conversation_.step.has_value();

  failure_.reset();
  try {
    const auto reply =
        co_await simulation::ask(ctx, std::move(request), {order_.respondent + '/' + first.id},
                                 {.validate = [&](const chat_reply& offered) { return page.read(offered); },
                                  .is_persons_words = true,
                                  .asks_for_shorter = true});
    if (reply.placeholder_kind != placeholder::no) {
      page.fill_in(reply);
    }
  } catch (const simulation::unusable_reply& failure) {
    failure_ = failure;
  }

  auto rows = page.rows();
  for (std::size_t index = 0; index < rows.size(); ++index) {
    // The valid answers of a page are kept, but a lone reply that was rejected has none.
    if (failure_ && (rows.size() == 1 || !rows[index].has_answer())) {
      mark_as_missing(rows[index], *failure_);
    } else if (questions[index].source->is_rated()) {
      co_await rate(ctx, questions[index], rows[index]);
    }
  }
  remember(std::move(conversation), page, questions, rows);
  co_return rows;
}

task<response> interview::ask(simulation::context& ctx, const question& question) {
  auto rows = co_await ask_page(ctx, {{&question, question.text}});
  if (failure_) {
    throw simulation::unusable_reply{*failure_};
  }
  co_return std::move(rows.front());
}

task<> interview::rate(simulation::context& ctx, const posed_question& question, response& row) try {
  const auto& rater = state_.raters.at(question.source->id);
  if (rater.can_rate()) {
    co_await rater.rate(ctx, row, *stimuli_,
                        {fmt::format("{}/{}/rating", order_.respondent, row.question_id)});
    co_return;
  }
  auto closed = rater.closed_question();
  closed.text = question.text;
  closed.shuffles = question.source->shuffles;
  auto side_interview = *this;
  side_interview.order_.reverses_scales = false;
  rater.set_answer(row, co_await side_interview.ask(ctx, closed), "respondent");
} catch (const simulation::unusable_reply& failure) {
  failure_ = failure;
  mark_as_missing(row, failure);
}

void interview::recall(std::vector<posed_question> questions, std::span<const response> rows) {
  const shown_page page{questions, *stimuli_, order_};
  remember(with_page(page, *questions.front().source), page, questions, rows);
}

chat_request interview::with_page(const shown_page& page, const question& first) const {
  const bool shows_concept = !has_shown_stimuli_ && first.is_per_concept();
  auto [text, remembered_bytes, has_json_form] =
      page.prompt(state_.setup.prompts, shows_concept ? stimuli_->front().text : "", !has_shown_stimuli_);
  const auto dropped_bytes = text.size() - remembered_bytes;
  auto request = conversation_;
  request.is_schema_optional = has_json_form && !page.needs_schema();
  if (auto& last = request.messages.back(); last.speaker == role::user) {
    last.text += "\n\n" + text;
  } else {
    request.messages.push_back({role::user, std::move(text)});
  }
  const bool is_forgotten = page.is_forgotten();
  const auto& repeated = is_forgotten ? conversation_.messages : request.messages;
  request.step = {repeated.size() - 1, repeated.back().text.size() - (is_forgotten ? 0 : dropped_bytes)};
  if (shows_concept) {
    show_picture(request, stimuli_->front());
  }
  page.show_pictures(request, *stimuli_, !has_shown_stimuli_);
  return request;
}

void interview::remember(chat_request request, const shown_page& page,
                         std::span<const posed_question> questions, std::span<const response> rows) {
  auto transcript = page.transcript(rows);
  if (transcript.empty()) {
    return;
  }
  conversation_ = std::move(request);
  conversation_.messages.back().text.resize(conversation_.step.value().bytes);
  conversation_.messages.push_back({role::assistant, std::move(transcript)});
  has_shown_stimuli_ |= std::ranges::any_of(questions, [](const posed_question& each) {
    return each.source->is_per_concept() || each.source->across_concepts;
  });
}

}  // namespace understudy::survey
