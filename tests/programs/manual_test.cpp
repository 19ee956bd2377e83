#include "core/files.hpp"
#include "tests/programs/examples.hpp"

namespace understudy::testing {
namespace {

process_result in_shell(const lab& env, const std::string& script) {
  auto options = env.options_for("", {});
  options.environment["PATH"] = options.command.front() + ':' + environment_value("PATH").value_or("");
  options.command = {"bash", "-ec", script};
  return running_command{std::move(options)}.finish();
}

strings shell_lines_in(const std::string& page) {
  strings lines;
  bool is_shell = false;
  for (const auto line : split(page, '\n')) {
    if (line.starts_with("```")) {
      is_shell = line == "```sh";
    } else if (is_shell) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

class init_example : public ::testing::TestWithParam<std::string> {};

TEST_P(init_example, runs_to_a_report) {
  lab env;
  env.query({"init", GetParam()});
  use_scripted_model(env, GetParam());
  env.query({"estimate", GetParam()});
  EXPECT_EQ(env.provider.calls(), 0);
  EXPECT_THAT(env.command({"run", GetParam(), "--out", "out"}), exits(0));
  EXPECT_THAT(env.read_lines("out/results.jsonl"), Not(IsEmpty()));
  EXPECT_THAT(env.read("out/report.html"), HasSubstr("lab/model"));
}

INSTANTIATE_TEST_SUITE_P(each, init_example, ::testing::ValuesIn(example_studies),
                         [](const auto& study) { return study.param; });

TEST(readme, its_commands_work_as_they_are_written) {
  lab env;
  env.configure({}, fmt::format("[providers.openai]\nbase_url = '{}'\nca_file = '{}'\n",
                                env.provider.base_url(), env.certificate.ca_file.string()));
  env.environment["OPENAI_API_KEY"] = scripted_provider::key;
  env.environment["EDITOR"] = "cat";
  for (const auto& line : shell_lines_in(read_file(source_file("README.md")))) {
    std::string name;
    if (RE2::PartialMatch(line, R"(^(scripts/\w+))", &name)) {
      // These build, and are what runs this test.
      EXPECT_TRUE(find_program(source_file(name))) << line;
    } else if (!line.starts_with("sudo ")) {
      EXPECT_THAT(in_shell(env, line), exits(0)) << line;
    }
    if (RE2::PartialMatch(line, R"(^understudy init (\w+))", &name)) {
      use_scripted_model(env, name);
    }
  }
  EXPECT_EQ(env.query({"ls"}).size(), 3);
}

TEST(manual, every_link_leads_to_a_file_and_its_heading) {
  std::vector<std::filesystem::path> pages(std::filesystem::directory_iterator{source_file("docs")}, {});
  std::erase_if(pages, [](const auto& page) { return page.extension() != ".md"; });
  pages.insert(pages.end(),
               {source_file("README.md"), source_file("ARCHITECTURE.md"), source_file("CHANGELOG.md")});
  for (const auto& page : pages) {
    const auto text = read_file(page);
    re2::StringPiece rest{text};
    for (std::string file, anchor;
         RE2::FindAndConsume(&rest, R"(\]\(([\w./-]*)#?([\w-]*)\))", &file, &anchor);) {
      const auto target = file.empty() ? page : page.parent_path() / file;
      ASSERT_TRUE(exists(target)) << page << ": " << file;
      if (!anchor.empty()) {
        auto headings = ascii_lower(read_file(target));
        RE2::GlobalReplace(&headings, R"([^\w\n #-])", "");
        std::ranges::replace(headings, ' ', '-');
        EXPECT_TRUE(contains(headings, "#-" + anchor + '\n')) << page << ": " << file << '#' << anchor;
      }
    }
  }
}

TEST(installed, the_programs_have_a_manual_page_and_complete_commands_studies_and_runs) {
  const lab env;
  env.write_experiment(1);
  const std::string run = env.run().document().at("id");
  const auto installed = in_shell(env, R"sh(
    build=$(dirname "$(command -v understudy)")/..
    cmake --install "$build" --prefix usr >/dev/null
    zcat usr/share/man/man1/understudy.1.gz >page
    source usr/share/bash-completion/completions/understudy
    offer() { COMP_WORDS=(understudy "$@") COMP_CWORD=$#; _understudy usr/bin/understudy; echo "${COMPREPLY[*]}"; }
    offer re; offer init pe; offer daemon st; offer run --de; offer status '')sh");
  EXPECT_THAT(installed, exits(0));
  EXPECT_EQ(installed.out, "recover restore resume\npersona\nstart status stop\n--detach\n" + run + '\n');
  EXPECT_THAT(env.read("page"), AllOf(HasSubstr("cache prune"), HasSubstr(R"(\-\-retry\-failed)")));
  EXPECT_TRUE(exists(env.folder / "usr/lib/systemd/user/understudy.socket"));
}

}  // namespace
}  // namespace understudy::testing
