#include <set>

#include "core/names.hpp"
#include "tests/programs/high_street.hpp"
#include "tests/programs/speakers.hpp"
#include "tests/programs/taste_groups.hpp"
#include "tests/programs/tavern.hpp"

// Every study under faults, kills and power cuts, held to the three promises. scripts/ordeal runs many seeds.
namespace understudy::testing {
namespace {

struct subject {
  std::string name;
  std::function<void(lab&)> write;
  /// Its replies depend on the request alone.
  scripted_provider::script model;
};

void reword_pitch(const visit& call) {
  const auto text = call.asked.turns().back();
  if (contains(text, "You check advertising")) {
    say(call, luck_of(call.asked) % 3 == 0 ? "overclaims" : "faithful");
  } else {
    say(call, contains(text, "You write product") ? fmt::format("Cup {} folds.", luck_of(call.asked) % 100)
                                                  : walk_the_street(call.asked));
  }
}

const std::vector<subject> subjects{
    {"reviews", [](lab& here) { here.write_experiment(5, all_methods); },
     [](const visit& call) { call.answer(); }},
    {"recommend",
     [](lab& here) {
       write_taste_experiment(here, "methods = ['pure', 'vector']\ntargets = 3\npool = 4\nrepeats = 2", 24);
     },
     replying(shop_like_neighbours)},
    {"evolve", [](lab& here) { write_sorting_experiment(here, "generations = 3", "budget_usd = 100", 15); },
     work_in_sorting_office},
    {"character",
     [](lab& here) { write_tavern(here, "population = 2\nsteps = 2\nsamples = 1\nstop_early = false"); },
     work_in_tavern},
    {"persona",
     [](lab& here) { write_persona(here, "max_dialogues = 10\nsteps = ['annotate', 'export', 'replies']"); },
     play_personas},
    {"panel",
     [](lab& here) { write_street(here, 4, "[panel]\nthemes = true\n" + std::string{other_questions}); },
     [](const visit& call) { say(call, walk_the_street(call.asked)); }},
    {"pitch",
     [](lab& here) {
       write_street(here, 10,
                    "[evolve]\nmetric = 'panel'\nstart = 'A cup.'\ngenerations = 2\nfacts = 'It folds.'\n" +
                        std::string{intent_question},
                    "", "evolve");
     },
     reword_pitch},
};

enum class mishap {
  none,
  slow_down,
  overloaded,
  billed_error,
  dropped,
  crash,
  crash_after_reply,
  disk_full,
  disk_fails
};
constexpr enum_names<mishap, 9> mishap_names{{"none", "429", "529", "billed 500", "dropped", "crash",
                                              "crash after a reply", "full disk", "failed disk"}};

/// The seed on the wire comes from a call's key, and so tells equal requests apart.
constexpr std::string_view model_rules = "[models.'lab/model']\nseed = true\noverhead_tokens = 0";

/// The bill for a call whose answer is lost. It leaves its reservation so little to spare that the other lost
/// calls cannot cover for one that had none.
scripted_reply dearest_reply(const question& asked) {
  return {.usage = {.input = std::ssize(join(asked.turns(), "")), .output = asked.output_cap()}};
}

std::uint64_t call_id(const std::string& key) {
  return std::stoul(key.substr(0, 7), nullptr, 16);
}

/// The results and the study's own files.
std::string outcome_of(const lab& here) {
  std::string all;
  for (const auto* name : {"results.jsonl", "comparison.jsonl", "generations.jsonl", "profiles.jsonl",
                           "thoughts.jsonl", "themes.jsonl"}) {
    all += exists(here.folder / "out" / name) ? here.read(std::filesystem::path{"out"} / name) : "";
  }
  return all;
}

struct calm_run {
  std::string outcome;
  double cost_usd = 0;
};

const calm_run& calm_run_of(const subject& studied) {
  static std::map<std::string, calm_run> known;
  if (!known.contains(studied.name)) {
    lab here;
    here.configure({}, model_rules);
    studied.write(here);
    here.provider.follow(studied.model);
    EXPECT_THAT(here.run(), exits(0));
    known[studied.name] = {outcome_of(here), here.provider.bill_usd()};
  }
  return known.at(studied.name);
}

/// How often each rare thing has happened.
using marks = std::map<std::string, int>;

/// One seed. The provider's threads choose the mishaps, and the test's thread brings about those of the
/// machine.
class ordeal {
public:
  ordeal(std::uint64_t seed, marks& reached)
      : seed_{seed}, studied_{subjects[seed % subjects.size()]}, reached_{reached} {
    here_.configure({{"max_in_flight", std::to_string(1 << (seed % 5))}}, model_rules);
    studied_.write(here_);
    here_.provider.follow([this](const visit& call) { receive(call); });
  }

