#include <set>

#include "core/names.hpp"
#include "tests/programs/character_setup.hpp"
#include "tests/programs/conjoint_setup.hpp"
#include "tests/programs/exports.hpp"
#include "tests/programs/focus_group_setup.hpp"
#include "tests/programs/market_setup.hpp"
#include "tests/programs/persona_setup.hpp"
#include "tests/programs/questionnaire_setup.hpp"
#include "tests/programs/recommend_setup.hpp"

// Runs every study under faults, kills and power cuts, and checks that a budget is a ceiling, an answer is
// bought once and a run repeats. scripts/ordeal runs many seeds.
namespace understudy::testing {
namespace {

struct study_case {
  std::string name;
  std::function<void(lab&)> write;
  /// Replies must depend on the request alone.
  scripted_provider::script model;
  /// Whether the study needs few enough rounds of calls to run in batches.
  bool suits_batches = false;
  /// The arguments of `chat` after the run's id, if the study supports chat.
  std::optional<strings> chat_arguments;
};

/// The usage billed for a call whose answer is lost. It uses nearly all of its reservation, so the slack of
/// other lost calls cannot hide a call that had no reservation.
scripted_reply costliest_reply(const chat_request& request) {
  return {.usage = {.input = std::ssize(join(request.turns(), "")), .output = request.output_cap()}};
}

bool is_filtered(const chat_request& request) {
  return request_hash(request) % 12 == 0;
}

/// Bills for the prompts that its content filter rejects, as Azure does.
void answer_unless_filtered(const received_call& call) {
  if (is_filtered(call.request)) {
    call.charge_for(costliest_reply(call.request));
    call.refuse(400, "content_filter", "The prompt was filtered.");
  } else {
    call.answer();
  }
}

void reword_pitch(const received_call& call) {
  const auto text = call.request.turns().back();
  if (contains(text, "You check advertising")) {
    send_text(call, request_hash(call.request) % 3 == 0 ? "overclaims" : "faithful");
  } else {
    send_text(call, contains(text, "You write product")
                        ? fmt::format("Cup {} folds.", request_hash(call.request) % 100)
                        : panel_reply(call.request));
  }
}

const std::vector<study_case> study_cases{
    {"reviews", [](lab& env) { env.write_experiment(5, all_methods); }, answer_unless_filtered, true},
    {"recommend",
     [](lab& env) {
       write_recommend_experiment(env, "methods = ['pure', 'vector']\ntargets = 3\npool = 4\nrepeats = 2",
                                  24);
     },
     script_from(rank_like_neighbours), true},
    {"evolve", [](lab& env) { write_evolve_experiment(env, "generations = 3", "budget_usd = 100", 15); },
     evolve_models},
    {"character",
     [](lab& env) {
       write_character_experiment(env, "population = 2\nsteps = 2\nsamples = 1\nstop_early = false");
     },
     character_models, false, strings{}},
    {"persona",
     [](lab& env) {
       write_persona_experiment(env, "max_dialogues = 10\nsteps = ['annotate', 'export', 'replies']");
     },
     persona_models, true},
    {"panel",
     [](lab& env) {
       write_panel_experiment(env, 4, "[panel]\nthemes = true\n" + std::string{other_questions});
     },
     [](const received_call& call) { send_text(call, panel_reply(call.request)); }, true,
     strings{"--as", "u1"}},
    {"questionnaire", [](lab& env) { write_concept_test(env, 6); }, respondents_who(concept_test_answer),
     true, strings{"--as", "u1"}},
    {"pitch",
     [](lab& env) {
       write_panel_experiment(
           env, 10,
           "[evolve]\nmetric = 'panel'\nstart = 'A cup.'\ngenerations = 2\nfacts = 'It folds.'\n" +
               std::string{intent_question},
           "", "evolve");
     },
     reword_pitch},
    {"market", [](lab& env) { write_small_market(env, 6, 3); }, consumers_who(buy_at_random), true,
     strings{"--as", "u1"}},
    {"conjoint",
     [](lab& env) {
       write_conjoint(env, 8, "", "human_choices = 'real.csv'");
       write_real_choices(env, 5, 4);
     },
     choosers_with(young_tastes, old_tastes), true, strings{"--as", "u1"}},
    {"focus_group", [](lab& env) { write_focus_groups(env, 6, "guide = ['A?', 'B?']\ngroup_size = 3"); },
     participants_who(follow_the_keenest), false, strings{"--as", "u1"}},
};

enum class fault {
  none,
  rate_limited,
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
constexpr enum_names<fault, 12> fault_names{{"none", "429", "529", "billed 500", "billed 408", "dropped",
                                             "reload", "chat", "crash", "crash after a reply", "full disk",
                                             "failed disk"}};

/// The seed in a request comes from the call's key, so it tells equal requests apart.
constexpr std::string_view model_rules = "[models.'lab/model']\nseed = true\noverhead_tokens = 0";

std::uint64_t call_id(const std::string& key) {
  return std::stoul(key.substr(0, 7), nullptr, 16);
}

/// Every exported file, without what faults and batches may change: costs, budgets and counts of calls.
files_by_name export_of(const lab& env, const std::string& run) {
  env.query({"export", run, "--out", "out-" + run});
  auto files = read_export(env.folder / ("out-" + run), env.query({"status", run}));
  RE2::GlobalReplace(&files.at("export/summary.json"),
                     R"re(("(?:\w*usd\w*|retried|asked_again|batch|warning)": ).*)re", "\\1");
  RE2::GlobalReplace(&files.at("export/report.html"),
                     R"((?s)<h2[^>]*>Cost.*?</section>|\n(budget_usd|batch) = [^\n]*)", "");
  return files;
}

struct reference_run {
  files_by_name files;
  double cost_usd = 0;
};

const reference_run& reference_run_of(const study_case& study) {
  static std::map<std::string, reference_run> cache;
  if (!cache.contains(study.name)) {
    lab env;
    env.configure({}, model_rules);
    study.write(env);
    env.provider.set_script(study.model);
    const auto status = env.run().document();
    EXPECT_EQ(status.at("state"), "done");
    cache[study.name] = {export_of(env, status.at("id")), env.provider.bill_usd()};
  }
  return cache.at(study.name);
}

/// How often each fault or rare event has occurred.
using event_counts = std::map<std::string, int>;

/// Runs one seed. The provider's threads choose the faults, and the test's thread causes those that come from
/// the machine or the user.
class fault_trial {
public:
  fault_trial(std::uint64_t seed, event_counts& events)
      : seed_{seed}, study_{study_cases[seed % study_cases.size()]}, events_{events} {
    configure(1 << (seed % 5));
    study_.write(env_);
    env_.provider.set_script([this](const received_call& call) { receive(call); });
    env_.provider.set_batch_script([this](const received_call& call) { receive_in_batch(call); });
    env_.provider.batches().set_rules({.outcome_of = [this](const chat_request& request, std::size_t batch) {
      return batch_call_outcome{
          .expires =
              batch < 2 && seeded_rng{seed_, {request.digest(), std::to_string(batch)}}.uniform() < 0.1};
    }});
    env_.provider.intercept([this](const http_request& request, net::exchange& exchange, const auto& handle) {
      const auto response = handle();
      is_reply_lost(request) ? exchange.write_raw("") : exchange.respond(response);
    });
  }

