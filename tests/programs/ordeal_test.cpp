#include <set>

#include "core/names.hpp"
#include "tests/programs/exports.hpp"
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
  /// Its method takes few enough rounds of calls.
  bool suits_batches = false;
  /// What follows the run's id in `chat`, if it has anybody to talk to.
  std::optional<words> partner;
};

/// The bill for a call whose answer is lost. It leaves its reservation so little to spare that the other lost
/// calls cannot cover for one that had none.
scripted_reply dearest_reply(const question& asked) {
  return {.usage = {.input = std::ssize(join(asked.turns(), "")), .output = asked.output_cap()}};
}

bool is_filtered(const question& asked) {
  return luck_of(asked) % 12 == 0;
}

/// As Azure does, it bills for the prompts that its filter stops.
void answer_unless_filtered(const received_call& call) {
  if (is_filtered(call.asked)) {
    call.serve(dearest_reply(call.asked));
    call.refuse(400, "content_filter", "The prompt was filtered.");
  } else {
    call.answer();
  }
}

void reword_pitch(const received_call& call) {
  const auto text = call.asked.turns().back();
  if (contains(text, "You check advertising")) {
    say(call, luck_of(call.asked) % 3 == 0 ? "overclaims" : "faithful");
  } else {
    say(call, contains(text, "You write product") ? fmt::format("Cup {} folds.", luck_of(call.asked) % 100)
                                                  : walk_the_street(call.asked));
  }
}

const std::vector<subject> subjects{
    {"reviews", [](lab& here) { here.write_experiment(5, all_methods); }, answer_unless_filtered, true},
    {"recommend",
     [](lab& here) {
       write_taste_experiment(here, "methods = ['pure', 'vector']\ntargets = 3\npool = 4\nrepeats = 2", 24);
     },
     replying(shop_like_neighbours), true},
    {"evolve", [](lab& here) { write_sorting_experiment(here, "generations = 3", "budget_usd = 100", 15); },
     work_in_sorting_office},
    {"character",
     [](lab& here) { write_tavern(here, "population = 2\nsteps = 2\nsamples = 1\nstop_early = false"); },
     work_in_tavern, false, words{}},
    {"persona",
     [](lab& here) { write_persona(here, "max_dialogues = 10\nsteps = ['annotate', 'export', 'replies']"); },
     play_personas, true},
    {"panel",
     [](lab& here) { write_street(here, 4, "[panel]\nthemes = true\n" + std::string{other_questions}); },
     [](const received_call& call) { say(call, walk_the_street(call.asked)); }, true, words{"--as", "u1"}},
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
  billed_timeout,
  dropped,
  reload,
  chat,
  crash,
  crash_after_reply,
  disk_full,
  disk_fails
};
constexpr enum_names<mishap, 12> mishap_names{{"none", "429", "529", "billed 500", "billed 408", "dropped",
                                               "reload", "chat", "crash", "crash after a reply", "full disk",
                                               "failed disk"}};

/// The seed on the wire comes from a call's key, and so tells equal requests apart.
constexpr std::string_view model_rules = "[models.'lab/model']\nseed = true\noverhead_tokens = 0";

std::uint64_t call_id(const std::string& key) {
  return std::stoul(key.substr(0, 7), nullptr, 16);
}

/// Every exported file, without what faults and batches may change: costs, budgets and counts of calls.
files_by_name export_of(const lab& here, const std::string& run) {
  here.query({"export", run, "--out", "out-" + run});
  auto files = read_export(here.folder / ("out-" + run), here.query({"status", run}));
  RE2::GlobalReplace(&files.at("export/summary.json"), R"re(("(?:\w*usd\w*|retried|batch|warning)": ).*)re",
                     "\\1");
  RE2::GlobalReplace(&files.at("export/report.html"),
                     R"((?s)<h2[^>]*>Cost.*?</section>|\n(budget_usd|batch) = [^\n]*)", "");
  return files;
}

struct calm_run {
  files_by_name files;
  double cost_usd = 0;
};