  void undergo() try {
    const auto& calm = calm_run_of(studied_);
    budget_usd_ = calm.cost_usd * (0.5 + dice{seed_, {"budget"}}.share());
    daemon_ = here_.start_daemon("forgetful_daemon");
    run_ = here_.run_detached({"--set", fmt::format("budget_usd={:.9f}", budget_usd_)});
    wait_until([&] { return text_at(attend(), "state") == "done" || ::testing::Test::HasFailure(); });

    here_.query({"export", run_, "--out", "out"});
    EXPECT_EQ(outcome_of(here_), calm.outcome) << "a run repeats";
    expect_bill_within_account(here_, status_);
    EXPECT_LE(here_.provider.bill_usd(), budget_usd_ + 1e-9) << "a budget is a ceiling";
    const std::scoped_lock lock{mutex_};
    reached_["unconfirmed money"] += status_.at("unconfirmed_usd") > 0 ? 1 : 0;
    // A dead daemon's last call may have come late, and be held still.
    std::ranges::for_each(held_, &gate::open);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what() << '\n' << status_ << '\n' << (daemon_ ? daemon_->err_so_far() : "");
  }

private:
  /// Keyed on the call and its attempt, so that a seed's mishaps do not depend on timing.
  mishap mishap_for(std::uint64_t call, int attempt) const {
    constexpr std::array<double, 9> odds{84, 2, 2, 3, 2, 3, 2, 1, 1};
    return attempt < 2 ? static_cast<mishap>(
                             dice{seed_, {std::to_string(call), std::to_string(attempt)}}.by_weight(odds))
                       : mishap::none;
  }

  void receive(const visit& call) {
    const std::uint64_t id = call.asked.body.at("seed");
    std::unique_lock lock{mutex_};
    EXPECT_FALSE(stored_.contains(id)) << "an answer is bought once";
    const auto met = mishap_for(id, attempts_[id]++);
    ++reached_[std::string{mishap_names[met]}];
    reached_["sent again after a crash"] += static_cast<int>(in_doubt_.erase(id));
    if (met == mishap::crash) {
      in_doubt_.insert(id);
      call.serve(dearest_reply(call.asked));
      const auto died = held_.emplace_back(std::make_shared<gate>());
      due_.push_back(met);
      lock.unlock();
      died->pass();
      call.wire.write_raw("");
      return;
    }
    if (met >= mishap::disk_full && !is_restarting_) {
      here_.folder.write(met == mishap::disk_full ? "home/full" : "home/broken", "");
    }
    if (met == mishap::crash_after_reply) {
      due_.push_back(met);
    }
    lock.unlock();
    reply(call, met);
  }

  void reply(const visit& call, mishap met) const {
    const http_headers soon{{"retry-after-ms", "5"}};
    if (met == mishap::slow_down || met == mishap::overloaded) {
      call.refuse(met == mishap::slow_down ? 429 : 529, "busy", "Not now.", soon);
    } else if (met == mishap::billed_error) {
      call.serve(dearest_reply(call.asked));
      call.refuse(500, "api_error", "Oops.", soon);
    } else if (met == mishap::dropped) {
      call.serve(dearest_reply(call.asked));
      call.wire.write_raw("");
    } else {
      studied_.model(call);
    }
  }

