"""Exceptions and warnings."""

import inspect
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._run import Run


class Error(Exception):
    """The base of this package's exceptions."""


class InputError(Error, ValueError):
    """A mistake in a setting, the data or a run's id, found before any call.

    `setting` is the dotted name of the setting at fault, such as "panel.size", or None.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


class DaemonError(Error):
    """The daemon could not be started or reached, or could not do what was asked."""


class NotInstalledError(DaemonError):
    """The `understudy` command is missing, or too old for this package."""


class RunFailedError(Error):
    """A run failed or was cancelled while it was waited for. `run` still has its results so far."""

    def __init__(self, message: str, run: "Run") -> None:
        super().__init__(message)
        self.run = run


class RunWarning(UserWarning):
    """A run paused or lost units, so its results are incomplete."""


def warn(message: str) -> None:
    """Issues a `RunWarning` that points at the nearest caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RunWarning, stacklevel=level)
