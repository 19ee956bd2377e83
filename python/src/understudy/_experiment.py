"""Turns an experiment, its data and its settings into the arguments and input of the command."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ._errors import InputError
from ._frames import read_parquet, write_frame

Experiment: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Data: TypeAlias = Mapping[str, pd.DataFrame | str | os.PathLike[str] | Mapping[str, Any]]
Settings: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Submission:
    arguments: list[str]
    stdin: str


@contextmanager
def prepared(experiment: Experiment, data: Data | None, settings: Settings | None) -> Iterator[Submission]:
    """Yields what `estimate` and `run` need. The files made from frames last as long as the context."""
    if isinstance(experiment, Mapping):
        values, file = dict(experiment), "-"
        stdin = "".join(f"{entry}\n" for entry in _toml_entries(values | {"data": None}, ""))
    elif isinstance(experiment, str | os.PathLike):
        values, file, stdin = {}, os.path.expanduser(experiment), ""
    else:
        raise InputError('The experiment must be a path or a dict. A frame goes in data={"people": frame}.')
    sources = dict(_leaves(values.get("data"), "data")) | dict(_leaves(data, "data"))
    with tempfile.TemporaryDirectory(prefix="understudy-") as folder:
        files = _DataFiles(Path(folder), needs_absolute_paths=file != "-")
        names = {key: files.name_for(key, sources[key]) for key in sorted(sources)}
        assignments = names | dict(_merged_one_level(settings or {}))
        options = [f"--set={key}={_toml(value, key)}" for key, value in assignments.items()]
        try:
            yield Submission([*options, *files.uploads, "--", file], stdin)
        except InputError as error:
            # A message about a table's contents starts with its name.
            named = (key for key, name in names.items() if str(error).startswith((f"{name},", f"{name} ")))
            error.setting = error.setting or next((key for key in named if not _is_column(key)), None)
            raise


class _DataFiles:
    """Names each table for the experiment, and converts those that the command cannot read."""

    def __init__(self, folder: Path, needs_absolute_paths: bool) -> None:
        self.uploads: list[str] = []
        self._folder = folder
        # The command takes a relative path from the experiment's file, and Python from the working folder.
        self._needs_absolute_paths = needs_absolute_paths
        self._converted: dict[int | str, tuple[str, Path]] = {}

    def name_for(self, setting: str, source: Any) -> str:
        if _is_column(setting):
            return str(source)
        if isinstance(source, pd.DataFrame):
            return self._upload(setting, f"the DataFrame {setting.removeprefix('data.')}", source)
        if not isinstance(source, str | os.PathLike):
            kind = type(source).__name__
            raise InputError(f"{setting} must be a pandas DataFrame or a path, not {kind}.", setting)
        path = os.path.expanduser(source)
        path = os.path.abspath(path) if self._needs_absolute_paths else path
        return self._upload(setting, path, path) if _is_parquet(path) else path

    def _upload(self, setting: str, name: str, source: pd.DataFrame | str) -> str:
        # One table under two keys keeps one name, by which a panel matches rows that have no id.
        identity = source if isinstance(source, str) else id(source)
        if identity not in self._converted:
            file = self._folder / f"{len(self._converted)}.jsonl"
            write_frame(read_parquet(source, setting) if isinstance(source, str) else source, file, setting)
            self._converted[identity] = name, file
        name, file = self._converted[identity]
        self.uploads.append(f"--upload={setting.removeprefix('data.')}={file}")
        return name


def _is_column(setting: str) -> bool:
    return setting.split(".")[-2] == "columns"


def _is_parquet(path: str) -> bool:
    if Path(path).suffix.lower() == ".parquet":
        return True
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"PAR1"


def _leaves(table: Any, setting: str) -> Iterator[tuple[str, Any]]:
    """Yields the dotted name and the value of everything under `[data]`."""
    if table is None:
        return
    if not isinstance(table, Mapping):
        raise InputError(f'{setting} must be a dict, as in data={{"people": frame}}.', setting)
    for name, value in table.items():
        key = f"{setting}.{name}"
        if setting.endswith(".sets") and any(mark in str(name) for mark in ".="):
            raise InputError(f"{key} needs a name with no dot or equals sign.", key)
        if isinstance(value, Mapping) or value is None:
            yield from _leaves(value, key)
        else:
            yield key, value


def _merged_one_level(settings: Settings) -> Iterator[tuple[str, Any]]:
    """{"panel": {"size": 5}} changes `size` alone, as {"panel.size": 5} does."""
    for key, value in settings.items():
        if key.split(".")[0] == "data":
            raise InputError(f'Pass {key} under data=, as in data={{"people": frame}}.', key)
        if isinstance(value, Mapping) and "." not in key:
            yield from ((f"{key}.{name}", member) for name, member in value.items())
        else:
            yield key, value


def _toml_entries(table: Mapping[Any, Any], prefix: str) -> list[str]:
    return [
        f"{_toml_string(str(name))} = {_toml(value, f'{prefix}{name}')}"
        for name, value in table.items()
        if value is not None
    ]


def _toml_string(text: str) -> str:
    # TOML has JSON's escapes, and also forbids a bare DEL.
    quoted = json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
    return quoted.encode(errors="replace").decode()


def _toml(value: Any, setting: str) -> str:
    match value:
        case str() | os.PathLike():
            return _toml_string(os.fspath(value))
        case bool() | np.bool_():
            return "true" if value else "false"
        case int() | float() | Decimal() | np.integer() | np.floating():
            return str(value)
        case Mapping():
            return "{" + ", ".join(_toml_entries(value, f"{setting}.")) + "}"
        case pd.DataFrame():
            raise InputError(f"{setting} cannot be a DataFrame. Pass tables as data=.", setting)
        case set() | frozenset():
            raise InputError(f"{setting} is a set, which has no order. Use a list.", setting)
        case Iterable() if not isinstance(value, bytes):
            return "[" + ", ".join(_toml(each, f"{setting}[{i}]") for i, each in enumerate(value)) + "]"
        case _:
            raise InputError(f"{setting} must be text, a number, a list or a dict, not {value!r}.", setting)