  /// Deals with whatever is due, and gives the run's status.
  const json& attend() {
    std::unique_lock lock{mutex_};
    const auto due = std::exchange(due_, {});
    auto held = std::exchange(held_, {});
    lock.unlock();
    if (!due.empty()) {
      crash(due.front());
      std::ranges::for_each(held, &gate::open);
    }
    status_ = here_.query({"status", run_});
    const auto usd = [&](const char* name) { return status_.at(name).get<double>(); };
    EXPECT_LE(usd("spent_usd") + usd("unconfirmed_usd") + usd("reserved_usd"), budget_usd_ + 1e-9)
        << "all that may be billed fits the budget";
    if (text_at(status_, "state") == "paused") {
      remedy(text_at(status_, "reason"));
    }
    EXPECT_NE(text_at(status_, "state"), "failed") << status_;
    return status_;
  }

  void remedy(const std::string& reason) {
    mark("paused: " + reason);
    if (reason == "budget") {
      EXPECT_LE(here_.provider.bill_usd(), budget_usd_ + 1e-9) << "a budget is a ceiling";
      budget_usd_ = 2 * budget_usd_ + 0.002;
    }
    remove(here_.home / "full");
    if (exists(here_.home / "broken") ||
        here_.command({"resume", run_, "--budget", fmt::format("{:.9f}", budget_usd_)}).status != 0) {
      crash(mishap::crash);
    }
  }

  /// Whatever answer the daemon has shown must outlive it.
  void crash(mishap how) {
    if (how != mishap::crash_after_reply) {
      here_.query({"export", run_, "--out", "seen", "--calls"});
      const std::scoped_lock lock{mutex_};
      for (const auto& call : here_.read_lines("seen/calls.jsonl")) {
        stored_.insert(call_id(call.at("key")));
      }
    }
    daemon_->signal(SIGKILL);
    daemon_->finish();
    mark(is_forgetful_ ? "power cut" : "kill");
    set_restarting(true);
    remove(here_.home / "broken");
    is_forgetful_ = lives_.below(3) > 0;
    daemon_ = here_.start_daemon(is_forgetful_ ? "forgetful_daemon" : "understudyd");
    set_restarting(false);
  }

  void set_restarting(bool now) {
    const std::scoped_lock lock{mutex_};
    is_restarting_ = now;
  }

  void mark(const std::string& name) {
    const std::scoped_lock lock{mutex_};
    ++reached_[name];
  }

  std::uint64_t seed_;
  const subject& studied_;
  double budget_usd_ = 0;
  std::string run_;
  json status_;
  /// The disk of each life decides whether its end is a kill or a power cut.
  dice lives_{seed_, {"lives"}};
  bool is_forgetful_ = true;

  std::mutex mutex_;
  marks& reached_;
  std::map<std::uint64_t, int> attempts_;
  std::set<std::uint64_t> stored_;
  std::set<std::uint64_t> in_doubt_;
  /// A dead daemon's last call may come late. It must not break the disk, or the next could not start.
  bool is_restarting_ = false;
  std::vector<mishap> due_;
  std::vector<std::shared_ptr<gate>> held_;

  // The provider's threads use all of the above, and the lab stops the daemon.
  std::unique_ptr<running_command> daemon_;
  lab here_;
};

TEST(ordeal, every_study_keeps_the_three_promises) {
  const auto setting = [](const char* name, std::uint64_t usual) {
    return std::stoull(environment_value(name).value_or(std::to_string(usual)));
  };
  const auto first = setting("UNDERSTUDY_FIRST_SEED", 0);
  const auto count = setting("UNDERSTUDY_SEEDS", 2 * subjects.size());
  marks reached;
  for (auto seed = first; seed < first + count && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}, which is {}", seed, subjects[seed % subjects.size()].name));
    ordeal{seed, reached}.undergo();
  }
  fmt::print("Seeds {} to {}: {}\n", first, first + count - 1, to_text(reached));
  auto expected = mishap_names.all();
  expected.insert(expected.end(), {"sent again after a crash", "unconfirmed money", "paused: budget",
                                   "paused: disk", "power cut", "kill"});
  for (const auto& name : count > subjects.size() ? expected : words{}) {
    EXPECT_GT(reached[name], 0) << name;
  }
}

}  // namespace
}  // namespace understudy::testing