  void run_and_check() try {
    const auto& reference = reference_run_of(study_);
    daemon_ = env_.start_daemon("forgetful_daemon");
    // Every second seed of a study that suits batches runs in batches, and half of those also start a run
    // without batches.
    const auto round = seed_ / study_cases.size();
    const bool in_batches = study_.suits_batches && round % 2 == 1;
    if (!in_batches || (seed_ + round / 2) % 2 == 0) {
      start_run(reference, false);
    }
    if (in_batches) {
      start_run(reference, true);
    }
    set_disk_protected(false);
    count_event(runs_.size() == 2 ? "two runs at once" : "one run");
    wait_until([&] { return poll() || ::testing::Test::HasFailure(); });

    for (const auto& [id, budget_usd] : runs_) {
      const auto files = export_of(env_, id);
      EXPECT_EQ(files.size(), reference.files.size());
      for (const auto& [name, text] : reference.files) {
        EXPECT_EQ(files.contains(name) ? files.at(name) : "missing", text) << "a run repeats: " << name;
      }
    }
    const auto unconfirmed_usd = total_of("unconfirmed_usd_total");
    expect_bill_matches_accounting(
        env_, {{"spent_usd", total_of("spent_usd_total")}, {"unconfirmed_usd", unconfirmed_usd}});
    expect_bill_within_budgets();
    const std::scoped_lock lock{mutex_};
    events_["unconfirmed money"] += unconfirmed_usd > 0 ? 1 : 0;
    // A killed daemon's last call may have arrived late, and still be blocked.
    std::ranges::for_each(blocked_calls_, &gate::open);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what() << '\n' << status_ << '\n' << (daemon_ ? daemon_->stderr_so_far() : "");
  }

private:
  void configure(int calls_in_flight) const {
    env_.configure({{"max_in_flight", std::to_string(calls_in_flight)}, {"patience_s", "12"}}, model_rules);
  }

