#include "tests/slogans/study.hpp"

#include "core/settings_table.hpp"
#include "core/text.hpp"
#include "simulation/ask.hpp"
#include "tests/slogans/resources.hpp"

namespace understudy::slogans {
namespace {

struct slogan_settings {
  std::size_t words = 5;
};

const settings_table<slogan_settings> declared_settings{
    setting::integer("words", &slogan_settings::words, 1, 20, "The most words in a slogan.").sweeps()};

const datasets::table_layout product_layout{.fields = {{"product", {"product", "name"}, true}}};

struct slogan_row {
  std::string product;
  std::string text;
  /// The metric `fits`: 1 if it keeps to the limit on words, else 0.
  std::map<std::string, double> scores;
};
UNDERSTUDY_JSON_MEMBERS(slogan_row, product, text, scores)

class slogan_study final : public simulation::study {
public:
  explicit slogan_study(simulation::study_setup setup)
      : settings_{declared_settings.parse(setup.settings, "slogans")}, setup_{std::move(setup)} {}

  json resolved_settings() const override { return declared_settings.write(settings_); }

  report::result_schema import(const simulation::data_files& files,
                               const simulation::input_sink& store) const override {
    std::vector<std::string> products;
    datasets::read_table(files.at("products"), product_layout, setup_.columns,
                         [&](const datasets::row& row) { products.emplace_back(row.cells[0]); });
    store("products", products);
    return {.units = std::ssize(products),
            .conditions = {json::object()},
            .metrics = {"fits"},
            .paired_by = "product"};
  }

  task<> run(simulation::context& ctx) const override {
    const std::vector<std::string> products = ctx.input("products");
    co_await ctx.map({products.size(), [self = shared(this), products](std::size_t member) {
                        const auto& product = products[member];
                        return std::vector<simulation::unit>{{product, json::object(), [=](auto& unit_ctx) {
                                                                return self->write_slogan(unit_ctx, product);
                                                              }}};
                      }});
  }

private:
  task<> write_slogan(simulation::context& ctx, std::string product) const {
    const auto prompt = setup_.prompts.render("slogan", {{"product", product}, {"words", settings_.words}});
    const auto reply =
        co_await simulation::ask(ctx, simulation::message_to("", prompt, std::nullopt), {"slogan"});
    const bool fits = split(reply.text, ' ').size() <= settings_.words;
    ctx.emit(slogan_row{product, reply.text, {{"fits", fits ? 1 : 0}}});
  }

  slogan_settings settings_;
  simulation::study_setup setup_;
};

/// The report's own part, which names the shortest slogan.
class shortest_slogan final : public report::summary_part {
public:
  explicit shortest_slogan(const report::summary_sources& sources) {
    sources.for_each_row("", [&](const slogan_row& row) {
      if (!text_ || row.text.size() < text_->size()) {
        text_ = row.text;
      }
    });
  }

  void write(json& document) const override { document["shortest"] = text_ ? json(*text_) : json(); }

  void add_sections(const report::run_summary&, std::vector<report::section>& sections) const override {
    sections.push_back({{"shortest", {{"shortest slogan"}, {text_.value_or("-")}}}});
  }

private:
  std::optional<std::string> text_;
};

std::shared_ptr<const report::summary_part> summarise(const report::summary_sources& sources,
                                                      report::run_summary&) {
  return std::make_shared<shortest_slogan>(sources);
}

}  // namespace

simulation::study_definition define() {
  return {.name = "slogans",
          .revision = 1,
          .default_max_tokens = 50,
          .required_data = {"products"},
          .layouts = {&product_layout},
          .settings = declared_settings.declarations(),
          .prompts = {{"slogan", simulation::shape_of({"product", "words"})}},
          .own_templates = files_under(resources(), "prompts/"),
          .make = simulation::make<slogan_study>,
          .report = {summarise, {{"fits", "The share of slogans that keep to the limit on words."}}}};
}

}  // namespace understudy::slogans
