"""A run in the daemon."""

import os
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self, cast

import pandas as pd

from . import _display
from ._client import Client, ConnectionLostError
from ._errors import DaemonError, InputError, RunFailedError, warn
from ._figures import banner_table
from ._tables import Tables

_RESTARTS_MAX = 20


class Run:
    """A handle on a run, from `run`, `start` or `attach`. The run itself outlives it, and Python too."""

    def __init__(self, client: Client, run_id: str) -> None:
        self.id = run_id
        self._client = client
        self._route = f"/runs/{run_id}"
        self._exported: tuple[dict[str, Any], Tables] | None = None

    @property
    def status(self) -> dict[str, Any]:
        """How the run stands now: its `units`, `calls`, `spent_usd`, `message`, `notes` and so on."""
        return cast(dict[str, Any], self._client.get(self._route))

    @property
    def state(self) -> Literal["running", "paused", "done", "failed", "cancelled"]:
        return self.status["state"]  # type: ignore[no-any-return]

    @property
    def reason(self) -> str | None:
        """Why the run is paused, such as "budget", or None. `status["message"]` says it in words."""
        return cast(str | None, self.status["reason"])

    @property
    def summary(self) -> dict[str, Any]:
        """All of summary.json: the finding, the figures, the tests and the cost."""
        _warn_if_unfinished(self.status)
        return cast(dict[str, Any], self._client.get(self._route + "/summary"))

    @property
    def finding(self) -> str:
        """The main result, in a sentence or two."""
        return cast(str, self.summary["finding"])

    @property
    def tables(self) -> Tables:
        """Every table of the run by name, such as "results", "conditions" or a conjoint's "utilities"."""
        status = self.status
        _warn_if_unfinished(status)
        if self._exported is None or self._exported[0] != status:
            self._exported = status, Tables(self.export)
        return self._exported[1]

    @property
    def results(self) -> pd.DataFrame:
        """A row for each result, such as one person's answer to one question."""
        return self.tables["results"]

    @property
    def respondents(self) -> pd.DataFrame:
        """For a panel: a row for each respondent and concept, with their columns and their answers."""
        return self.tables["respondents"]

    @property
    def figures(self) -> pd.DataFrame:
        """For a panel: each mean and share, as simulated and as corrected by real answers."""
        return self.tables["figures"]

    def crosstab(self, question: str, concept: str | None = None, *, corrected: bool = False) -> pd.DataFrame:
        """For a panel: a question's banner table. Its columns are the concepts, or else the segments.

        `concept` gives that concept's table by segment. `corrected` gives figures corrected by real answers.
        """
        return banner_table(self.summary, question, concept, corrected)

    def wait(self, *, progress: bool = True) -> Self:
        """Waits until the run stops. An interrupt pauses the run, and is raised again.

        Warns if it has paused or lost units, and raises `RunFailedError` if it failed or was cancelled.
        """
        try:
            statuses = self._statuses()
            status = _display.show_progress(statuses) if progress else deque(statuses, maxlen=1)[0]
        except KeyboardInterrupt:
            self._pause_after_interrupt()
            raise
        if status["state"] in ("failed", "cancelled"):
            raise RunFailedError(_display.describe(status), self)
        if status["state"] == "paused" or status["units"]["failed"]:
            warn(_display.describe(status))
        return self

    def pause(self) -> Self:
        """Sends no more calls. Those in flight are paid for, so they are left to end."""
        self._client.command("pause", self.id)
        return self

    def resume(
        self,
        *,
        budget_usd: float | None = None,
        max_calls: int | None = None,
        retry_failed: bool = False,
        wait: bool = True,
        progress: bool = True,
    ) -> Self:
        """Lets a paused run go on, with the API keys now in `os.environ`. New limits cover the whole run."""
        limits = {"--budget": budget_usd, "--max-calls": max_calls}
        options = [f"{name}={value}" for name, value in limits.items() if value is not None]
        options += ["--retry-failed"] if retry_failed else []
        try:
            self._client.command("resume", self.id, *options, echo=progress)
        except KeyboardInterrupt:
            self._pause_after_interrupt()
            raise
        return self.wait(progress=progress) if wait else self

    def cancel(self) -> Self:
        """Ends the run for good, and keeps what it has."""
        self._client.command("cancel", self.id)
        return self

    def export(self, folder: str | os.PathLike[str], *, calls: bool = False) -> list[Path]:
        """Writes report.html and the other files, and returns their paths. `calls` adds calls.jsonl."""
        options = [f"--out={os.path.expanduser(folder)}", *(["--calls"] if calls else [])]
        return [Path(file) for file in self._client.command("export", self.id, *options)["files"]]

    def view(self) -> None:
        """Opens the run in the browser, as `understudy view` does."""
        print(self._client.command("view", self.id, echo=True, as_json=False), end="")

    def view_url(self) -> str:
        """The address that `view` opens. It holds a token, so keep it out of a notebook that you share."""
        return cast(str, self._client.command("view", self.id)["url"])

    def __repr__(self) -> str:
        return _display.describe(self.status)

    def _repr_html_(self) -> str:
        status = self.status
        # The page of a large run takes long to make, and while it runs is at once out of date.
        page = None if status["state"] == "running" else self._client.get_text(self._route + "/page")
        return _display.as_html(status, page)

    def _statuses(self) -> Iterator[dict[str, Any]]:
        """Yields each status until the run has stopped. A daemon that crashes is started again."""
        for _ in range(_RESTARTS_MAX):
            try:
                for event in self._client.stream(self._route + "/events"):
                    yield event.get("run") or event["result"]
                return
            except ConnectionLostError:
                if self._client.was_stopped():
                    raise DaemonError(
                        f"The daemon was stopped. Run {self.id} goes on when it starts again."
                    ) from None
        raise DaemonError(f"The daemon keeps dying during run {self.id}. `understudy doctor` may say why.")

    def _pause_after_interrupt(self) -> None:
        try:
            status = self._client.command("pause", self.id)
        except InputError:
            return  # It had ended already.
        print(_display.describe(status), file=sys.stderr)


def _warn_if_unfinished(status: dict[str, Any]) -> None:
    if status["state"] != "done":
        warn(f"Run {status['id']} is {status['state']}, so these results are not complete.")