  void start_run(const reference_run& reference, bool in_batches) {
    const auto budget_usd = reference.cost_usd * (0.5 + seeded_rng{seed_, {"budget"}}.uniform());
    const strings settings{"--set", fmt::format("budget_usd={:.9f}", budget_usd), "--set",
                           fmt::format("batch={}", in_batches)};
    runs_[env_.run_detached(settings)] = budget_usd;
  }

  /// Reads a metric that covers the whole store, chats included.
  double total_of(std::string_view metric) const {
    const auto page = text_at(env_.query({"daemon", "metrics"}), "text");
    const auto name = fmt::format("\nunderstudy_{} ", metric);
    return std::stod(page.substr(page.find(name) + name.size()));
  }

  void expect_bill_within_budgets() const {
    double budgets_usd = 0;
    for (const auto& [id, budget_usd] : runs_) {
      budgets_usd += budget_usd;
    }
    EXPECT_LE(env_.provider.bill_usd(), budgets_usd + 1e-9) << "a budget is a ceiling";
  }

  /// Depends only on the call and its attempt, so that a seed's faults do not depend on timing.
  fault fault_for(std::uint64_t call, int attempt) const {
    constexpr std::array<double, 12> weights{78, 2, 2, 3, 2, 2, 2, 2, 3, 2, 1, 1};
    return attempt < 2
               ? static_cast<fault>(
                     seeded_rng{seed_, {std::to_string(call), std::to_string(attempt)}}.by_weight(weights))
               : fault::none;
  }

  /// Chooses the fault for this attempt, and causes or schedules it. The caller holds the lock.
  fault inject_fault(std::uint64_t call) {
    EXPECT_FALSE(stored_.contains(call)) << "an answer is bought once";
    auto kind = fault_for(call, attempts_[call]++);
    kind = kind == fault::crash && is_chatting_ ? fault::crash_after_reply : kind;
    if (kind >= fault::disk_full && !is_disk_protected_) {
      env_.folder.write(kind == fault::disk_full ? "home/full" : "home/broken", "");
    }
    if (kind >= fault::reload && kind <= fault::crash_after_reply) {
      pending_faults_.push_back(kind);
    }
    return kind;
  }

  void receive(const received_call& call) {
    if (member(call.request.body, "stream") == true) {
      count_event("chat turn");
      auto reply = costliest_reply(call.request);
      reply.text = "Good evening.";
      call.answer(reply);
      return;
    }
    const std::uint64_t id = call.request.body.at("seed");
    std::unique_lock lock{mutex_};
    const auto kind = inject_fault(id);
    ++events_[std::string{fault_names[kind]}];
    events_["sent again after a crash"] += static_cast<int>(lost_in_crash_.erase(id));
    if (kind == fault::crash) {
      lost_in_crash_.insert(id);
      call.charge_for(costliest_reply(call.request));
      const auto crash_gate = blocked_calls_.emplace_back(std::make_shared<gate>());
      lock.unlock();
      crash_gate->wait();
      call.exchange.write_raw("");
      return;
    }
    lock.unlock();
    reply(call, kind);
  }

