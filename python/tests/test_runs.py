"""Starting, following, pausing and resuming."""

import os
import signal
import subprocess
import sys
import threading
from importlib.resources import files
from pathlib import Path

import pytest
from lab import KEY, Provider, command, panel, people, wait_until

import understudy

TOML = """
study = "panel"
model = "lab/model"
cache = false

[data]
concepts = "concepts.csv"

[panel]
questions = [{ id = "intent", text = "Would you buy it?", type = "scale" }]
"""


def test_a_panel_runs_from_a_file_and_a_frame(provider: Provider, capsys: pytest.CaptureFixture[str]) -> None:
    Path("study").mkdir()
    Path("study/experiment.toml").write_text(TOML)
    Path("study/concepts.csv").write_text("id,text\nflask,A steel flask.\n")
    frame = people(10)

    estimate = understudy.estimate("study", data={"people": frame}, settings={"budget_usd": 2})
    assert (estimate.calls, estimate.budget_usd, provider.prompts) == (10, 2, [])
    assert "A steel flask." in estimate.prompt[-1]["content"]
    assert "$2.00" in repr(estimate)

    run = understudy.run("study/experiment.toml", data={"people": frame}, settings={"budget_usd": 2})
    assert run.state == "done"
    assert run.results[["user", "answer"]].values.tolist() == frame.values.tolist()
    assert run.summary["questions"][0]["results"][0]["mean"] == pytest.approx(3)
    assert 0 < run.status["spent_usd"] <= estimate.cost_usd["worst"]
    assert "100%" in capsys.readouterr().err
    assert sorted(os.listdir("study")) == ["concepts.csv", "experiment.toml"]
    assert Path("out/report.html") in run.export("out")


def test_the_package_is_typed_and_has_the_version_of_the_daemon() -> None:
    assert files("understudy").joinpath("py.typed").is_file()
    assert understudy.__version__ == command("daemon", "start")["version"]


def test_start_returns_at_once_and_another_handle_attaches(provider: Provider) -> None:
    provider.gate.clear()
    started = understudy.start(panel(), {"people": people(6)})
    assert started.state == "running"
    assert "iframe" not in started._repr_html_()
    with pytest.warns(understudy.RunWarning, match="not complete"):
        assert started.results.empty
    assert understudy.attach().id == started.id
    assert understudy.runs().loc[started.id, "state"] == "running"

    provider.gate.set()
    assert understudy.attach(started.id[:6]).wait().id == started.id
    assert len(started.results) == 6
    with pytest.raises(understudy.InputError, match="no/such"):
        understudy.attach("no/such")


def test_a_paused_run_says_why_and_resumes(provider: Provider, capsys: pytest.CaptureFixture[str]) -> None:
    with pytest.warns(understudy.RunWarning, match=r"(?s)paused \(budget\).*max_calls.*resume") as caught:
        run = understudy.run(panel(), {"people": people(12)}, {"max_calls": 5}, progress=False)
    assert caught[0].filename == __file__
    assert (run.state, run.reason) == ("paused", "budget")
    with pytest.warns(understudy.RunWarning, match="not complete"):
        assert len(run.results) == 5

    run.resume(max_calls=100, budget_usd=7, progress=False)
    assert (run.state, run.reason, run.status["budget_usd"]) == ("done", None, 7)
    assert len(run.results) == len(provider.prompts) == 12
    assert capsys.readouterr().err == ""


def test_running_the_same_frame_again_continues_the_run(provider: Provider) -> None:
    with pytest.warns(understudy.RunWarning):
        first = understudy.run(panel(), {"people": people(7)}, {"max_calls": 3})
    assert understudy.run(panel(), {"people": people(7)}, {"max_calls": 50}).id == first.id
    assert len(provider.prompts) == 7


def test_resuming_sends_the_key_that_is_now_set(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("LAB_KEY", "wrong")
    with pytest.warns(understudy.RunWarning, match="credentials"):
        run = understudy.run(panel(), {"people": people(2)})
    assert "<script>" in run.status["message"]
    assert "<script>" not in run._repr_html_()
    monkeypatch.setenv("LAB_KEY", KEY)
    assert run.resume().state == "done"


def test_failed_units_warn_and_can_be_tried_again(provider: Provider) -> None:
    provider.script = lambda prompt: None if "score: 5" in prompt else "1"
    with pytest.warns(understudy.RunWarning, match="retry_failed=True"):
        run = understudy.run(panel(), {"people": people(5)})
    provider.script = lambda prompt: "2"
    assert run.resume(retry_failed=True).results["answer"].tolist() == [1, 1, 1, 1, 2]


def test_a_cancelled_run_raises(provider: Provider) -> None:
    provider.gate.clear()
    run = understudy.start(panel(), {"people": people(9)}).pause().cancel()
    provider.gate.set()
    with pytest.raises(understudy.RunFailedError, match="cancelled") as caught:
        run.wait()
    assert caught.value.run is run


def test_an_interrupt_while_the_data_is_read_leaves_no_run() -> None:
    os.mkfifo("people.csv")
    before = len(understudy.runs())
    script = f"import understudy; understudy.run({panel()!r}, {{'people': 'people.csv'}})"
    python = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True)
    # This returns once the command has opened the other end.
    with open("people.csv", "w"):
        python.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in python.communicate(timeout=60)[1]
    assert len(understudy.runs()) == before


def test_waiting_outlasts_a_crash_of_the_daemon(provider: Provider) -> None:
    provider.gate.clear()
    run = understudy.start(panel(), {"people": people(8)})
    wait_until(lambda: provider.prompts)
    crashed = command("daemon", "status")["pid"]

    def crash() -> None:
        os.kill(crashed, signal.SIGKILL)
        provider.gate.set()

    threading.Timer(0.3, crash).start()
    assert len(run.wait().results) == 8
    assert command("daemon", "status")["pid"] != crashed


def test_waiting_does_not_restart_a_daemon_that_was_stopped(provider: Provider) -> None:
    def slowly(prompt: str) -> str:
        threading.Event().wait(0.2)
        return "1"

    provider.script = slowly
    run = understudy.start(panel(), {"people": people(200)})
    stopper = threading.Timer(0.5, command, ["daemon", "stop"])
    stopper.start()
    with pytest.raises(understudy.DaemonError, match="was stopped"):
        run.wait()
    stopper.join()
    assert subprocess.run(["understudy", "daemon", "status"], capture_output=True).returncode == 1
    assert run.cancel().state == "cancelled"
