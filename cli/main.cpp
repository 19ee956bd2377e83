#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/completion.hpp"
#include "cli/examples.hpp"
#include "cli/manual_page.hpp"
#include "core/error.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "core/version.hpp"

namespace understudy::cli {
namespace {

grammar grammar_of(const CLI::App& app) {
  grammar described{app.get_name(), app.get_description()};
  for (const auto* option : app.get_options()) {
    const auto type = option->get_items_expected_max() == 0 ? "" : option->get_type_name();
    (option->get_positional() ? described.arguments : described.options)
        .push_back({option->get_name(), type.substr(0, type.find(':')), option->get_description(),
                    option->get_required()});
  }
  for (const auto* command : app.get_subcommands({})) {
    described.commands.push_back(grammar_of(*command));
  }
  return described;
}

/// Defines the commands and options, and parses and runs a command line.
class command_line {
public:
  command_line() {
    app_.set_version_flag("--version", fmt::format("understudy {}", version()));
    app_.add_flag("--json")->description("Print one JSON document on standard output");
    app_.add_flag("--system", wants_system_, "Use the daemon that this machine's users share");
    app_.footer("Exit status: 0 done, 1 failed, 2 bad input, 3 paused, 4 done with failed units.");
    app_.require_subcommand(0, 1)->fallthrough();
    add_experiment_commands();
    add_run_commands();
    add_score_command();
    add_chat_commands();
    add_admin_commands();
  }

  grammar described() const { return grammar_of(app_); }

  exit_status execute(session& cli, int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      app_.exit(help);
      return exit_status::done;
    } catch (const CLI::ParseError& error) {
      throw input_error{"{}. --help shows the usage.", error.what()};
    }
    if (command_ == nullptr) {
      throw input_error{"Name a command.\n\n{}", app_.help()};
    }
    cli.wants_system = wants_system_;
    return command_(cli, args_);
  }

private:
  CLI::App* add(CLI::App& parent, const std::string& name, const std::string& help, command action) {
    return parent.add_subcommand(name, help)->callback([this, action] { command_ = action; });
  }

  CLI::App* add_for_run(const std::string& name, const std::string& help, command action) {
    auto* added = add(app_, name, help, action);
    added->add_option("RUN", args_.run, "A run's id, or the start of it")->required();
    return added;
  }

  CLI::App* add_for_experiment(const std::string& name, const std::string& help, command action) {
    auto* added = add(app_, name, help, action);
    added->add_option(
        "FILE", args_.file,
        "The experiment, - for standard input, or a folder with an experiment.toml (default: this one)");
    added->add_option("--set", args_.assignments, "Change a setting, as in budget_usd=5")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    added
        ->add_option("--upload", args_.uploads, "Read data.NAME from this file, but keep its name in reports")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false);
    return added;
  }

