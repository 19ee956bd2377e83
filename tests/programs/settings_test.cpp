#include <re2/re2.h>

#include <set>

#include "api/studies.hpp"
#include "config/document.hpp"
#include "core/files.hpp"
#include "daemon/studies.hpp"
#include "simulation/schema.hpp"
#include "tests/programs/evolve_setup.hpp"
#include "tests/programs/examples.hpp"

namespace understudy::testing {
namespace {

struct documented_row {
  strings names;
  std::string defaults;
};
using documented_table = std::vector<documented_row>;

/// The page's tables that have a column "Default".
std::vector<documented_table> settings_tables_in(const std::string& page) {
  std::vector<documented_table> tables;
  bool is_in_table = false;
  const auto text = read_file(source_file("docs/" + page + ".md"));
  for (const auto line : split(text, '\n')) {
    is_in_table = is_in_table && line.starts_with('|');
    if (contains(line, "| Default |")) {
      is_in_table = true;
      tables.emplace_back();
    } else if (is_in_table) {
      const auto cells = split(line, '|');
      auto& row = tables.back().emplace_back(documented_row{{}, std::string{cells.at(2)}});
      re2::StringPiece rest{cells.at(1)};
      for (std::string name; RE2::FindAndConsume(&rest, R"(`(\w+)`)", &name);) {
        row.names.push_back(name);
      }
    }
  }
  return tables;
}

/// The numbers and words of a cell, without markup.
std::vector<json> values_in_cell(const std::string& cell) {
  std::vector<json> values;
  re2::StringPiece rest{cell};
  for (std::string word; RE2::FindAndConsume(&rest, R"(([\w.-]+))", &word);) {
    values.push_back(parse_json(word).value_or(json(word)));
  }
  return values;
}

/// Checks that the row's settings exist and that their plain defaults agree, and removes them from
/// `undocumented`.
void expect_row_agrees(const documented_row& row, setting_declarations& undocumented) {
  std::vector<json> declared;
  bool are_all_plain = !row.names.empty();
  for (const auto& name : row.names) {
    const auto setting = std::ranges::find(undocumented, name, &setting_declaration::name);
    ASSERT_TRUE(setting != undocumented.end()) << name << " is no setting, or is documented twice";
    are_all_plain = are_all_plain && !setting->default_value.empty();
    declared.insert(declared.end(), setting->default_value.begin(), setting->default_value.end());
    undocumented.erase(setting);
  }
  const auto documented = values_in_cell(row.defaults);
  EXPECT_TRUE(are_all_plain ? documented == declared
                            : declared.empty() || !std::ranges::search(documented, declared).empty())
      << join(row.names, ", ") << ": documented as" << row.defaults << "but declared as "
      << to_text(declared);
}

TEST(settings_docs, the_shared_table_agrees_with_the_declarations) {
  auto undocumented = daemon::study_descriptions().shared_settings;
  const auto tables = settings_tables_in("settings");
  for (const auto& row : tables.at(0)) {
    expect_row_agrees(row, undocumented);
  }
  EXPECT_THAT(names_of(undocumented), IsEmpty());
}

TEST(settings_docs, each_studys_table_agrees_with_its_declarations) {
  const auto metrics_table = settings_tables_in("settings").at(1);
  std::set<std::string> all_names;
  for (const auto& name : example_studies) {
    SCOPED_TRACE(name);
    auto undocumented = daemon::study_descriptions().find(name)->all_settings();
    std::ranges::copy(names_of(undocumented), std::inserter(all_names, all_names.end()));
    const auto tables = settings_tables_in(name);
    for (const auto& row : tables.at(0)) {
      expect_row_agrees(row, undocumented);
    }
    // The scoring models are documented once, for all studies.
    for (const auto& row : metrics_table) {
      std::erase_if(undocumented,
                    [&](const auto& setting) { return std::ranges::count(row.names, setting.name) > 0; });
    }
    EXPECT_THAT(names_of(undocumented), IsEmpty());
  }
  for (const auto& row : metrics_table) {
    EXPECT_THAT(row.names, ::testing::IsSubsetOf(all_names));
  }
}

TEST(settings_command, lists_settings_data_and_roles) {
  const lab env;
  const auto listing = env.command({"settings", "evolve"});
  EXPECT_THAT(listing, exits(0));
  for (const auto* row :
       {R"(\nchildren +1 to 1000 +1 +yes +How many)", R"(\nbaseline +evolve.baseline_model +4096)",
        R"(\nstart +text or file)", R"(\nWith metric = "panel")", R"(\n\[\[panel.questions\]\])"}) {
    EXPECT_TRUE(RE2::PartialMatch(listing.out, row)) << row << '\n' << listing.out;
  }
  const auto persona = env.query({"settings", "persona"});
  EXPECT_EQ(entry_with(persona.at("settings"), {{"name", "tipi"}}).at("kind"), "file");
  EXPECT_EQ(entry_with(persona.at("data"), {{"name", "corpus"}}).at("required"), true);
  const auto misspelt = env.command({"settings", "panl"});
  EXPECT_THAT(misspelt, exits(2));
  EXPECT_THAT(misspelt.err, HasSubstr("panel"));
}

TEST(settings_command, the_schema_accepts_each_example_and_refuses_mistakes) {
  const lab env;
  for (const auto& study : example_studies) {
    SCOPED_TRACE(study);
    const simulation::reply_schema schema{env.command({"settings", study, "--schema"}).document()};
    const auto example =
        config::document::read(source_file(fmt::format("studies/{}/example/experiment.toml", study)))
            .values();
    const auto verdict = schema.read(to_text(example));
    EXPECT_TRUE(verdict) << verdict.error();
    for (const auto& mistake : {json{{"significance", 0.9}}, json{{study, {{"no_such_setting", 1}}}}}) {
      auto invalid = example;
      invalid.update(mistake);
      EXPECT_FALSE(schema.read(to_text(invalid))) << mistake;
    }
  }
}

TEST(settings, a_model_may_be_set_under_its_role_whatever_its_setting_is_called) {
  lab env;
  env.provider.set_script(evolve_models);
  write_evolve_experiment(env, "generations = 0\nstart = 'Sort.'\n[roles.baseline]\nmodel = 'lab/model'");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(env.read("out/comparison.jsonl"), HasSubstr(R"("method":"baseline")"));
  EXPECT_THAT(env.run({"--set", "evolve.baseline_model=lab/model"}).err,
              HasSubstr("roles.baseline.model is also given as evolve.baseline_model"));
}

TEST(settings, a_text_with_a_slash_is_not_taken_for_a_file) {
  lab env;
  env.provider.set_script(evolve_models);
  write_evolve_experiment(env, "generations = 0\nstart = 'yes/no'");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("yes/no"));
  EXPECT_THAT(env.run({"--set", "evolve.start=yes/no.md"}).err, HasSubstr("no.md, which cannot be read"));
  env.folder.write("yes/no", "From the file.");
  ASSERT_THAT(env.run(), exits(0));
  EXPECT_THAT(all_prompts(env), HasSubstr("From the file."));
}

}  // namespace
}  // namespace understudy::testing
