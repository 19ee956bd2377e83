#include "daemon/runs/background_sink.hpp"

#include <gmock/gmock.h>

#include <map>
#include <stdexcept>

namespace understudy::daemon {
namespace {

/// Writes enough for several batches, and returns it.
std::string write_pieces(background_sink& sink, std::string_view file) {
  std::string all;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    const std::string piece(500'000, letter);
    sink(file, piece);
    all += piece;
  }
  return all;
}

TEST(background_sink, passes_on_every_piece_of_each_thread_in_order) {
  std::map<std::string, std::string> files;
  const report::export_sink destination = [&](auto file, auto piece) { files[std::string{file}] += piece; };
  background_sink sink{destination};
  auto other = std::async(std::launch::async, [&] { return write_pieces(sink, "other"); });
  const auto own = write_pieces(sink, "own");
  const std::map<std::string, std::string> written{{"own", own}, {"other", other.get()}, {"empty", ""}};
  sink("empty", "");
  sink.finish();
  EXPECT_TRUE(files == written);
}

TEST(background_sink, throws_what_the_destination_throws) {
  const report::export_sink destination = [](auto, auto) { throw std::domain_error{"gone"}; };
  background_sink large{destination};
  EXPECT_THROW(write_pieces(large, "file"), std::domain_error);
  background_sink small{destination};
  small("file", "text");
  EXPECT_THROW(small.finish(), std::domain_error);
}

}  // namespace
}  // namespace understudy::daemon