  void add_experiment_commands() {
    std::vector<std::string> studies;
    std::ranges::transform(shipped_examples(), std::back_inserter(studies),
                           [](const auto& example) { return example.first; });
    const auto study_help = "One of " + join(studies, ", ");
    auto* sub = add(app_, "init", "Write an experiment and sample data that run as they are", init);
    sub->add_option("STUDY", args_.study, study_help)->required();
    sub->add_option("DIR", args_.folder, "Where to write them (default: the study's name)");

    sub = add(app_, "import", "Turn a Qualtrics questionnaire into an experiment", import_questionnaire);
    sub->add_option("FILE", args_.file, "A .qsf file, which may be gzipped")->required();
    sub->add_option("DIR", args_.folder, "Where to write it (default: the file's name without .qsf)");

    sub = add(app_, "settings", "List a study's settings, data files and roles", list_settings);
    sub->add_option("STUDY", args_.study, study_help)->required();
    sub->add_flag("--schema", args_.wants_schema,
                  "Print a JSON Schema of its experiment file, for an editor");

    sub = add_for_experiment("estimate", "Check an experiment, and say what it would take", estimate);
    sub->add_option("--pilot", args_.pilot_people,
                    "Buy the calls of N people, which the run reuses, and estimate from them")
        ->type_name("N")
        ->check(CLI::Range(1, 10'000).description(""));
    sub = add_for_experiment("run", "Start an experiment, or continue its unfinished run", run);
    sub->add_option("--out", args_.folder, "Where to export (default: results/RUN beside FILE)")
        ->type_name("DIR");
    sub->add_flag("--detach", args_.detach, "Return as soon as it has started");
    sub->add_flag("--calls", args_.with_calls, "Export every request and reply too");
  }

  void add_score_command() {
    auto* sub = add(app_, "score", "Score your own texts against their references", score);
    sub->add_option("FILE", args_.file, "Rows with a text and a reference, as CSV or JSON lines")->required();
    sub->add_option("--metrics", args_.metrics,
                    "Of rouge-1, rouge-2, rouge-l (the default), bertscore and cosine")
        ->delimiter(',')
        ->allow_extra_args(false);
    sub->add_option("--out", args_.folder, "Write every row's scores, as .csv or else JSON lines")
        ->type_name("FILE");
    sub->add_option("--language", args_.scoring["language"],
                    "Chooses the models, as in ja (default: by the script)");
    sub->add_option("--bertscore-model", args_.scoring["bertscore_model"], "A hub repository or a folder");
    sub->add_option("--bertscore-layer", args_.bertscore_layer, "Its layer, if bert-score lists none");
    sub->add_option("--embedding-model", args_.scoring["embedding_model"],
                    "For cosine: a hub repository or a folder");
    sub->add_option("--text-column", args_.columns["text"], "Where the texts are");
    sub->add_option("--reference-column", args_.columns["reference"], "Where the references are");
  }

  CLI::App* add_for_character(const std::string& name, const std::string& help, command action) {
    auto* added = add(app_, name, help, action);
    added->add_option("RUN", args_.run, "A run's id, a character.json, or a character card as PNG or JSON");
    added->add_option("--as", args_.person, "The respondent to talk to, in a run that has several")
        ->type_name("USER");
    added->add_option("--model", args_.model, "Another model to play the part; a card needs one")
        ->type_name("PROVIDER/MODEL");
    added
        ->add_option("--embedding-model", args_.embedding_model,
                     "What searches a file's examples and documents")
        ->type_name("PROVIDER/MODEL");
    added->add_option("--name", args_.user_name, "What the character calls its user; it is remembered")
        ->type_name("NAME");
    return added;
  }

  void add_chat_commands() {
    auto* sub = add_for_character("chat", "Talk to a character or a respondent, a line at a time", chat);
    sub->get_option("RUN")->required();
    sub->add_option("--budget", args_.budget_usd, "The most that all chats with it may spend")
        ->type_name("USD");
    sub->add_option("--conversation", args_.conversation, "Continue that one (default: the latest)")
        ->type_name("N")
        ->excludes(sub->add_flag("--new", args_.new_conversation, "Start another conversation"))
        ->excludes(sub->add_flag("--no-memory", args_.without_memory,
                                 "Start one that neither uses long-term memory nor adds to it"));

    sub = add_for_character("serve", "Offer a character as an OpenAI-compatible API, or list those on offer",
                            serve);
    sub->add_option("--budget", args_.budget_usd, "The most that the service may spend")->type_name("USD");
    sub->add_option("--host", args_.host, "The IP address to listen on (default: 127.0.0.1)");
    sub->add_option("--port", args_.port, "Default: 8642. With 0, any free one");
    sub->add_option("--requests-per-minute", args_.requests_per_minute, "Default: 60");
    sub->add_option("--max-request-bytes", args_.request_bytes_max, "Default: 1048576");
    sub->add_flag("--new-token", args_.wants_new_token,
                  "Replace the token. UNDERSTUDY_SERVE_TOKEN gives your own");
    sub->add_flag("--stop", args_.stop_serving, "End the service");
  }

  void add_run_commands() {
    add(app_, "ls", "List the runs", list);
    add_for_run("status", "Show how a run stands", status);
    add_for_run("watch", "Follow a run until it stops, and print its results", watch);

    auto* sub = add(app_, "view", "Watch the runs and read their results in a browser", view);
    sub->add_option("RUN", args_.run, "The run to show first (default: all)")
        ->excludes(sub->add_flag("--stop", args_.stop_serving, "Close the view; its address stops working"));

    sub = add_for_run("show", "Print a unit's conversations and scores, or list the units", show);
    sub->add_option("UNIT", args_.unit, "A unit's id, or a user's for all their units");
    sub->add_flag("--failed", args_.only_failed, "Only failed units");

    add_for_run("pause", "Send no more of a run's calls for now", pause);
    sub = add_for_run("resume", "Let a paused run go on", resume);
    sub->add_option("--budget", args_.budget_usd, "A new budget for the whole run")->type_name("USD");
    sub->add_option("--max-calls", args_.max_calls, "A new limit on its calls")->type_name("N");
    sub->add_flag("--retry-failed", args_.retry_failed, "Ask again for the units that failed");
    add_for_run("cancel", "End a run for good, and keep what it has", cancel);
    add_for_run("rm", "Remove a run that is not running", remove);

    sub = add_for_run("export", "Write a run's results, finished or not", export_results);
    sub->add_option("--out", args_.folder, "Where to write them")->type_name("DIR")->required();
    sub->add_flag("--calls", args_.with_calls, "Every request and reply too");
  }

  void add_admin_commands() {
    add(app_, "doctor", "Check the settings, keys, providers, disk and local models", doctor);
    auto* prices = app_.add_subcommand("prices", "List or import the models' prices")->require_subcommand(1);
    add(*prices, "list", "List them", list_prices)
        ->add_option("MODEL", args_.model, "Part of a model's name");
    add(*prices, "import", "Take on the prices in LiteLLM's price file", import_prices)
        ->add_option("FILE", args_.file, "model_prices_and_context_window.json")
        ->required();

    auto* cache = app_.add_subcommand("cache", "Look after the stored answers")->require_subcommand(1);
    add(*cache, "prune", "Remove those that no run uses; they would have to be bought again", prune_cache);
    auto* cluster = app_.add_subcommand("cluster", "Set up workers on other machines")->require_subcommand(1);
    add(*cluster, "init", "Make the certificates that they and this machine need", make_certificates)
        ->add_option("DIR", args_.folder, "Where to write them (default: cluster, beside config.toml)");

    add(app_, "backup", "Write the store, the settings and tuned models to one file, while runs go on",
        back_up)
        ->add_option("FILE", args_.file, "The archive to write, such as backup.tar")
        ->required();
    add(app_, "restore", "Put a backup into a home that has no store; its runs start paused", restore)
        ->add_option("FILE", args_.file, "What backup wrote, gzipped or not")
        ->required();

    add(app_, "recover", "Make a store that a power cut has damaged open again; it keeps a copy", recover);
    auto* daemon = app_.add_subcommand("daemon", "Start, stop or look at the daemon")->require_subcommand(1);
    add(*daemon, "start", "Start it in the background", daemon_start);
    add(*daemon, "stop", "Let the calls in flight end, and stop it", daemon_stop);
    add(*daemon, "status", "Say whether it is running", daemon_status);
    add(*daemon, "metrics", "Print its figures, as Prometheus reads them", print_metrics);
  }

  CLI::App app_{"Has language models stand in for people, and measures how well they do it.", "understudy"};
  arguments args_;
  bool wants_system_ = false;
  command command_ = nullptr;
};

exit_status run_command_line(int argc, char** argv) {
  // Looked for by hand, so that a command line that does not parse is reported in JSON too.
  session cli{std::find(argv, argv + argc, std::string_view{"--json"}) != argv + argc};
  try {
    command_line line;
    // These two are for the build and for shells, so the help leaves them out.
    if (const std::string_view first = argc > 1 ? argv[1] : ""; first == "__manual") {
      cli.out.stream(manual_page(line.described()));
    } else if (first == "__complete") {
      cli.out.stream(completions(cli, line.described(), {argv + 2, argv + argc}));
    } else {
      return line.execute(cli, argc, argv);
    }
    return exit_status::done;
  } catch (const std::exception& error) {
    cli.out.say(fmt::format("understudy: {}", error.what()));
    json described{{"message", error.what()}};
    if (const auto* mistake = dynamic_cast<const setting_error*>(&error)) {
      described["setting"] = mistake->key();
    }
    cli.out.result({{"error", described}}, "");
    return dynamic_cast<const input_error*>(&error) ? exit_status::bad_input : exit_status::failed;
  }
}

}  // namespace
}  // namespace understudy::cli

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if an error cannot be printed.
  return static_cast<int>(understudy::cli::run_command_line(argc, argv));
}