const calm_run& calm_run_of(const subject& studied) {
  static std::map<std::string, calm_run> known;
  if (!known.contains(studied.name)) {
    lab here;
    here.configure({}, model_rules);
    studied.write(here);
    here.provider.follow(studied.model);
    const auto status = here.run().document();
    EXPECT_EQ(status.at("state"), "done");
    known[studied.name] = {export_of(here, status.at("id")), here.provider.bill_usd()};
  }
  return known.at(studied.name);
}

/// How often each rare thing has happened.
using marks = std::map<std::string, int>;

/// One seed. The provider's threads choose the mishaps, and the test's thread brings about those of the
/// machine and the user.
class ordeal {
public:
  ordeal(std::uint64_t seed, marks& reached)
      : seed_{seed}, studied_{subjects[seed % subjects.size()]}, reached_{reached} {
    configure(1 << (seed % 5));
    studied_.write(here_);
    here_.provider.follow([this](const received_call& call) { receive(call); });
    here_.provider.follow_in_batches([this](const received_call& call) { receive_in_batch(call); });
    here_.provider.batches().follow({.outcome_of = [this](const question& asked, std::size_t batch) {
      return batch_call_outcome{
          .expires = batch < 2 && seeded_rng{seed_, {asked.digest(), std::to_string(batch)}}.uniform() < 0.1};
    }});
    here_.provider.intercept([this](const http_request& request, net::exchange& wire, const auto& handle) {
      const auto response = handle();
      is_reply_lost(request) ? wire.write_raw("") : wire.respond(response);
    });
  }

  void undergo() try {
    const auto& calm = calm_run_of(studied_);
    daemon_ = here_.start_daemon("forgetful_daemon");
    // Every second seed of a study that suits batches has a run in batches, and half of those a plain one
    // beside it.
    const auto round = seed_ / subjects.size();
    const bool in_batches = studied_.suits_batches && round % 2 == 1;
    if (!in_batches || (seed_ + round / 2) % 2 == 0) {
      start_run(calm, false);
    }
    if (in_batches) {
      start_run(calm, true);
    }
    set_disk_protected(false);
    mark(runs_.size() == 2 ? "two runs at once" : "one run");
    wait_until([&] { return attend() || ::testing::Test::HasFailure(); });

    for (const auto& [id, budget_usd] : runs_) {
      const auto files = export_of(here_, id);
      EXPECT_EQ(files.size(), calm.files.size());
      for (const auto& [name, text] : calm.files) {
        EXPECT_EQ(files.contains(name) ? files.at(name) : "missing", text) << "a run repeats: " << name;
      }
    }
    const auto unconfirmed_usd = total_of("unconfirmed_usd_total");
    expect_bill_within_account(
        here_, {{"spent_usd", total_of("spent_usd_total")}, {"unconfirmed_usd", unconfirmed_usd}});
    expect_bill_within_budgets();
    const std::scoped_lock lock{mutex_};
    reached_["unconfirmed money"] += unconfirmed_usd > 0 ? 1 : 0;
    // A dead daemon's last call may have come late, and be held still.
    std::ranges::for_each(held_, &gate::open);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what() << '\n' << status_ << '\n' << (daemon_ ? daemon_->err_so_far() : "");
  }

private:
  void configure(int calls_in_flight) const {
    here_.configure({{"max_in_flight", std::to_string(calls_in_flight)}, {"patience_s", "12"}}, model_rules);
  }

  void start_run(const calm_run& calm, bool in_batches) {
    const auto budget_usd = calm.cost_usd * (0.5 + seeded_rng{seed_, {"budget"}}.uniform());
    const words settings{"--set", fmt::format("budget_usd={:.9f}", budget_usd), "--set",
                         fmt::format("batch={}", in_batches)};
    runs_[here_.run_detached(settings)] = budget_usd;
  }

  /// Of the whole store, chats included.
  double total_of(std::string_view metric) const {
    const auto page = text_at(here_.query({"daemon", "metrics"}), "text");
    const auto name = fmt::format("\nunderstudy_{} ", metric);
    return std::stod(page.substr(page.find(name) + name.size()));
  }

  void expect_bill_within_budgets() const {
    double budgets_usd = 0;
    for (const auto& [id, budget_usd] : runs_) {
      budgets_usd += budget_usd;
    }
    EXPECT_LE(here_.provider.bill_usd(), budgets_usd + 1e-9) << "a budget is a ceiling";
  }

