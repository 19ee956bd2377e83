"""Mistakes are exceptions that name the setting, before any call."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import pytest
from lab import INTENT, Provider, panel, people

import understudy

PEOPLE = people(3)


@pytest.mark.parametrize(
    ("experiment", "settings", "setting", "message"),
    [
        (panel(sise=3), {}, "panel.sise", "size"),
        (panel(INTENT | {"type": "slider"}), {}, "panel.questions[0].type", "scale"),
        (panel(), {"panel.size": -1}, "panel.size", "-1"),
        (panel(), {"budget_usd": float("nan")}, "budget_usd", "nan"),
        (panel(), {"budget_usd": None}, "budget_usd", "None"),
        (panel(show={"a"}), {}, "panel.show", "Use a list"),
        (panel(), {"data": {"people": PEOPLE}}, "data", "data="),
    ],
)
def test_a_wrong_setting(experiment: Any, settings: Any, setting: str, message: str) -> None:
    with pytest.raises(understudy.InputError, match=message) as caught:
        understudy.run(experiment, {"people": PEOPLE}, settings)
    assert caught.value.setting == setting
    assert setting in str(caught.value)
    assert not str(caught.value).startswith(("standard input", "--set"))


def test_a_mistake_in_a_file_has_its_line() -> None:
    Path("e.toml").write_text('study = "panel"\nmodel = "lab/model"\nseed = "x"\n')
    with pytest.raises(understudy.InputError, match=r"^e\.toml:3: seed") as caught:
        understudy.estimate("e.toml")
    assert caught.value.setting == "seed"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (PEOPLE.assign(id=["a", "b", "a"]), "the DataFrame people, line 3"),
        (PEOPLE.assign(id=[1, 2.0**60, 3]), "the DataFrame people, line 2: .*rounded"),
        (PEOPLE.iloc[:0], "data.people has no rows"),
        (PEOPLE[["id", "score", "score"]], 'data.people has two columns.*"score"'),
        (PEOPLE.rename_axis("id"), 'data.people has two columns.*"id"'),
        (PEOPLE.groupby("id").agg(["min", "max"]), "data.people has several levels"),
        (PEOPLE[["score"]].set_axis([0.5, 1.5, 2.5]), "data.people has an index with no name"),
        (PEOPLE.assign(photo=b"\xff"), 'data.people has bytes.*"photo"'),
        (PEOPLE["score"], "data.people must be a pandas DataFrame or a path, not Series"),
        ("absent.csv", "data.people names absent.csv"),
        ("absent.parquet", "data.people names absent.parquet"),
    ],
)
def test_wrong_data(source: Any, message: str, provider: Provider) -> None:
    with pytest.raises(understudy.InputError, match=message) as caught:
        understudy.run(panel(), {"people": source})
    assert caught.value.setting == "data.people"
    assert tempfile.gettempdir() not in str(caught.value)
    assert provider.prompts == []


def test_a_frames_personal_data_needs_consent_and_no_copy_is_left(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    frame = pd.DataFrame({"email": ["a@example.invalid", "b@example.invalid"], "score": 1})
    with pytest.raises(understudy.InputError, match="email"):
        understudy.run(panel(), {"people": frame})
    assert list(Path.cwd().iterdir()) == []


def test_without_the_command_it_says_how_to_install_it(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(Path.cwd()))
    with pytest.raises(understudy.NotInstalledError, match="apt install"):
        understudy.run(panel(), {"people": PEOPLE})

    Path("old").write_text("#!/bin/sh\necho Usage: understudy run\n")
    Path("old").chmod(0o755)
    monkeypatch.setenv("UNDERSTUDY_COMMAND", "./old")
    with pytest.raises(understudy.NotInstalledError, match="older"):
        understudy.runs()


def test_a_daemon_that_cannot_start_says_why(monkeypatch: pytest.MonkeyPatch) -> None:
    Path("file").touch()
    monkeypatch.setenv("UNDERSTUDY_HOME", "file/home")
    with pytest.raises(understudy.Error, match="Set UNDERSTUDY_HOME to a folder that you can write"):
        understudy.runs()
