"""A run's tables and its report."""

import gc
import tempfile
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from lab import INTENT, Provider, panel, people, planted_answer

import understudy

MARKUP = '</iframe><script>alert("x")</script><style>p { color: red }</style>'


def test_a_concept_tests_tables_have_the_planted_figures(provider: Provider) -> None:
    provider.script = lambda prompt: planted_answer(prompt) if "A flask" in prompt else "1"
    frame = people(10).assign(town=["Bath"] * 2 + ["York"] * 8)
    concepts = pd.DataFrame({"text": ["A flask.", "A cup."]}, index=["flask", "cup"])
    question = INTENT | {"nets": {"Ends": [1, 5]}}
    experiment = panel(question, segments=["town"]) | {"sweep": {"temperature": [0.5, 1.0]}}
    run = understudy.run(experiment, {"people": frame, "concepts": concepts})

    figures = run.figures.query("concept == 'flask' and temperature == 1")
    assert figures["measure"].tolist() == ["mean", "top_two_box", *["share"] * 5, "net"]
    assert figures["simulated"].tolist() == pytest.approx([3, 0.4, *[0.2] * 5, 0.4])
    assert figures[["corrected", "ci95_low"]].isna().all(axis=None)
    segments = run.tables["segments"].query("concept == 'flask' and measure == 'mean' and temperature == 0.5")
    assert dict(segments[["group", "simulated"]].values) == pytest.approx({"Bath": 1.5, "York": 27 / 8})

    assert run.crosstab("intent").loc["Mean", "Concept"].to_dict() == pytest.approx({"flask": 3, "cup": 1})
    by_town = run.crosstab("intent", "flask")["town"]
    assert by_town.loc[["Mean", "Base"], "Bath"].tolist() == pytest.approx([1.5, 2])
    assert "flask leads" in run.finding
    assert all(isinstance(table, pd.DataFrame) for table in run.tables.values())

    with pytest.raises(understudy.InputError, match="no real answers"):
        run.crosstab("intent", corrected=True)
    with pytest.raises(understudy.InputError, match="flask"):
        run.crosstab("intent", "mug")
    with pytest.raises(understudy.InputError, match="intent"):
        run.crosstab("liking")
    with pytest.raises(KeyError, match="respondents"):
        run.tables["utilities"]


def test_a_missing_answer_leaves_the_others_integers(provider: Provider) -> None:
    provider.script = lambda prompt: "Hard to say." if "score: 2" in prompt and "Again?" in prompt else "4"
    again = INTENT | {"id": "again", "text": "Again?"}
    run = understudy.run(panel(INTENT, again), {"people": people(3)})
    assert run.results["answer"].tolist() == [4, 4, 4, pd.NA, 4, 4]
    assert run.respondents["again"].tolist() == [4, pd.NA, 4]
    assert run.tables["missing"]["user"].tolist() == ["001"]


def test_another_studys_files_are_tables(provider: Provider) -> None:
    provider.script = lambda prompt: "1"
    conjoint = {"product": "Eggs", "tasks": 4, "attributes": {"size": ["small", "large"], "price": [2, 3, 4]}}
    experiment = {"study": "conjoint", "model": "lab/model", "budget_usd": 1, "conjoint": conjoint}
    choices = understudy.run(experiment, {"people": people(3)}).tables["choices"]
    assert choices.groupby("respondent")["chosen"].sum().to_dict() == {"000": 4, "001": 4, "002": 4}


def test_editing_a_frame_changes_no_later_one_and_no_file_is_left(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(tempfile, "tempdir", str(Path.cwd()))
    run = understudy.run(panel(), {"people": people(2)})
    edited = run.results
    edited.loc[0, "answer"] = 9
    assert run.results["answer"].tolist() == [1, 2]
    del run
    gc.collect()
    assert list(Path.cwd().iterdir()) == []


class Elements(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.found: dict[str, dict[str, str | None]] = {}
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found[tag] = dict(attrs)


def test_the_report_stays_within_a_sandboxed_frame(provider: Provider) -> None:
    provider.script = lambda prompt: f"I like it. {MARKUP}"
    run = understudy.run(
        panel({"id": "why", "text": f"Why? {MARKUP}", "type": "text"}), {"people": people(2)}
    )

    outer = Elements(run._repr_html_()).found
    assert set(outer) == {"pre", "iframe"}
    assert outer["iframe"]["sandbox"] == ""
    page = outer["iframe"]["srcdoc"] or ""
    assert "alert(" in page
    assert Elements(page).found["base"] == {"href": "about:srcdoc"}
    assert "script" not in Elements(page).found