  /// Keyed on the call and its attempt, so that a seed's mishaps do not depend on timing.
  mishap mishap_for(std::uint64_t call, int attempt) const {
    constexpr std::array<double, 12> odds{78, 2, 2, 3, 2, 2, 2, 2, 3, 2, 1, 1};
    return attempt < 2
               ? static_cast<mishap>(
                     seeded_rng{seed_, {std::to_string(call), std::to_string(attempt)}}.by_weight(odds))
               : mishap::none;
  }

  /// The caller holds the lock.
  mishap meet(std::uint64_t call) {
    EXPECT_FALSE(stored_.contains(call)) << "an answer is bought once";
    auto met = mishap_for(call, attempts_[call]++);
    met = met == mishap::crash && is_chatting_ ? mishap::crash_after_reply : met;
    if (met >= mishap::disk_full && !is_disk_protected_) {
      here_.folder.write(met == mishap::disk_full ? "home/full" : "home/broken", "");
    }
    if (met >= mishap::reload && met <= mishap::crash_after_reply) {
      due_.push_back(met);
    }
    return met;
  }

  void receive(const received_call& call) {
    if (member(call.asked.body, "stream") == true) {
      mark("chat turn");
      auto reply = dearest_reply(call.asked);
      reply.text = "Good evening.";
      call.answer(reply);
      return;
    }
    const std::uint64_t id = call.asked.body.at("seed");
    std::unique_lock lock{mutex_};
    const auto met = meet(id);
    ++reached_[std::string{mishap_names[met]}];
    reached_["sent again after a crash"] += static_cast<int>(in_doubt_.erase(id));
    if (met == mishap::crash) {
      in_doubt_.insert(id);
      call.serve(dearest_reply(call.asked));
      const auto died = held_.emplace_back(std::make_shared<gate>());
      lock.unlock();
      died->pass();
      call.wire.write_raw("");
      return;
    }
    lock.unlock();
    reply(call, met);
  }

  /// A batch outlives the daemon, so what it has answered must never be asked for again.
  void receive_in_batch(const received_call& call) {
    const std::uint64_t id = call.asked.body.at("seed");
    const std::scoped_lock lock{mutex_};
    meet(id);
    ++reached_["call in a batch"];
    if (studied_.name != "reviews" || !is_filtered(call.asked)) {
      stored_.insert(id);
    }
    studied_.model(call);
  }

  bool is_reply_lost(const http_request& request) {
    const std::scoped_lock lock{mutex_};
    const bool is_lost =
        request.target.ends_with("/batches") && request.method == "POST" && lost_replies_.uniform() < 0.3;
    reached_["lost reply to a batch"] += is_lost ? 1 : 0;
    return is_lost;
  }

  void reply(const received_call& call, mishap met) const {
    const http_headers soon{{"retry-after-ms", "5"}};
    if (met == mishap::slow_down || met == mishap::overloaded) {
      call.refuse(met == mishap::slow_down ? 429 : 529, "busy", "Not now.", soon);
    } else if (met == mishap::billed_error || met == mishap::billed_timeout) {
      call.serve(dearest_reply(call.asked));
      call.refuse(met == mishap::billed_error ? 500 : 408, "api_error", "Oops.", soon);
    } else if (met == mishap::dropped) {
      call.serve(dearest_reply(call.asked));
      call.wire.write_raw("");
    } else {
      studied_.model(call);
    }
  }

  /// Deals with whatever is due. True once every run is done.
  bool attend() {
    std::unique_lock lock{mutex_};
    const auto due = std::exchange(due_, {});
    auto held = std::exchange(held_, {});
    lock.unlock();
    if (const auto end = std::ranges::find_if(due, [](mishap met) { return met >= mishap::crash; });
        end != due.end()) {
      crash(*end);
      std::ranges::for_each(held, &gate::open);
    }
    if (std::ranges::count(due, mishap::reload) > 0) {
      configure(1 << lives_.below(5));
      daemon_->signal(SIGHUP);
    }
    if (std::ranges::count(due, mishap::chat) > 0 && studied_.partner) {
      here_.command({"pause", runs_.begin()->first});
    }
    expect_bill_within_budgets();
    return std::ranges::count_if(runs_, [&](auto& run) { return attend_to(run.first, run.second); }) ==
           std::ssize(runs_);
  }

