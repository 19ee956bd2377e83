#include "daemon/runs/read_ahead.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <stdexcept>
#include <vector>

#include "store/journal.hpp"
#include "tests/support/files.hpp"

namespace understudy::daemon {
namespace {

/// Three rows to a unit, and enough for several batches.
class read_ahead : public ::testing::Test {
protected:
  static constexpr int row_count = 900;

  read_ahead() {
    store::transaction rows;
    for (int number = 0; number < row_count; ++number) {
      const json row{{"number", number}, {"text", std::string(10'000, 'a')}};
      rows.put_row("run", fmt::format("{:03}", number / 3), number % 3, row);
    }
    journal.commit(std::move(rows));
  }

  testing::scratch_folder folder;
  store::journal journal{folder / "store"};
};

TEST_F(read_ahead, gives_each_row_once_and_in_order) {
  std::vector<int> previewed;
  std::vector<int> visited;
  const auto preview = [&](std::string_view text, const json& row) {
    EXPECT_EQ(text, to_text(row));
    previewed.push_back(row.at("number"));
  };
  const auto visit = [&](const json& row) { visited.push_back(row.at("number")); };
  for (const auto* file : {"", "a file with no rows"}) {
    for_each_row_read_ahead(journal.snapshot(), "run", file, preview, visit);
  }
  std::vector<int> all(row_count);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(previewed, all);
  EXPECT_EQ(visited, all);
}

TEST_F(read_ahead, passes_on_what_either_thread_throws) {
  const auto fail = [](const json& row) {
    if (row.at("number") == row_count / 2) {
      throw std::domain_error{"halfway"};
    }
  };
  const auto fail_ahead = [&](std::string_view, const json& row) { fail(row); };
  const auto ignore = [](const json&) {};
  EXPECT_THROW(for_each_row_read_ahead(journal.snapshot(), "run", "", fail_ahead, ignore), std::domain_error);
  EXPECT_THROW(for_each_row_read_ahead(journal.snapshot(), "run", "", nullptr, fail), std::domain_error);
}

}  // namespace
}  // namespace understudy::daemon
