"""Writes a DataFrame as JSON lines, which keep text, numbers and lists apart."""

import json
import math
import re
from collections.abc import Mapping, Set
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from ._errors import InputError

_ROWS_PER_CHUNK = 20_000
_EXACT_INTEGER_MAX = 2**53
_TABLES_OF_PEOPLE = ("data.people", "data.human_answers", "data.simulated_answers")
# The columns that the daemon takes for a person's id, in lower case and without punctuation.
_ID_COLUMN = re.compile(
    r"(user|respondent|person)(id)?|(customer|twin|response|participant|panelist|resp|case|uu|p)?id"
)


def read_parquet(path: str, setting: str) -> pd.DataFrame:
    try:
        # NumPy's types would turn a column of ids with a gap into floats, and round the long ones.
        return pd.read_parquet(path, dtype_backend="numpy_nullable")
    except ImportError:
        raise InputError(f"{setting} is Parquet, which needs: pip install pyarrow", setting) from None
    except (OSError, ValueError) as error:
        raise InputError(f"{setting} names {path}, which cannot be read: {error}", setting) from None


def write_frame(frame: pd.DataFrame, file: Path, setting: str) -> None:
    """Writes a line for each row. Equal frames give equal bytes, so that an unfinished run continues."""
    frame = _with_index_as_columns(frame, setting)
    names = _column_names(frame, setting)
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    # Half a surrogate pair becomes its JSON escape.
    with file.open("w", encoding="utf-8", errors="backslashreplace") as lines:
        for first in range(0, len(frame), _ROWS_PER_CHUNK):
            chunk = frame.iloc[first : first + _ROWS_PER_CHUNK]
            columns = [_cells(column, setting) for _, column in chunk.items()]
            rows = zip(*columns, strict=True)
            lines.writelines(encode(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def _with_index_as_columns(frame: pd.DataFrame, setting: str) -> pd.DataFrame:
    """A named level is a column. An unnamed index is `id`, if the frame needs one."""
    has_ids = any(_ID_COLUMN.fullmatch(re.sub(r"[\W_]", "", str(name).lower())) for name in frame.columns)
    if isinstance(frame.columns, pd.MultiIndex):
        raise InputError(f"{setting} has several levels of columns. Give each column one name.", setting)
    if len(frame) == 0:
        raise InputError(f"{setting} has no rows.", setting)
    result = frame.reset_index(drop=True)
    for level in reversed(range(frame.index.nlevels)):
        labels = frame.index.get_level_values(level)
        name = labels.name
        if name is None:
            kind = infer_dtype(labels.tolist())
            # The daemon would number people from 1, and their answers would then join the wrong rows.
            if has_ids or (kind == "integer" and setting not in _TABLES_OF_PEOPLE):
                continue
            if kind not in ("string", "integer") or frame.index.nlevels > 1 or labels.has_duplicates:
                raise InputError(
                    f"{setting} has an index with no name. Name it with rename_axis(), "
                    "or drop it with reset_index(drop=True).",
                    setting,
                )
            name = "id"
        # set_index(drop=False) leaves the same values in a column.
        if not any(key == name and pd.Index(column).equals(labels) for key, column in frame.items()):
            result.insert(0, name, labels, allow_duplicates=True)
    return result


def _column_names(frame: pd.DataFrame, setting: str) -> list[str]:
    names = pd.Index([str(name) for name in frame.columns])
    if names.empty:
        raise InputError(f"{setting} has no columns.", setting)
    if names.has_duplicates:
        repeated = names[names.duplicated()][0]
        raise InputError(
            f'{setting} has two columns, or a column and an index, called "{repeated}". Rename or drop one.',
            setting,
        )
    return names.tolist()


def _cells(column: "pd.Series[Any]", setting: str) -> list[Any]:
    # tolist() would widen a float32's 0.1 to 0.10000000149.
    is_narrow = column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) < 8
    values = column.to_numpy(np.float32, na_value=np.nan) if is_narrow else column.tolist()
    try:
        return [value if type(value) in (str, int, bool) else _cell(value) for value in values]
    except UnicodeDecodeError:
        raise InputError(
            f'{setting} has bytes that are not UTF-8 text in "{column.name}". Decode or drop that column.',
            setting,
        ) from None


def _cell(value: Any) -> Any:
    match value:
        case str() | int():
            return value
        case float():
            return _number(value)
        case np.floating():
            return _number(float(str(value)))
        case np.datetime64():
            return _cell(pd.Timestamp(value))
        case np.bool_() | np.integer() if not isinstance(value, np.timedelta64):
            return value.item()
        case Set():
            return sorted((_cell(element) for element in value), key=str)
        case Mapping():
            return {str(key): _cell(member) for key, member in value.items()}
        case _ if is_list_like(value):
            return [_cell(element) for element in value]
        case _ if pd.isna(value):
            return None
        case datetime() if value.tzinfo is None and value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.decode()
        case _:
            return str(value)


def _number(value: float) -> float | str | None:
    """A whole float is an integer, since a missing value turns a column of integers into floats."""
    if math.isnan(value):
        return None
    if math.isinf(value):
        return str(value)
    if abs(value) >= _EXACT_INTEGER_MAX:
        # Its last digits may be lost. In this form the daemon refuses it as an id.
        return f"{Decimal(str(value)).normalize():E}"
    return int(value) if value.is_integer() else value
