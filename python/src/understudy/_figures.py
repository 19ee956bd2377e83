"""Lays out the figures of a run's summary as DataFrames. Nothing is computed here."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import pandas as pd

from ._errors import InputError
from ._files import frame_of

Document: TypeAlias = dict[str, Any]

_FLOAT_COLUMNS = (
    "simulated",
    "corrected",
    "ci95_low",
    "ci95_high",
    "effective_n",
    "plausible_low",
    "plausible_high",
)


def summary_tables(summary: Document) -> dict[str, Callable[[], pd.DataFrame]]:
    """What makes each table that this summary has, by name."""
    tables = {
        "conditions": lambda: frame_of(_condition_rows(summary)),
        "tests": lambda: frame_of(test | _interval(test) for test in summary["tests"]).drop(
            columns="ci95", errors="ignore"
        ),
    }
    if "questions" in summary:
        tables["figures"] = lambda: _figures(summary, "results")
        tables["segments"] = lambda: _figures(summary, "segments")
    return tables


def banner_table(summary: Document, question: str, concept: str | None, corrected: bool) -> pd.DataFrame:
    questions = {each["id"]: each for each in summary.get("questions", [])}
    if question not in questions:
        raise InputError(f"The run has no tables of a question {question!r}. It has: {list(questions)}.")
    tables = questions[question].get("corrected_tables" if corrected else "tables", [])
    tables = [each for each in tables if each["by"] != "sweep"]
    if not tables:
        lack = "no real answers correct it" if corrected else "it has no closed answers"
        raise InputError(f"There is no such table of {question!r}: {lack}.")
    concept = None if concept is None else str(concept)
    # The table of all concepts, which has none of its own, comes first.
    table = next((each for each in tables if each["concept"] == concept), None)
    if table is None and concept is None:
        table = tables[0]
    if table is None:
        concepts = [each["concept"] for each in tables if each["concept"] is not None]
        raise InputError(f"{question!r} has no table for the concept {concept!r}. It has: {concepts}.")
    return pd.DataFrame(
        [row["values"] for row in table["rows"]] + [[column["n"] for column in table["columns"]]],
        index=pd.Index([row["label"] for row in table["rows"]] + ["Base"], name=question),
        columns=pd.MultiIndex.from_tuples([(each["heading"], each["label"]) for each in table["columns"]]),
        dtype="float64",
    )


def _interval(figure: Document) -> Document:
    low, high = figure.get("ci95") or (None, None)
    return {"ci95_low": low, "ci95_high": high}


def _condition_rows(summary: Document) -> Iterator[Document]:
    for condition in summary["conditions"]:
        # A condition's own fields come before its scores.
        names = list(condition)
        own = {name: condition[name] for name in names[: names.index("scores")]}
        for metric, score in condition["scores"].items():
            score = score or {}
            yield own | {"metric": metric, "mean": score.get("mean"), **_interval(score), "n": score.get("n")}


def _figures(summary: Document, member: str) -> pd.DataFrame:
    frame = frame_of(
        point.get("point", {}) | {"question": question["id"]} | row
        for point in [summary, *summary.get("later_points", [])]
        for question in point["questions"]
        for result in question[member]
        for row in _result_rows(result)
    )
    return frame if frame.empty else frame.astype(dict.fromkeys(_FLOAT_COLUMNS, "float64"))


def _result_rows(result: Document) -> Iterator[Document]:
    """A simulated figure gets no interval, since the simulation's own noise is not its error."""
    correction = result.get("corrected") or {}
    corrected = _measures(correction)
    group = {"segment": result["column"], "group": result["group"]} if "group" in result else {}
    for place, ((measure, answer), figure) in enumerate(_measures(result).items()):
        real = corrected.get((measure, answer), {})
        # The range is of the mean, or else of the first option's share.
        plausible = result.get("plausible", {}) if place == 0 else {}
        yield {
            "concept": result["concept"],
            **group,
            "measure": measure,
            "answer": answer,
            "simulated": figure["value"],
            "n": result["n"],
            "corrected": real.get("value"),
            **_interval(real),
            "real_n": correction.get("real_n"),
            "effective_n": correction.get("effective_n"),
            "plausible_low": plausible.get("low"),
            "plausible_high": plausible.get("high"),
        }


def _measures(result: Document) -> dict[tuple[str, Any], Document]:
    """Each figure's `value` and `ci95`, by its measure and the answer that it is about."""
    measures: dict[tuple[str, Any], Document] = {}

    def add(measure: str, answer: Any, value: float | None, ci95: list[float] | None = None) -> None:
        measures[measure, answer] = {"value": value, "ci95": ci95}

    if "mean" in result:
        add("mean", None, result["mean"], result.get("ci95"))
    if "nps" in result:
        add("nps", None, result["nps"], result.get("nps_ci95"))
    if top := result.get("top_two_box"):
        add("top_two_box", None, top["share"], top.get("ci95"))
    for option in result.get("distribution", []):
        add("share", option["answer"], option["share"], option.get("ci95"))
        for measure in ("mean_rank", "amount"):
            if measure in option:
                add(measure, option["answer"], option[measure])
    for measure, member in (("net", "nets"), ("outside", "outside")):
        for named in result.get(member, []):
            add(measure, named["name"], named["share"], named.get("ci95"))
    return measures
