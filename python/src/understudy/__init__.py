"""Has language models stand in for people, and measures how well they do it.

    run = understudy.run("experiment.toml", data={"people": frame}, settings={"budget_usd": 2})
    run.results

This package is a client of the `understudy` command and its daemon, which are installed separately.
"""

from ._errors import DaemonError, Error, InputError, NotInstalledError, RunFailedError, RunWarning
from ._estimate import Estimate
from ._functions import attach, estimate, run, runs, start
from ._run import Run
from ._tables import Tables

__version__ = "0.4.0"

__all__ = [
    "DaemonError",
    "Error",
    "Estimate",
    "InputError",
    "NotInstalledError",
    "Run",
    "RunFailedError",
    "RunWarning",
    "Tables",
    "attach",
    "estimate",
    "run",
    "runs",
    "start",
]
