"""Reads an export's JSON lines and CSV files as DataFrames."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

_ID_COLUMNS = frozenset({"user", "respondent", "concept", "scenario", "reply_id"})
# The apostrophe that keeps a spreadsheet from taking text for a formula, a number or a date.
_SPREADSHEET_GUARD = re.compile(r"^'(?=[\t\r]|\s*[-=+@\uff1d\uff0b\uff0d\uff20]|\d+\Z|\d\d?[-/]\d\d?\Z)")
# Digits with a leading zero, or too many for a float, are a code.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?(e[-+][0-9]+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?)?")


def read_json_lines(file: Path) -> pd.DataFrame:
    with file.open("rb") as lines:
        return frame_of(json.loads(line) for line in lines)


def frame_of(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """A frame with a column for each member, named as in the export's CSV. Text stays text."""
    columns: dict[str, list[Any]] = {}
    count = 0
    for count, row in enumerate(rows, start=1):
        for name, value in _flattened(row, ""):
            values = columns.setdefault(name, [])
            values.extend([None] * (count - 1 - len(values)))
            values[count - 1 :] = [value]
    return pd.DataFrame(
        {name: _typed(values + [None] * (count - len(values))) for name, values in columns.items()}
    )


def read_csv(file: Path) -> pd.DataFrame:
    """CSV has no types, so a column is numbers, flags or dates if all its cells are. Ids stay text."""
    try:
        texts = pd.read_csv(file, dtype=object, na_filter=False, encoding="utf-8-sig")
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    return pd.DataFrame(
        {_unguarded(name): _parsed(texts[name].tolist(), name in _ID_COLUMNS) for name in texts.columns}
    )


def _flattened(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in row.items():
        if isinstance(value, dict) and name != "answer":
            # A score is called by its metric, unless the row has a member of that name.
            is_bare = name == "scores" and row.keys().isdisjoint(value)
            yield from _flattened(value, prefix if is_bare else f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _typed(values: list[Any]) -> "pd.Series[Any]":
    """Integers and flags stay so beside a missing value, in pandas' nullable types."""
    kinds = set(map(type, values))
    has_gaps = type(None) in kinds
    kinds.discard(type(None))
    if kinds == {bool}:
        return pd.Series(values, dtype="boolean" if has_gaps else "bool")
    if kinds == {int} and all(value is None or abs(value) < 2**63 for value in values):
        return pd.Series(values, dtype="Int64" if has_gaps else "int64")
    if kinds in ({float}, {int, float}):
        return pd.Series(values, dtype="float64")
    return pd.Series(values) if kinds == {str} else pd.Series(values, dtype=object)


def _unguarded(cell: str) -> str:
    return _SPREADSHEET_GUARD.sub("", cell) if cell.startswith("'") else cell


def _parsed(cells: list[str], is_id: bool) -> "pd.Series[Any]":
    texts = {cell: _unguarded(cell) for cell in set(cells) if cell}
    values: dict[str, Any] = texts
    if texts and not is_id:
        if all(text in ("true", "false") for text in texts.values()):
            values = {cell: text == "true" for cell, text in texts.items()}
        elif all(map(_NUMBER.fullmatch, texts.values())):
            numbers = {cell: json.loads(text) for cell, text in texts.items()}
            # Codes such as 1.1 and 1.10 differ only as text.
            values = numbers if len(set(numbers.values())) == len(numbers) else texts
        elif all(map(_DATE.fullmatch, texts.values())):
            dates = pd.to_datetime(_typed([texts.get(c) for c in cells]), format="ISO8601", errors="coerce")
            if dates.count() == len(cells) - cells.count(""):
                return dates
    return _typed([values.get(cell) for cell in cells])
