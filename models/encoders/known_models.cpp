#include "models/encoders/known_models.hpp"

#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace understudy::encoders {
namespace {

/// The layers that the authors of bert-score 0.3.13 tuned on WMT16, for the architectures that we run.
const std::map<std::string, std::size_t>& tuned_layers() {
  static const std::map<std::string, std::size_t> layers{
      {"allenai/scibert_scivocab_cased", 9},
      {"allenai/scibert_scivocab_uncased", 8},
      {"dbmdz/bert-base-turkish-cased", 10},
      {"dbmdz/distilbert-base-turkish-cased", 4},
      {"distilbert/distilbert-base-multilingual-cased", 5},
      {"distilbert/distilbert-base-uncased", 5},
      {"distilbert/distilbert-base-uncased-distilled-squad", 4},
      {"distilbert/distilroberta-base", 5},
      {"FacebookAI/roberta-base", 10},
      {"FacebookAI/roberta-large", 17},
      {"FacebookAI/roberta-large-mnli", 19},
      {"FacebookAI/xlm-roberta-base", 9},
      {"FacebookAI/xlm-roberta-large", 17},
      {"google-bert/bert-base-cased-finetuned-mrpc", 9},
      {"google-bert/bert-base-chinese", 8},
      {"google-bert/bert-base-multilingual-cased", 9},
      {"google-bert/bert-base-uncased", 9},
      {"google-bert/bert-large-uncased", 18},
      {"google/bert_uncased_L-10_H-128_A-2", 8},
      {"google/bert_uncased_L-10_H-256_A-4", 8},
      {"google/bert_uncased_L-10_H-512_A-8", 9},
      {"google/bert_uncased_L-10_H-768_A-12", 8},
      {"google/bert_uncased_L-12_H-128_A-2", 10},
      {"google/bert_uncased_L-12_H-256_A-4", 11},
      {"google/bert_uncased_L-12_H-512_A-8", 10},
      {"google/bert_uncased_L-12_H-768_A-12", 9},
      {"google/bert_uncased_L-2_H-128_A-2", 1},
      {"google/bert_uncased_L-2_H-256_A-4", 1},
      {"google/bert_uncased_L-2_H-512_A-8", 1},
      {"google/bert_uncased_L-2_H-768_A-12", 2},
      {"google/bert_uncased_L-4_H-128_A-2", 3},
      {"google/bert_uncased_L-4_H-256_A-4", 3},
      {"google/bert_uncased_L-4_H-512_A-8", 3},
      {"google/bert_uncased_L-4_H-768_A-12", 3},
      {"google/bert_uncased_L-6_H-128_A-2", 5},
      {"google/bert_uncased_L-6_H-256_A-4", 5},
      {"google/bert_uncased_L-6_H-512_A-8", 5},
      {"google/bert_uncased_L-6_H-768_A-12", 5},
      {"google/bert_uncased_L-8_H-128_A-2", 7},
      {"google/bert_uncased_L-8_H-256_A-4", 7},
      {"google/bert_uncased_L-8_H-512_A-8", 6},
      {"google/bert_uncased_L-8_H-768_A-12", 7},
      {"nfliu/scibert_basevocab_uncased", 9},
      {"openai-community/roberta-base-openai-detector", 7},
      {"openai-community/roberta-large-openai-detector", 15},
      {"princeton-nlp/sup-simcse-bert-base-uncased", 10},
      {"princeton-nlp/sup-simcse-bert-large-uncased", 18},
      {"princeton-nlp/sup-simcse-roberta-base", 10},
      {"princeton-nlp/sup-simcse-roberta-large", 16},
      {"princeton-nlp/unsup-simcse-bert-base-uncased", 10},
      {"princeton-nlp/unsup-simcse-bert-large-uncased", 18},
      {"princeton-nlp/unsup-simcse-roberta-base", 8},
      {"princeton-nlp/unsup-simcse-roberta-large", 13},
      {"ProsusAI/finbert", 10},
      {"SpanBERT/spanbert-base-cased", 8},
      {"SpanBERT/spanbert-large-cased", 17},
  };
  return layers;
}

}  // namespace

std::string full_model_name(std::string_view model) {
  const auto owned_by = [&](std::string_view owner) { return fmt::format("{}/{}", owner, model); };
  if (contains(model, "/")) {
    return std::string{model};
  }
  if (model.starts_with("roberta-") || model.starts_with("xlm-roberta-")) {
    return owned_by(model.ends_with("-openai-detector") ? "openai-community" : "FacebookAI");
  }
  if (model.starts_with("distilbert-") || model.starts_with("distilroberta-")) {
    return owned_by("distilbert");
  }
  return model.starts_with("bert-") ? owned_by("google-bert") : std::string{model};
}

encoder_name bertscore_model_for(std::string_view language) {
  static const std::map<std::string, std::string> models{{"en", "roberta-large"},
                                                         {"en-sci", "allenai/scibert_scivocab_uncased"},
                                                         {"tr", "dbmdz/bert-base-turkish-cased"},
                                                         {"zh", "bert-base-chinese"}};
  const auto code = ascii_lower(language);
  const auto entry = models.find(models.contains(code) ? code : code.substr(0, code.find_first_of("-_")));
  return bertscore_model(entry == models.end() ? "bert-base-multilingual-cased" : entry->second);
}

encoder_name bertscore_model(std::string_view model, std::optional<std::size_t> layer) {
  const auto name = full_model_name(model);
  if (!layer && !tuned_layers().contains(name)) {
    throw input_error{
        "BERTScore has no usual layer for \"{}\". Give the layer too, or name a BERT, RoBERTa, XLM-R or "
        "DistilBERT model that the bert-score package lists, such as roberta-base.",
        printable(model)};
  }
  return {name, layer ? layer : tuned_layers().at(name)};
}

}  // namespace understudy::encoders