  /// A batch outlives the daemon, so what it has answered must never be asked for again.
  void receive_in_batch(const received_call& call) {
    const std::uint64_t id = call.request.body.at("seed");
    const std::scoped_lock lock{mutex_};
    inject_fault(id);
    ++events_["call in a batch"];
    if (study_.name != "reviews" || !is_filtered(call.request)) {
      stored_.insert(id);
    }
    study_.model(call);
  }

  bool is_reply_lost(const http_request& request) {
    const std::scoped_lock lock{mutex_};
    const bool is_lost =
        request.target.ends_with("/batches") && request.method == "POST" && lost_reply_rng_.uniform() < 0.3;
    events_["lost reply to a batch"] += is_lost ? 1 : 0;
    return is_lost;
  }

  void reply(const received_call& call, fault kind) const {
    const http_headers retry_soon{{"retry-after-ms", "5"}};
    if (kind == fault::rate_limited || kind == fault::overloaded) {
      call.refuse(kind == fault::rate_limited ? 429 : 529, "busy", "Not now.", retry_soon);
    } else if (kind == fault::billed_error || kind == fault::billed_timeout) {
      call.charge_for(costliest_reply(call.request));
      call.refuse(kind == fault::billed_error ? 500 : 408, "api_error", "Oops.", retry_soon);
    } else if (kind == fault::dropped) {
      call.charge_for(costliest_reply(call.request));
      call.exchange.write_raw("");
    } else {
      study_.model(call);
    }
  }

  /// Causes the pending faults and resumes paused runs. Returns true once every run is done.
  bool poll() {
    std::unique_lock lock{mutex_};
    const auto pending = std::exchange(pending_faults_, {});
    auto blocked_calls = std::exchange(blocked_calls_, {});
    lock.unlock();
    if (const auto end = std::ranges::find_if(pending, [](fault kind) { return kind >= fault::crash; });
        end != pending.end()) {
      crash(*end);
      std::ranges::for_each(blocked_calls, &gate::open);
    }
    if (std::ranges::count(pending, fault::reload) > 0) {
      configure(1 << restart_rng_.below(5));
      daemon_->signal(SIGHUP);
    }
    if (std::ranges::count(pending, fault::chat) > 0 && study_.chat_arguments) {
      env_.command({"pause", runs_.begin()->first});
    }
    expect_bill_within_budgets();
    return std::ranges::count_if(runs_, [&](auto& run) { return poll_run(run.first, run.second); }) ==
           std::ssize(runs_);
  }

  bool poll_run(const std::string& run, double& budget_usd) {
    status_ = env_.query({"status", run});
    const auto usd = [&](const char* name) { return status_.at(name).get<double>(); };
    EXPECT_LE(usd("spent_usd") + usd("unconfirmed_usd") + usd("reserved_usd"), budget_usd + 1e-9)
        << "all that may be billed fits the budget";
    if (text_at(status_, "state") == "paused" && (status_.at("reason") != "user" || begin_chat())) {
      resume(run, text_at(status_, "reason"), budget_usd);
    }
    EXPECT_NE(text_at(status_, "state"), "failed") << status_;
    return text_at(status_, "state") == "done";
  }

  /// Returns false while a call is blocked until the next crash, since a chat would wait behind it.
  bool begin_chat() {
    const std::scoped_lock lock{mutex_};
    is_chatting_ = blocked_calls_.empty();
    return is_chatting_;
  }

