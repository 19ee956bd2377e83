"""The tables of one export."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from ._figures import summary_tables
from ._files import read_csv, read_json_lines


class Tables(Mapping[str, pd.DataFrame]):
    """A run's tables by name, as they stood at one moment. Each look-up gives a new DataFrame."""

    def __init__(self, export: Callable[[Path], object]) -> None:
        folder = Path(tempfile.mkdtemp(prefix="understudy-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        export(folder)
        self._readers = summary_tables(json.loads((folder / "summary.json").read_bytes()))
        # JSON lines come last, and replace a CSV file of the same name, since they keep their types.
        for pattern, read in (("*.csv", read_csv), ("*.jsonl", read_json_lines)):
            self._readers |= {file.stem: partial(read, file) for file in folder.glob(pattern)}
        self._frames: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(f"This run has no table {name!r}. It has: {', '.join(self)}.")
        if name not in self._frames:
            self._frames[name] = self._readers[name]()
        return self._frames[name].copy()

    def __contains__(self, name: object) -> bool:
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._readers))

    def __len__(self) -> int:
        return len(self._readers)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self)}>"
