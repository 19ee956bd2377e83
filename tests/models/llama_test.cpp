#include "models/llama.hpp"

#include <atomic>

#include "core/files.hpp"
#include "core/process.hpp"
#include "models/llama_release.hpp"
#include "net/server.hpp"
#include "tests/model_fixtures/fixtures.hpp"
#include "tests/support/environment.hpp"

namespace understudy::models {
namespace {

using ::testing::HasSubstr;

/// The real apt and dpkg, with a mirror at /debian and a snapshot at /old. The packaged loader is a script.
class installing : public ::testing::Test {
protected:
  void SetUp() override {
    scratch.write("apt/sources.list",
                  fmt::format("deb {0}/vendor stable main\ndeb {0}/debian stable main\n", url));
    release.snapshot = url + "/old";
    pack("echo \"$@\"");
  }

  void pack(const std::string& loader) {
    const auto libraries = "usr/lib/" + release.triplet;
    write_script(scratch, fmt::format("libc/{}/{}", libraries, release.loader), loader);
    scratch.write("ggml/" + libraries + "/ggml/backends0/kernels.so", "");
    release.packages.clear();
    for (const std::string name : {"libc", "ggml"}) {
      scratch.write(name + "/DEBIAN/control", "Package: " + name + "\nVersion: 1\nArchitecture: all\n");
      const auto file = scratch.write("served/old/pool/main/" + name + ".deb", "");
      ASSERT_EQ(
          process({.command = {"dpkg-deb", "-Znone", "--nocheck", "--build", scratch / name, file}}).wait(),
          0);
      release.packages.push_back({name + ".deb", 1'200'000, digest_of_file(file)});
    }
  }

  void install() const { install_llama_server(release, ignore_progress); }

  testing::scratch_folder scratch;
  std::atomic<int> requests;
  net::http_server archives{
      net::tcp_port{}, [this](net::exchange& call) {
        ++requests;
        const auto file = scratch / ("served" + call.head().target);
        call.respond(exists(file) ? http_response{200, {}, read_file(file)} : http_response{404});
      }};
  std::string url = fmt::format("http://127.0.0.1:{}", archives.port());
  llama_release release = pinned_llama_release().value();
  testing::scoped_variable apt{
      "APT_CONFIG", scratch.write("apt.conf", fmt::format("Dir::Etc \"{}\";\nAcquire::http::Proxy DIRECT;\n",
                                                          (scratch / "apt").string()))};
  // Without any llama-server of the machine's.
  testing::scoped_variable path{"PATH", tools_folder()};
  testing::scoped_variable cache{"UNDERSTUDY_CACHE", scratch / "a cache"};
  testing::scoped_variable unnamed{"UNDERSTUDY_LLAMA_SERVER", std::nullopt};

private:
  std::filesystem::path tools_folder() const {
    create_directories(scratch / "bin");
    for (const auto* tool : {"apt-get", "dpkg-deb", "tar", "rm"}) {
      create_symlink(find_program(tool).value(), scratch / "bin" / tool);
    }
    return scratch / "bin";
  }
};

TEST_F(installing, names_each_archive_before_it_asks_it_and_falls_back_on_the_snapshot) {
  scratch.write("served/debian/pool/main/libc.deb", read_file(scratch / "served/old/pool/main/libc.deb"));
  std::map<std::string, int> requests_before;
  const auto program = install_llama_server(
      release, [&](const progress& update) { requests_before.try_emplace(update.step, requests); });
  const auto step = fmt::format("Downloading llama.cpp {} (3 MB) from {}", release.version, url);
  EXPECT_EQ(requests_before.at(step + "/debian"), 0);
  EXPECT_EQ(requests_before.at(step + "/old"), 2);

  process{{.command = {program, "--model", "a b"}, .output_file = scratch / "arguments"}}.wait();
  EXPECT_THAT(read_file(scratch / "arguments"), HasSubstr("a cache/"));
  EXPECT_THAT(read_file(scratch / "arguments"),
              ::testing::EndsWith("root/usr/bin/llama-server --model a b\n"));
  EXPECT_EQ(install_llama_server(release, ignore_progress), program);
  EXPECT_EQ(ensure_llama_server(ignore_progress), program);
  EXPECT_EQ(requests, 3);
}

TEST_F(installing, takes_the_named_server_then_the_path_then_its_own) {
  EXPECT_THAT(pending_llama_download().value(),
              ::testing::ContainsRegex("Debian's archive \\([0-9]{2} MB\\)"));
  install();
  EXPECT_FALSE(pending_llama_download());
  const auto on_path = write_script(scratch, "bin/llama-server", "");
  EXPECT_EQ(find_llama_server(), on_path);
  const auto server = write_script(scratch, "server", "");
  const testing::scoped_variable named{"UNDERSTUDY_LLAMA_SERVER", server};
  EXPECT_EQ(find_llama_server(), server);
  remove(server);
  EXPECT_THAT(find_llama_server, fails_with("not a program"));
}

TEST_F(installing, refuses_a_package_with_another_hash) {
  release.packages.back().sha256 = release.packages.front().sha256;
  EXPECT_THAT([&] { install(); }, fails_with<std::runtime_error>("Cannot download llama.cpp"));
  EXPECT_FALSE(find_llama_server());
}

TEST_F(installing, never_takes_half_an_installation_for_a_whole_one) {
  const auto cancel_at_the_end = [](const progress& update) {
    if (update.step.starts_with("Checking")) {
      throw abandoned{};
    }
  };
  EXPECT_THROW(install_llama_server(release, cancel_at_the_end), abandoned);
  EXPECT_FALSE(find_llama_server());

  pack("echo the kernel is too old; exit 127");
  EXPECT_THAT([&] { install(); }, fails_with<std::runtime_error>("the kernel is too old"));
  EXPECT_FALSE(find_llama_server());

  pack("true");
  install();
  EXPECT_TRUE(find_llama_server());
}

TEST_F(installing, says_what_it_needs) {
  remove(scratch / "bin/dpkg-deb");
  EXPECT_THAT(pending_llama_download, fails_with("only where apt and dpkg are on PATH"));
}

}  // namespace
}  // namespace understudy::models
