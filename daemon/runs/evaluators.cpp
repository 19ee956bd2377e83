#include "daemon/runs/evaluators.hpp"

#include <mutex>

#include "core/language.hpp"
#include "core/local_name.hpp"
#include "core/text.hpp"
#include "metrics/registry.hpp"
#include "models/encoders/known_models.hpp"
#include "models/encoders/models.hpp"

namespace understudy::daemon {
namespace {

using actors::texts_view;
using evaluate_function = decltype(actors::local_evaluator::evaluate);

template <class Results, class Convert>
std::vector<json> each_as_json(const Results& results, Convert convert) {
  std::vector<json> converted(results.size());
  std::ranges::transform(results, converted.begin(), convert);
  return converted;
}

evaluate_function load_bertscorer(const encoders::encoder_files& files) {
  return [model = encoders::bertscorer{files}](texts_view texts, texts_view references) {
    return each_as_json(model.score_pairs(texts, references), &encoders::bertscore::f1);
  };
}

evaluate_function load_embedder(const encoders::encoder_files& files) {
  return [model = encoders::embedder{files}](texts_view texts, texts_view) {
    return each_as_json(model.embed(texts), [](const auto& values) { return embedding{values}; });
  };
}

evaluate_function load_classifier(const encoders::encoder_files& files) {
  return [model = encoders::classifier{files}](texts_view texts, texts_view) {
    return each_as_json(model.classify(texts), [&](const auto& probabilities) {
      return ascii_lower(model.labels().at(std::ranges::max_element(probabilities) - probabilities.begin()));
    });
  };
}

/// By kind. Raise a kind's number with any change to its results.
const std::map<std::string_view, evaluate_function (*)(const encoders::encoder_files&)> loaders{
    {"bertscore/1", load_bertscorer}, {"label/1", load_classifier}, {"embedding/1", load_embedder}};

actors::shared_evaluator model_evaluator(std::string_view kind, const encoders::encoder_name& name,
                                         model_access access, const progress_sink& report) {
  const auto files =
      access == model_access::fetch ? encoders::fetch_encoder(name, report) : encoders::cached_encoder(name);
  actors::local_evaluator evaluator{
      fmt::format("{}/{}", kind, files ? files->digest : ""),
      nullptr,
      name.layer ? fmt::format("{}, layer {}", name.model, *name.layer) : name.model,
      {{"kind", kind}, {"model", name.model}, {"layer", name.layer ? json(*name.layer) : json()}}};
  if (access == model_access::name_only) {
    return std::make_shared<actors::local_evaluator>(std::move(evaluator));
  }
  if (!files) {
    throw input_error{"The model {} has gone. Resuming fetches it again.", name.model};
  }

  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<const actors::local_evaluator>> loaded;
  report({"Loading " + name.model});
  const std::scoped_lock lock{mutex};
  auto shared = loaded[evaluator.digest].lock();
  if (!shared) {
    evaluator.evaluate = loaders.at(kind)(*files);
    // A trial run detects damaged weights before any money is spent.
    const std::array<std::string, 1> trial{"A trial."};
    evaluator.evaluate(trial, trial);
    shared = std::make_shared<actors::local_evaluator>(std::move(evaluator));
    loaded[shared->digest] = shared;
  }
  return shared;
}

std::string without_provider(std::string_view model) {
  return std::string{without_local_prefix(model)};
}

encoders::encoder_name bertscore_name(const simulation::model_needs& needs, std::string_view language) {
  const auto default_model = encoders::bertscore_model_for(contains(language, "-") ? std::string{language}
                                                                                   : language_code(language));
  if (needs.bertscore_model.empty()) {
    return {default_model.model, needs.bertscore_layer ? needs.bertscore_layer : default_model.layer};
  }
  return encoders::bertscore_model(without_provider(needs.bertscore_model), needs.bertscore_layer);
}

}  // namespace

evaluator_set evaluators_for(const simulation::model_needs& needs, std::string_view language,
                             model_access access, const progress_sink& report) {
  evaluator_set evaluators;
  for (const auto& metric : metrics::metric_names()) {
    evaluators[metric] = std::make_shared<actors::local_evaluator>(
        actors::local_evaluator{"", [metric](texts_view texts, texts_view references) {
                                  std::vector<json> scores(texts.size());
                                  std::ranges::transform(texts, references, scores.begin(),
                                                         [&](const auto& text, const auto& reference) {
                                                           return metrics::score(metric, text, reference);
                                                         });
                                  return scores;
                                }});
  }
  const auto add = [&](const std::string& name, std::string_view setting, std::string_view kind,
                       const auto& model) {
    try {
      evaluators[name] = model_evaluator(kind, model(), access, report);
    } catch (const input_error& error) {
      throw input_error{"{} ({} chooses this model.)", error.what(), setting};
    }
  };
  if (needs.bertscore) {
    add("bertscore", "bertscore_model", "bertscore/1", [&] { return bertscore_name(needs, language); });
  }
  if (needs.sentiment) {
    add("sentiment", "sentiment_model", "label/1", [&] {
      return encoders::encoder_name{needs.sentiment_model.empty()
                                        ? std::string{encoders::default_sentiment_model}
                                        : without_provider(needs.sentiment_model)};
    });
  }
  if (is_local_model(needs.embedding_model)) {
    add(needs.embedding_model, "embedding_model", "embedding/1",
        [&] { return encoders::encoder_name{without_provider(needs.embedding_model)}; });
  }
  return evaluators;
}

actors::shared_evaluator evaluator_from(const json& recipe) {
  const auto kind = text_at(recipe, "kind");
  if (!loaders.contains(kind)) {
    throw input_error{"This release does not know {}. Run the same one on every machine.", kind};
  }
  return model_evaluator(kind, {text_at(recipe, "model"), count_at(recipe, "layer")}, model_access::fetch,
                         [](const progress&) {});
}

}  // namespace understudy::daemon
