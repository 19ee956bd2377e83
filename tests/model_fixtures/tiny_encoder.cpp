#include "tests/model_fixtures/tiny_encoder.hpp"

#include <random>

#include "core/hash.hpp"
#include "core/text.hpp"

namespace understudy::encoders {
namespace {

constexpr std::uint64_t tiny_width = 20;
constexpr std::uint64_t tiny_inner_width = 28;
constexpr std::uint64_t tiny_vocabulary = 270;
constexpr std::uint64_t tiny_positions = 80;

std::string word_piece_list() {
  std::string list = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe\nstring\n##ing\n.\n!\n猫\n";
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    list += fmt::format("{0}\n##{0}\n", letter);
  }
  return list;
}

models::file_contents byte_pair_files() {
  json ids{{"<s>", 0}, {"<pad>", 1}, {"</s>", 2}, {"<unk>", 3}, {"<mask>", 4}};
  const auto add = [&](const std::string& token) { ids.emplace(token, ids.size()); };
  for (int code = 0x21; code <= 0x143; ++code) {
    if (code < 0x7F) {
      add({static_cast<char>(code)});
    } else if (code > 0xA0 && code != 0xAD) {
      add({static_cast<char>(0xC0 | code >> 6), static_cast<char>(0x80 | (code & 0x3F))});
    }
  }
  std::ranges::for_each(std::array{"he", "Ġt", "Ġthe", "in", "ing", "..", "th"}, add);
  return {{"vocab.json", to_text(ids)},
          {"merges.txt", "#version: 0.2\nh e\nĠ t\nĠt he\ni n\nin g\n. .\nt h\n"}};
}

/// A protocol buffer of pieces, each with its text, score and type.
std::string sentence_piece_model() {
  std::string model;
  const auto field = [](char tag, const std::string& bytes) {
    return std::string{tag, static_cast<char>(bytes.size())} + bytes;
  };
  const auto add = [&](const std::string& text, float score, char type = 1) {
    model += field('\x0A', field('\x0A', text) + '\x15' +
                               std::string{reinterpret_cast<const char*>(&score), 4} + '\x18' + type);
  };
  add("<unk>", 0, 2);
  add("<s>", 0, 3);
  add("</s>", 0, 3);
  for (const auto* piece : {"▁", "▁the", "▁string", "ing", ".", "...", "猫"}) {
    add(piece, -3.1f);
  }
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    add({letter}, -5.3f);
  }
  return model + field('\x1A', field('\x0A', "identity"));
}

void add_random(tiny_encoder& model, const std::string& name, const std::vector<std::uint64_t>& shape,
                float mean = 0) {
  std::mt19937_64 random{seeded_number(1, {name})};
  std::vector<float> values(shape.front() * (shape.size() == 2 ? shape.back() : 1));
  std::ranges::generate(values, [&] { return mean + static_cast<float>(random() % 1024) / 1024 - 0.5f; });
  model.tensors[name] = {shape, values};
}

void add_dense(tiny_encoder& model, const std::string& name, std::uint64_t outputs = tiny_width,
               std::uint64_t inputs = tiny_width) {
  add_random(model, name + ".weight", {outputs, inputs});
  add_random(model, name + ".bias", {outputs});
}

/// BERT's layer norms use the legacy names gamma and beta.
void add_norm(tiny_encoder& model, const std::string& name) {
  add_random(model, name + (name.starts_with("bert.") ? ".gamma" : ".weight"), {tiny_width}, 1);
  add_random(model, name + (name.starts_with("bert.") ? ".beta" : ".bias"), {tiny_width});
}

void add_bert_layer(tiny_encoder& model, const std::string& prefix) {
  for (const auto* part : {"self.query", "self.key", "self.value", "output.dense"}) {
    add_dense(model, prefix + "attention." + part);
  }
  add_norm(model, prefix + "attention.output.LayerNorm");
  add_dense(model, prefix + "intermediate.dense", tiny_inner_width);
  add_dense(model, prefix + "output.dense", tiny_width, tiny_inner_width);
  add_norm(model, prefix + "output.LayerNorm");
}

void add_distilbert_layer(tiny_encoder& model, const std::string& prefix) {
  for (const auto* part : {"q_lin", "k_lin", "v_lin", "out_lin"}) {
    add_dense(model, prefix + "attention." + part);
  }
  add_norm(model, prefix + "sa_layer_norm");
  add_dense(model, prefix + "ffn.lin1", tiny_inner_width);
  add_dense(model, prefix + "ffn.lin2", tiny_width, tiny_inner_width);
  add_norm(model, prefix + "output_layer_norm");
}

}  // namespace

tiny_encoder::tiny_encoder(const std::string& type)
    : config({{"model_type", type},
              {"vocab_size", tiny_vocabulary},
              {"max_position_embeddings", tiny_positions},
              {"id2label", {{"0", "negative"}, {"1", "neutral"}, {"2", "positive"}}}}) {
  const bool like_roberta = type.ends_with("roberta");
  const auto base = like_roberta ? "roberta." : type + '.';
  add_random(*this, base + "embeddings.word_embeddings.weight", {tiny_vocabulary, tiny_width});
  add_random(*this, base + "embeddings.position_embeddings.weight", {tiny_positions, tiny_width});
  add_norm(*this, base + "embeddings.LayerNorm");
  if (type == "distilbert") {
    config.update({{"dim", tiny_width}, {"hidden_dim", tiny_inner_width}, {"n_heads", 2}, {"n_layers", 2}});
    add_distilbert_layer(*this, base + "transformer.layer.0.");
    add_distilbert_layer(*this, base + "transformer.layer.1.");
    add_dense(*this, "pre_classifier");
  } else {
    config.update({{"hidden_size", tiny_width},
                   {"intermediate_size", tiny_inner_width},
                   {"num_attention_heads", 2},
                   {"num_hidden_layers", 2},
                   {"type_vocab_size", 2},
                   {"layer_norm_eps", 0.01}});
    add_random(*this, base + "embeddings.token_type_embeddings.weight", {2, tiny_width});
    add_bert_layer(*this, base + "encoder.layer.0.");
    add_bert_layer(*this, base + "encoder.layer.1.");
    add_dense(*this, like_roberta ? "classifier.dense" : "bert.pooler.dense");
  }
  add_dense(*this, like_roberta ? "classifier.out_proj" : "classifier", 3);

  if (type == "roberta") {
    small_files = byte_pair_files();
  } else if (like_roberta) {
    small_files["sentencepiece.bpe.model"] = sentence_piece_model();
  } else {
    small_files["vocab.txt"] = word_piece_list();
  }
  small_files["tokenizer_config.json"] = R"({"model_max_length": 78})";
}

models::file_contents tiny_encoder::files() const {
  json header;
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    const auto start = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {start, data.size()}}};
  }
  auto all = small_files;
  all["config.json"] = to_text(config);
  all["model.safetensors"] = models::safetensors_bytes(header, data);
  return all;
}

std::vector<std::string> sample_texts() {
  return {"The strings ring.... Naïve 猫犬!", " the </s> thing <pad> [SEP] sings <mask>\n",
          join(std::vector<std::string>(60, "a fine string"), " ")};
}

}  // namespace understudy::encoders
