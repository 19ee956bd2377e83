"""Runs the built programs for the checks of validity."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROGRAMS = Path(os.environ.get("UNDERSTUDY_PROGRAMS", Path(__file__).resolve().parents[2] / "build" / "bin"))


def drive(**job: Any) -> Any:
    """The result of one job of correction_driver."""
    ended = subprocess.run(
        [PROGRAMS / "correction_driver"], input=json.dumps(job), capture_output=True, text=True, check=True
    )
    return json.loads(ended.stdout)


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(name)} = {as_toml(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(as_toml(each) for each in value) + "]"
    return json.dumps(value, ensure_ascii=False)


class Workspace:
    """A folder with a daemon of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.environment = {**os.environ, "UNDERSTUDY_HOME": str(folder / "home")}

    def understudy(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [str(PROGRAMS / "understudy"), *words]
        return subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)

    def run(self, name: str, experiment: dict[str, Any]) -> Any:
        """Runs the experiment, exports it to the folder `name`, and returns its summary."""
        lines = [f"{key} = {as_toml(value)}\n" for key, value in experiment.items()]
        (self.folder / f"{name}.toml").write_text("".join(lines))
        ended = self.understudy("run", f"{name}.toml", "--out", name)
        some_failed = 4
        if ended.returncode not in (0, some_failed):
            raise RuntimeError(ended.stderr)
        return json.loads((self.folder / name / "summary.json").read_text())


@contextmanager
def workspace(folder: Path | None) -> Iterator[Workspace]:
    """With no folder, it is in a temporary one."""
    with tempfile.TemporaryDirectory() as temporary:
        space = Workspace((folder or Path(temporary)).resolve())
        space.folder.mkdir(parents=True, exist_ok=True)
        try:
            yield space
        finally:
            space.understudy("daemon", "stop")
