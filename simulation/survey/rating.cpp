#include "simulation/survey/rating.hpp"

#include <numeric>

#include "core/local_name.hpp"
#include "core/text.hpp"
#include "metrics/cosine.hpp"
#include "metrics/survey.hpp"
#include "simulation/ask.hpp"
#include "simulation/survey/shown_page.hpp"

namespace understudy::survey {
namespace {

/// An answer that is less like every anchor than this is off the topic.
constexpr double on_topic_cosine_min = 0.1;
/// Below the input limit of hosted embedding models.
constexpr std::size_t rated_bytes_max = 4000;
constexpr double low_probe_top_share_max = 0.1;
constexpr double high_probe_top_share_min = 0.8;

using embedded_sets = std::vector<std::vector<embedding>>;

std::vector<std::vector<double>> cosines_to(const embedded_sets& anchors, const embedding& text) {
  std::vector<std::vector<double>> cosines;
  for (const auto& set : anchors) {
    std::ranges::transform(set, std::back_inserter(cosines.emplace_back()), [&](const embedding& anchor) {
      return metrics::cosine(text.values, anchor.values);
    });
  }
  return cosines;
}

/// The top two points, or on a scale of two or three the top one.
std::size_t count_top_points(std::size_t points) {
  return points > 3 ? 2 : 1;
}

double top_share(const embedded_sets& anchors, const embedding& text, double temperature) {
  const auto probabilities = metrics::rate_by_similarity(cosines_to(anchors, text), temperature);
  const auto top = std::span{probabilities}.last(count_top_points(probabilities.size()));
  return std::reduce(top.begin(), top.end());
}

/// Whether a rating method passes, given the top-box shares of the low probes and of the high ones.
bool passes(const std::array<metrics::running_mean, 2>& top_shares) {
  return top_shares[0].estimate().mean < low_probe_top_share_max &&
         top_shares[1].estimate().mean > high_probe_top_share_min;
}

/// Without `probes`, each set's end statements are rated by the other sets.
bool similarity_separates_ends(const embedded_sets& anchors, const embedded_sets& probes,
                               double temperature) {
  std::array<metrics::running_mean, 2> top_shares;
  for (std::size_t end = 0; end < probes.size(); ++end) {
    for (const auto& probe : probes[end]) {
      top_shares.at(end).add(top_share(anchors, probe, temperature));
    }
  }
  for (std::ptrdiff_t left_out = 0; probes.empty() && left_out < std::ssize(anchors); ++left_out) {
    auto others = anchors;
    others.erase(others.begin() + left_out);
    top_shares[0].add(top_share(others, anchors[left_out].front(), temperature));
    top_shares[1].add(top_share(others, anchors[left_out].back(), temperature));
  }
  return passes(top_shares);
}

task<embedded_sets> embed_each(simulation::context& ctx, const std::string& model,
                               const std::vector<std::vector<std::string>>& sets) {
  embedded_sets embedded;
  for (const auto& statements : sets) {
    embedded.push_back(co_await ctx.embed(model, statements));
  }
  co_return embedded;
}

}  // namespace

text_rater::text_rater(const question& question, const survey_settings& settings,
                       const simulation::prompt_set& prompts)
    : question_{question}, settings_{settings}, prompts_{prompts}, closed_{question} {
  closed_.elicit = elicitation::answer;
  closed_.shuffles = false;
  if (!question.anchors.empty()) {
    closed_.options = question.anchors.front();
  }
}

task<text_rater> text_rater::prepare(simulation::context& ctx, const question& question,
                                     const survey_settings& settings, const simulation::study_setup& setup) {
  text_rater rater{question, settings, setup.prompts};
  if (question.can_check_anchors()) {
    auto anchors = co_await embed_each(ctx, settings.embedding_model, question.anchors);
    const auto probes = co_await embed_each(ctx, settings.embedding_model, question.probes);
    if (similarity_separates_ends(anchors, probes, settings.similarity_temperature)) {
      rater.anchors_ = std::move(anchors);
    }
  }
  if (rater.anchors_.empty() && may_be_small(setup.model)) {
    rater.can_rate_ = co_await rater.model_separates_ends(ctx);
  }
  co_return rater;
}

/// Without probes, the model is tested on the texts of the first and the last answer. A question that has no
/// such texts cannot be tested.
task<bool> text_rater::model_separates_ends(simulation::context& ctx) const try {
  const auto& texts = question_.anchors.empty() ? question_.options : question_.anchors.back();
  if (texts.empty()) {
    co_return false;
  }
  auto probes = question_.probes;
  if (probes.empty()) {
    probes = {{texts.front()}, {texts.back()}};
  }
  std::array<metrics::running_mean, 2> top_shares;
  for (std::size_t end = 0; end < probes.size(); ++end) {
    for (const auto& probe : probes[end]) {
      const auto rated = co_await answer_by_model(ctx, probe, question_.full_text(), {}, {"probe"});
      const bool is_top =
          question_.has_points()
              ? rated.value > question_.highest() - static_cast<double>(count_top_points(question_.points()))
              : to_display_string(rated.answer) == texts.back();
      top_shares.at(end).add(is_top && rated.placeholder_kind == placeholder::no ? 1 : 0);
    }
  }
  co_return passes(top_shares);
} catch (const simulation::unusable_reply&) {
  co_return false;
}

task<> text_rater::rate(simulation::context& ctx, response& row, const std::vector<stimulus>& concepts,
                        draw label) const {
  auto words = abbreviate(row.text.value(), rated_bytes_max);
  if (anchors_.empty()) {
    const auto text = question_.piped.tags.empty() ? question_.full_text() : text_as_asked(question_, row);
    set_answer(row, co_await answer_by_model(ctx, std::move(words), text, concepts, std::move(label)),
               "model");
  } else {
    co_await rate_by_similarity(ctx, row, std::move(words));
  }
}

void text_rater::set_answer(response& row, const response& closed, std::string rater) const {
  row.answer = closed.answer;
  row.value = closed.value;
  if (closed.value) {
    row.distribution.resize(question_.points());
    row.distribution.at(std::lround(*closed.value) - question_.lowest()) = 1;
  }
  row.rated_by = std::move(rater);
  row.placeholder_kind = std::max(row.placeholder_kind, closed.placeholder_kind);
}

task<> text_rater::rate_by_similarity(simulation::context& ctx, response& row, std::string words) const {
  const auto cosines =
      cosines_to(anchors_, (co_await ctx.embed(settings_.embedding_model, {std::move(words)})).front());
  row.off_topic = std::ranges::all_of(
      cosines, [](const auto& set) { return std::ranges::max(set) < on_topic_cosine_min; });
  if (*row.off_topic) {
    row.answer = nullptr;
    row.missing = "off_topic";
    co_return;
  }
  row.distribution = metrics::rate_by_similarity(cosines, settings_.similarity_temperature);
  auto mean = question_.min.value();
  for (std::size_t point = 0; point < row.distribution.size(); ++point) {
    mean += static_cast<double>(point) * row.distribution[point];
  }
  row.value = std::min(mean, question_.max.value());
  row.answer = *row.value;
  row.rated_by = "similarity";
}

task<response> text_rater::answer_by_model(simulation::context& ctx, std::string words,
                                           std::string question_text, const std::vector<stimulus>& concepts,
                                           draw label) const {
  auto closed = closed_;
  if (closed.has_points() && closed.options.empty()) {
    closed.options.resize(closed.points());
    closed.options.front() = "the least";
    closed.options.back() = "the most";
  }
  shown_page page{{{&closed, ""}}, concepts, {}};
  auto request = simulation::message_to("",
                                        prompts_.render("rating", {{"question", std::move(question_text)},
                                                                   {"answer", std::move(words)},
                                                                   {"options", page.listed_options()}}),
                                        0);
  request.schema = page.schema();
  const auto reply =
      co_await simulation::ask(ctx, std::move(request), std::move(label),
                               {[&](const chat_reply& offered) { return page.read(offered); }});
  if (reply.placeholder_kind != placeholder::no) {
    page.fill_in(reply);
  }
  co_return page.rows().front();
}

}  // namespace understudy::survey