  void resume(const std::string& run, const std::string& reason, double& budget_usd) {
    count_event("paused: " + reason);
    if (reason == "user") {
      // The chat shares the run's budget, and may use all that is left.
      auto arguments = study_.chat_arguments.value();
      arguments.insert(arguments.begin(), run);
      chat_with(env_, arguments, "Hello.\nHow are you?\nWhy?\n");
      const std::scoped_lock lock{mutex_};
      is_chatting_ = false;
    }
    if (reason == "budget") {
      expect_bill_within_budgets();
      budget_usd = 2 * budget_usd + 0.002;
    }
    remove(env_.home / "full");
    if (exists(env_.home / "broken") ||
        env_.command({"resume", run, "--budget", fmt::format("{:.9f}", budget_usd)}).status != 0) {
      crash(fault::crash);
    }
  }

  /// Kills and restarts the daemon. Every answer that it has exported must survive.
  void crash(fault kind) {
    if (kind != fault::crash_after_reply) {
      env_.query({"export", runs_.begin()->first, "--out", "seen", "--calls"});
      const std::scoped_lock lock{mutex_};
      for (const auto& call : env_.read_lines("seen/calls.jsonl")) {
        stored_.insert(call_id(call.at("key")));
      }
    }
    daemon_->kill();
    count_event(discards_unsynced_ ? "power cut" : "kill");
    set_disk_protected(true);
    remove(env_.home / "broken");
    discards_unsynced_ = restart_rng_.below(3) > 0;
    daemon_ = env_.start_daemon(discards_unsynced_ ? "forgetful_daemon" : "understudyd");
    set_disk_protected(false);
  }

  void set_disk_protected(bool is_protected) {
    const std::scoped_lock lock{mutex_};
    is_disk_protected_ = is_protected;
  }

  void count_event(const std::string& name) {
    const std::scoped_lock lock{mutex_};
    ++events_[name];
  }

  std::uint64_t seed_;
  const study_case& study_;
  /// Each run's budget, by its id.
  std::map<std::string, double> runs_;
  json status_;
  /// In two of three restarts, unsynced writes are discarded at the next kill, as in a power cut.
  seeded_rng restart_rng_{seed_, {"lives"}};
  bool discards_unsynced_ = true;

  std::mutex mutex_;
  event_counts& events_;
  seeded_rng lost_reply_rng_{seed_, {"lost replies"}};
  std::map<std::uint64_t, int> attempts_;
  std::set<std::uint64_t> stored_;
  std::set<std::uint64_t> lost_in_crash_;
  /// Suppresses disk faults while the daemon or a run starts, since a killed daemon's last call may arrive
  /// late.
  bool is_disk_protected_ = true;
  bool is_chatting_ = false;
  std::vector<fault> pending_faults_;
  std::vector<std::shared_ptr<gate>> blocked_calls_;

  // Declared last, so destroyed first: the provider's threads use the members above.
  std::unique_ptr<running_command> daemon_;
  lab env_;
};

TEST(ordeal, faults_break_no_budget_repeat_no_purchase_and_change_no_result) {
  const auto setting = [](const char* name, std::uint64_t fallback) {
    return std::stoull(environment_value(name).value_or(std::to_string(fallback)));
  };
  const auto first = setting("UNDERSTUDY_FIRST_SEED", 0);
  const auto count = setting("UNDERSTUDY_SEEDS", 2 * study_cases.size());
  event_counts events;
  for (auto seed = first; seed < first + count && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}, which is {}", seed, study_cases[seed % study_cases.size()].name));
    fault_trial{seed, events}.run_and_check();
  }
  fmt::print("Seeds {} to {}: {}\n", first, first + count - 1, to_text(events));
  auto expected = fault_names.all();
  expected.insert(expected.end(), {"sent again after a crash", "unconfirmed money", "paused: budget",
                                   "paused: disk", "power cut", "kill", "call in a batch", "two runs at once",
                                   "chat turn", "lost reply to a batch"});
  for (const auto& name : count > study_cases.size() ? expected : strings{}) {
    EXPECT_GT(events[name], 0) << name;
  }
}

}  // namespace
}  // namespace understudy::testing