  bool attend_to(const std::string& run, double& budget_usd) {
    status_ = here_.query({"status", run});
    const auto usd = [&](const char* name) { return status_.at(name).get<double>(); };
    EXPECT_LE(usd("spent_usd") + usd("unconfirmed_usd") + usd("reserved_usd"), budget_usd + 1e-9)
        << "all that may be billed fits the budget";
    if (text_at(status_, "state") == "paused" && (status_.at("reason") != "user" || begin_chat())) {
      remedy(run, text_at(status_, "reason"), budget_usd);
    }
    EXPECT_NE(text_at(status_, "state"), "failed") << status_;
    return text_at(status_, "state") == "done";
  }

  /// False while any run's call is held until the next crash, since a chat would wait behind it.
  bool begin_chat() {
    const std::scoped_lock lock{mutex_};
    is_chatting_ = held_.empty();
    return is_chatting_;
  }

  void remedy(const std::string& run, const std::string& reason, double& budget_usd) {
    mark("paused: " + reason);
    if (reason == "user") {
      // It shares the run's budget, and may well use all that is left.
      auto arguments = studied_.partner.value();
      arguments.insert(arguments.begin(), run);
      chat_with(here_, arguments, "Hello.\nHow are you?\nWhy?\n");
      const std::scoped_lock lock{mutex_};
      is_chatting_ = false;
    }
    if (reason == "budget") {
      expect_bill_within_budgets();
      budget_usd = 2 * budget_usd + 0.002;
    }
    remove(here_.home / "full");
    if (exists(here_.home / "broken") ||
        here_.command({"resume", run, "--budget", fmt::format("{:.9f}", budget_usd)}).status != 0) {
      crash(mishap::crash);
    }
  }

  /// Whatever answer the daemon has shown must outlive it.
  void crash(mishap how) {
    if (how != mishap::crash_after_reply) {
      here_.query({"export", runs_.begin()->first, "--out", "seen", "--calls"});
      const std::scoped_lock lock{mutex_};
      for (const auto& call : here_.read_lines("seen/calls.jsonl")) {
        stored_.insert(call_id(call.at("key")));
      }
    }
    daemon_->signal(SIGKILL);
    daemon_->finish();
    mark(is_forgetful_ ? "power cut" : "kill");
    set_disk_protected(true);
    remove(here_.home / "broken");
    is_forgetful_ = lives_.below(3) > 0;
    daemon_ = here_.start_daemon(is_forgetful_ ? "forgetful_daemon" : "understudyd");
    set_disk_protected(false);
  }

  void set_disk_protected(bool now) {
    const std::scoped_lock lock{mutex_};
    is_disk_protected_ = now;
  }

  void mark(const std::string& name) {
    const std::scoped_lock lock{mutex_};
    ++reached_[name];
  }

  std::uint64_t seed_;
  const subject& studied_;
  /// The budget of each.
  std::map<std::string, double> runs_;
  json status_;
  /// The disk of each life decides whether its end is a kill or a power cut.
  seeded_rng lives_{seed_, {"lives"}};
  bool is_forgetful_ = true;

  std::mutex mutex_;
  marks& reached_;
  seeded_rng lost_replies_{seed_, {"lost replies"}};
  std::map<std::uint64_t, int> attempts_;
  std::set<std::uint64_t> stored_;
  std::set<std::uint64_t> in_doubt_;
  /// While the daemon or a run is starting. A dead daemon's last call may come late.
  bool is_disk_protected_ = true;
  bool is_chatting_ = false;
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
                                   "paused: disk", "power cut", "kill", "call in a batch", "two runs at once",
                                   "chat turn", "lost reply to a batch"});
  for (const auto& name : count > subjects.size() ? expected : words{}) {
    EXPECT_GT(reached[name], 0) << name;
  }
}

}  // namespace
}  // namespace understudy::testing
