#include <fmt/core.h>
#include <gtest/gtest.h>

#include "core/hash.hpp"
#include "gateway/pacing/scheduler.hpp"
#include "tests/gateway/routes.hpp"

namespace understudy::gateway {
namespace {

using namespace std::chrono_literals;

/// The real scheduler in virtual time, before a server whose slots keep their last prompt.
class local_slots : public ::testing::Test {
protected:
  static constexpr std::size_t piece_bytes = 640;

  static message piece(const std::string& name) {
    return {role::user, fmt::format("{:.<{}}", name, piece_bytes)};
  }

  std::shared_ptr<scheduler::queue> open_run(const std::string& id, int slots) {
    auto calls = std::make_shared<scheduler::queue>(scheduler::queue{std::make_shared<run_account>()});
    calls->run->id = id;
    calls->run->open = true;
    scheduler_.set_route(
        *calls, std::make_shared<route>(
                    route_to("local/lab/tiny", fmt::format("providers.local.max_in_flight = {}", slots))));
    return calls;
  }

  /// A unit of `calls` calls, each of which adds a piece to the prompt a moment after the last is answered.
  void interview(const std::shared_ptr<scheduler::queue>& queue, const std::string& unit, chat_request chat,
                 int calls) {
    chat.messages.push_back(piece(fmt::format("{} {}", unit, calls)));
    const auto admit = [=, this](const scheduler::admission& ticket) {
      began.try_emplace(unit, elapsed);
      read_prompt(ticket->slot, chat);
      after(500ms + 1ms * (seeded_number(calls, {unit}) % 500), [=, this] {
        busy_.erase(ticket->slot);
        ticket->reservation.settle({}, 1);
        scheduler_.finish(now(), *ticket, {.answered = true});
        ended[unit] = elapsed;
        if (calls > 1) {
          after(20ms, [=, this] { interview(queue, unit, chat, calls - 1); });
        }
      });
    };
    scheduler_.enqueue(
        queue, {{}, [] { return true; }, admit, std::make_shared<slot_claim>(queue->run->id, unit, chat)},
        false);
  }

  void after(clock::duration delay, std::function<void()> work) {
    events_.emplace(elapsed + delay, std::move(work));
  }

  void run_to_end() {
    for (after(0s, [] {}); !events_.empty();) {
      const auto next = events_.extract(events_.begin());
      idle += (next.key() - elapsed) * static_cast<int>(prompts_.size() - busy_.size());
      elapsed = next.key();
      next.mapped()();
      if (const auto wake = scheduler_.dispatch(now())) {
        after(*wake - now(), [] {});
      }
    }
  }

  clock::duration elapsed{};
  /// Summed over the slots.
  clock::duration idle{};
  std::map<std::string, clock::duration> began;
  std::map<std::string, clock::duration> ended;
  std::ptrdiff_t pieces_read = 0;

private:
  clock::time_point now() const { return clock::time_point{1h + elapsed}; }

  void read_prompt(std::size_t slot, const chat_request& chat) {
    EXPECT_TRUE(busy_.insert(slot).second);
    pieces_read +=
        chat.messages.end() -
        std::ranges::mismatch(chat.messages, prompts_[slot], {}, &message::text, &message::text).in1;
    prompts_[slot] = chat.messages;
  }

  scheduler scheduler_;
  std::multimap<clock::duration, std::function<void()>> events_;
  std::map<std::size_t, std::vector<message>> prompts_;
  std::set<std::size_t> busy_;
};

TEST_F(local_slots, read_each_person_and_each_question_once) {
  constexpr int people = 12;
  const auto queue = open_run("panel", 4);
  for (int person = 0; person < people; ++person) {
    for (const auto* about : {"flask", "cup", "mug"}) {
      interview(queue, fmt::format("{}/{}", person, about), {{piece(std::to_string(person))}}, 5);
    }
  }
  run_to_end();
  ASSERT_EQ(ended.size(), people * 3);
  // When nobody else waits, the last people's concepts spread over the slots.
  const auto least = people * (1 + 3 * 5);
  EXPECT_GE(pieces_read, least);
  EXPECT_LE(pieces_read, least + 3);
}

TEST_F(local_slots, are_seldom_held_while_units_make_one_call_and_again_once_they_make_more) {
  const auto queue = open_run("panel", 1);
  for (int person = 0; person < 100; ++person) {
    interview(queue, fmt::format("screener {}", person), {}, 1);
  }
  run_to_end();
  EXPECT_LE(idle, 10 * slot_table::hold_time);

  pieces_read = 0;
  for (int person = 0; person < 10; ++person) {
    interview(queue, fmt::format("interview {}", person), {}, 10);
  }
  run_to_end();
  EXPECT_LE(pieces_read, 120);
}

TEST_F(local_slots, are_not_kept_from_another_run) {
  interview(open_run("long", 1), "talker", {}, 50);
  after(3s, [&] { interview(open_run("chat", 1), "visitor", {}, 1); });
  run_to_end();
  EXPECT_LT(began.at("visitor"), 4s);
}

TEST_F(local_slots, are_not_kept_for_ever_from_the_oldest_call) {
  const auto queue = open_run("panel", 1);
  interview(queue, "talker", {}, 2 * scheduler::passes_max);
  interview(queue, "other", {}, 1);
  run_to_end();
  EXPECT_GT(began.at("other"), 500ms * scheduler::passes_max);
  EXPECT_LT(ended.at("other"), ended.at("talker"));
}

}  // namespace
}  // namespace understudy::gateway
