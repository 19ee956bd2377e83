#include "core/task.hpp"

#include <gtest/gtest.h>

#include <array>

namespace understudy {
namespace {

task<int> one() {
  co_return 1;
}

task<int> sum_of_ones(int count) {
  int sum = 0;
  while (count-- > 0) {
    sum += co_await one();
  }
  co_return sum;
}

task<int> failing() {
  co_await one();
  throw std::runtime_error{"no"};
}

task<> keep(oneshot<int> later, std::shared_ptr<int> kept) {
  *kept = co_await later;
}

TEST(task, a_million_steps_that_end_at_once_need_no_stack) {
  EXPECT_EQ(run_now(sum_of_ones(1'000'000)), 1'000'000);
}

TEST(task, an_exception_reaches_the_awaiter) {
  EXPECT_THROW(run_now(failing()), std::runtime_error);
}

TEST(task, resumes_with_the_first_value_delivered) {
  const oneshot<int> later;
  const auto kept = std::make_shared<int>(0);
  task_scope scope;
  scope.start(keep(later, kept));
  EXPECT_EQ(*kept, 0);
  later.resolver()(7);
  later.resolver()(8);
  EXPECT_EQ(*kept, 7);
}

TEST(task, when_all_starts_every_task_before_it_waits_and_keeps_their_order) {
  const std::array<oneshot<int>, 2> later;
  std::vector<task<int>> tasks;
  tasks.reserve(later.size());
  for (const auto& each : later) {
    tasks.push_back([](oneshot<int> value) -> task<int> { co_return co_await value; }(each));
  }
  auto all = when_all(std::move(tasks));
  all.start();
  later[1].resolver()(2);
  later[0].resolver()(1);
  EXPECT_EQ(run_now(std::move(all)), (std::vector{1, 2}));
}

TEST(task, a_cleared_scope_frees_its_tasks_and_ignores_late_values) {
  const auto kept = std::make_shared<int>(0);
  task_scope scope;
  std::function<void(int)> resolve;
  {
    const oneshot<int> later;
    resolve = later.resolver();
    scope.start(keep(later, kept));
  }
  scope.clear();
  resolve(7);
  EXPECT_EQ(kept.use_count(), 1);
  EXPECT_EQ(*kept, 0);
}

}  // namespace
}  // namespace understudy
