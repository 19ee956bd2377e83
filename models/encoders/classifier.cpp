#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "models/encoders/encoder.hpp"
#include "models/encoders/models.hpp"

namespace understudy::encoders {
namespace {

/// A classification head: the names of two dense layers over the first token, and the activation between
/// them.
struct head_layout {
  std::string hidden;
  double (*activate)(double);
  std::string output;
};

head_layout head_layout_of(family kind) {
  const auto hyperbolic = [](double x) { return std::tanh(x); };
  if (kind == family::distilbert) {
    return {"pre_classifier", [](double x) { return std::max(x, 0.0); }, "classifier"};
  }
  return kind == family::bert ? head_layout{"pooler.dense", hyperbolic, "classifier"}
                              : head_layout{"classifier.dense", hyperbolic, "classifier.out_proj"};
}

/// Transformers omits id2label when there are two labels with its default names.
std::vector<std::string> read_labels(const json& config, const std::filesystem::path& file) {
  const auto& names = member(config, "id2label");
  if (names.empty()) {
    return {"LABEL_0", "LABEL_1"};
  }
  std::vector<std::string> labels;
  while (labels.size() < names.size()) {
    labels.push_back(text_at(names, std::to_string(labels.size())));
    if (labels.back().empty()) {
      refuse_damaged(file, "its id2label does not name each label from 0 on");
    }
  }
  return labels;
}

/// Checks `architectures` too: a token classifier has the same tensors, and would give meaningless results.
void require_text_classifier(const json& config, const weights& tensors, const head_layout& head) {
  const auto& model_class = first_of(member(config, "architectures"));
  if (!tensors.has(head.output + ".weight") || text_at(config, "problem_type") == "regression" ||
      (model_class.is_string() && !model_class.get<std::string>().ends_with("ForSequenceClassification"))) {
    throw input_error{"{} was not trained to classify texts. Name a model that was, such as {}.",
                      tensors.file().string(), default_sentiment_model};
  }
}

std::vector<double> dense_output(const weight_and_bias& dense, const std::vector<double>& input) {
  std::vector<double> output(dense.weight.rows);
  for (std::size_t row = 0; row < output.size(); ++row) {
    double sum = dense.bias.at(0, row);
    for (std::size_t i = 0; i < input.size(); ++i) {
      sum += dense.weight.at(row, i) * input[i];
    }
    output[row] = sum;
  }
  return output;
}

std::vector<double> to_probabilities(std::vector<double> logits, bool exclusive) {
  const auto greatest = std::ranges::max(logits);
  for (auto& x : logits) {
    x = exclusive ? std::exp(x - greatest) : 1 / (1 + std::exp(-x));
  }
  const auto total = exclusive ? std::accumulate(logits.begin(), logits.end(), 0.0) : 1;
  for (auto& x : logits) {
    x /= total;
  }
  return logits;
}

}  // namespace

struct classifier::parts {
  explicit parts(const encoder_files& files)
      : model{files, tokenizer_style::standard}, head{head_layout_of(model.layers.shape().kind)} {
    const auto config = read_settings(files.folder / "config.json");
    require_text_classifier(config, model.tensors, head);
    labels = read_labels(config, files.folder / "config.json");
    exclusive = labels.size() > 1 && text_at(config, "problem_type") != "multi_label_classification";
    const auto width = model.layers.shape().width;
    hidden = model.tensors.dense(head.hidden, width, width);
    output = model.tensors.dense(head.output, labels.size(), width);
  }

  std::vector<double> probabilities(const block& states) const {
    std::vector<double> values(states.rows);
    for (std::size_t row = 0; row < states.rows; ++row) {
      values[row] = *states.row(row);
    }
    values = dense_output(hidden, values);
    std::ranges::transform(values, values.begin(), head.activate);
    values = dense_output(output, values);
    if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) {
      refuse_damaged(model.tensors.file(), "its weights give values that are not finite numbers");
    }
    return to_probabilities(std::move(values), exclusive);
  }

  encoder model;
  head_layout head;
  std::vector<std::string> labels;
  /// Whether a text has exactly one of the labels.
  bool exclusive = true;
  weight_and_bias hidden, output;
};

classifier::classifier(const encoder_files& files) : parts_{std::make_shared<const parts>(files)} {}

const std::vector<std::string>& classifier::labels() const {
  return parts_->labels;
}

std::vector<std::vector<double>> classifier::classify(std::span<const std::string> texts) const {
  const auto& model = parts_->model;
  std::vector<token_list> tokens(texts.size());
  std::ranges::transform(texts, tokens.begin(), [&](const std::string& text) {
    return model.tokens.encode(valid_utf8(text), model.tokens.tokens_max());
  });
  std::vector<std::vector<double>> results(texts.size());
  model.layers.run(tokens, [&](std::size_t index, const block& states) {
    results[index] = parts_->probabilities(states);
  });
  return results;
}

}  // namespace understudy::encoders
