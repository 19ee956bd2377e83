#include "models/llama.hpp"

#include "core/files.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::models {
namespace {

/// A `PATH` that holds only fake tools, which log their arguments.
class installing : public ::testing::Test {
protected:
  void add_tool(const std::string& name, const std::string& body) const {
    write_script(scratch, "bin/" + name,
                 fmt::format("echo {} \"$@\" >> {}\n{}", name, (scratch / "calls").string(), body));
  }

  std::string install_into(std::string_view prefix) const {
    return fmt::format("mkdir -p {0}/bin; cp {1} {0}/bin/llama-server\n", prefix, server.string());
  }

  std::string calls() const { return read_file(scratch / "calls"); }

  testing::scratch_folder scratch;
  std::filesystem::path server = write_script(scratch, "server", "true");
  testing::scoped_variable path{"PATH", scratch / "bin"};
  testing::scoped_variable cache{"UNDERSTUDY_CACHE", scratch / "cache"};
  testing::scoped_variable unnamed{"UNDERSTUDY_LLAMA_SERVER", std::nullopt};
  testing::scoped_variable upstream{"UNDERSTUDY_LLAMA_GIT", scratch / "upstream"};
};

TEST_F(installing, takes_the_named_server_then_the_path_then_conda_forge) {
  add_tool("mamba", install_into("$4"));
  EXPECT_FALSE(find_llama_server());
  const auto installed = ensure_llama_server(ignore_progress);
  EXPECT_EQ(ensure_llama_server(ignore_progress), installed);
  EXPECT_EQ(
      calls(),
      fmt::format(
          "mamba create --yes --prefix {} --override-channels --channel conda-forge llama.cpp=9222=cpu*\n",
          installed.parent_path().parent_path().string()));
  add_tool("llama-server", "");
  EXPECT_EQ(find_llama_server(), scratch / "bin/llama-server");
  const testing::scoped_variable named{"UNDERSTUDY_LLAMA_SERVER", server};
  EXPECT_EQ(find_llama_server(), server);
  remove(server);
  EXPECT_THAT(find_llama_server, fails_with("not a program"));
}

TEST_F(installing, builds_the_pinned_tag_when_conda_fails) {
  add_tool("conda", "exit 1");
  add_tool("git", "");
  add_tool("cmake", "[ $1 = --build ] || exit 0\n" + install_into("$2"));
  EXPECT_TRUE(exists(ensure_llama_server(ignore_progress)));
  EXPECT_THAT(calls(),
              ::testing::ContainsRegex("git clone --depth=1 --branch=b9222 .*--target llama-server"));
}

TEST_F(installing, never_takes_half_an_installation_for_a_whole_one) {
  add_tool("micromamba", install_into("$4") + "touch $0.copied; sleep 600");
  const auto cancel_midway = [&](const progress&) {
    if (exists(scratch / "bin/micromamba.copied")) {
      throw abandoned{};
    }
  };
  EXPECT_THROW(ensure_llama_server(cancel_midway), abandoned);
  EXPECT_FALSE(find_llama_server());

  add_tool("micromamba", install_into("$4"));
  write_script(scratch, "server", "echo a library is missing; exit 127");
  const auto log = scratch / "cache/llama.cpp-b9222/install.log";
  EXPECT_THAT([] { ensure_llama_server(ignore_progress); }, fails_with<std::runtime_error>(log));
  EXPECT_EQ(read_file(log), "a library is missing\n");
  EXPECT_FALSE(find_llama_server());
}

TEST_F(installing, says_what_it_needs) {
  EXPECT_THAT([] { ensure_llama_server(ignore_progress); },
              fails_with<std::runtime_error>("that takes micromamba"));
}

}  // namespace
}  // namespace understudy::models
