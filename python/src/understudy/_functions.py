"""The functions that start from an experiment or from a run's id."""

from typing import Any
from urllib.parse import quote

import pandas as pd

from ._client import Client
from ._errors import InputError
from ._estimate import Estimate
from ._experiment import Data, Experiment, Settings, prepared
from ._files import frame_of
from ._run import Run

_LISTED_FIELDS = ("id", "created", "study", "model", "state", "reason", "units", "spent_usd", "budget_usd")


def estimate(
    experiment: Experiment,
    data: Data | None = None,
    settings: Settings | None = None,
    *,
    pilot: int | None = None,
    system: bool = False,
) -> Estimate:
    """Checks an experiment and says what it would take, as for `run`.

    It spends nothing, unless `pilot` is a number of people. Their calls are then bought, to narrow the
    ranges, and the run reuses them.
    """
    options = [] if pilot is None else [f"--pilot={pilot}"]
    with prepared(experiment, data, settings) as submission:
        arguments = ["estimate", *options, *submission.arguments]
        document = Client(system).command(*arguments, stdin=submission.stdin)
    return Estimate.from_document(document)


def run(
    experiment: Experiment,
    data: Data | None = None,
    settings: Settings | None = None,
    *,
    progress: bool = True,
    system: bool = False,
) -> Run:
    """Starts an experiment, or continues its unfinished run, and waits as `Run.wait` does.

    Args:
        experiment: A TOML file, a folder with an experiment.toml, or the same settings as a dict.
        data: Adds to its `[data]` table: DataFrames and paths by name, as in `{"people": frame}`.
        settings: Changes its other settings, as in `{"budget_usd": 2, "panel.size": 100}`.
        progress: Whether to show a progress bar, and notes on the data.
        system: Whether to use the daemon that this machine's users share.

    Raises:
        InputError: A setting or the data is wrong. No call has been made.
    """
    return start(experiment, data, settings, progress=progress, system=system).wait(progress=progress)


def start(
    experiment: Experiment,
    data: Data | None = None,
    settings: Settings | None = None,
    *,
    progress: bool = True,
    system: bool = False,
) -> Run:
    """As `run`, but returns as soon as the daemon has read the data."""
    client = Client(system)

    def pause(status: dict[str, Any]) -> None:
        Run(client, status["id"])._pause_after_interrupt()

    with prepared(experiment, data, settings) as submission:
        arguments = ["run", "--detach", *submission.arguments]
        status = client.command(*arguments, stdin=submission.stdin, echo=progress, if_interrupted=pause)
    return Run(client, status["id"])


def attach(run_id: str | None = None, *, system: bool = False) -> Run:
    """The run whose id is or starts with `run_id`, whoever started it. By default, the newest."""
    client = Client(system)
    if run_id is not None:
        return Run(client, client.get("/runs/" + quote(str(run_id), safe=""))["id"])
    statuses = client.get("/runs")
    if not statuses:
        raise InputError("There are no runs yet.")
    return Run(client, statuses[-1]["id"])


def runs(*, system: bool = False) -> pd.DataFrame:
    """All your runs by id, the oldest first."""
    statuses = Client(system).get("/runs")
    frame = frame_of({name: status[name] for name in _LISTED_FIELDS} for status in statuses)
    if frame.empty:
        return pd.DataFrame(index=pd.Index([], name="id"))
    return frame.assign(created=pd.to_datetime(frame["created"], utc=True)).set_index("id")
