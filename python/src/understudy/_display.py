"""A run's status as a progress bar, as text, and in a notebook."""

import html
import sys
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from ._estimate import format_usd


def show_progress(statuses: Iterator[dict[str, Any]]) -> dict[str, Any]:
    """Shows the statuses as a bar, and each new message above it. Returns the last."""
    status = next(statuses)
    said: dict[str, str | None] = {}
    total, ended = status["units"]["total"] or None, _units_ended(status)
    # Not tqdm.auto, which warns in a notebook that lacks ipywidgets.
    with tqdm(desc=f"Run {status['id']}", total=total, initial=ended, miniters=0, unit=" units") as bar:
        while True:
            bar.total = status["units"]["total"] or None
            bar.set_postfix_str(_spending(status), refresh=False)
            bar.update(_units_ended(status) - bar.n)
            for name in ("message", "warning"):
                if status["state"] == "running" and status[name] and status[name] != said.get(name):
                    said[name] = status[name]
                    bar.write(_printable(status[name]), file=sys.stderr)
            if (following := next(statuses, None)) is None:
                return status
            status = following


def describe(status: dict[str, Any]) -> str:
    """How the run stands, why, and what can be done about it."""
    units = status["units"]
    state = status["state"] + (f" ({status['reason']})" if status["reason"] else "")
    total = f" of {units['total']:,}" if units["total"] else ""
    failed = f", {units['failed']:,} failed" if units["failed"] else ""
    lines = [
        f"Run {status['id']} ({status['study']}, {status['model'] or 'no model'}) is {state}.",
        f"{units['done']:,}{total} units done{failed}. Spent {_spending(status)}.",
        status["message"],
        status["warning"],
        _next_step(status),
    ]
    return _printable("\n".join(line for line in lines if line))


def as_html(status: dict[str, Any], page: str | None) -> str:
    """The page goes in a sandboxed frame, which keeps its styles and its text out of the notebook."""
    # Notebooks typeset what stands between dollar signs, except within <pre>.
    text = f'<pre style="white-space: pre-wrap">{html.escape(describe(status))}</pre>'
    if page is None:
        return text
    # Without a base of its own, a link within the page would load the notebook into the frame.
    page = page.replace("<title>", '<base href="about:srcdoc"><title>', 1)
    return (
        f'{text}<iframe sandbox="" title="The report of run {html.escape(status["id"])}" '
        f'style="width: 100%; height: 40rem; border: 1px solid #8884; resize: vertical; background: Canvas" '
        f'srcdoc="{html.escape(page)}"></iframe>'
    )


def _units_ended(status: dict[str, Any]) -> int:
    return int(status["units"]["done"] + status["units"]["failed"])


def _spending(status: dict[str, Any]) -> str:
    text = format_usd(status["spent_usd"])
    if status["unconfirmed_usd"]:
        text += f" (+{format_usd(status['unconfirmed_usd'])} unconfirmed)"
    if status["pilot_usd"]:
        text += f" (+{format_usd(status['pilot_usd'])} for its pilot)"
    return text if status["budget_usd"] is None else f"{text} of {format_usd(status['budget_usd'])}"


def _next_step(status: dict[str, Any]) -> str:
    run = f'understudy.attach("{status["id"]}")'
    if status["reason"] == "budget":
        return f"To go on: {run}.resume(), with a higher budget_usd= or max_calls= if that was reached."
    if status["state"] == "paused":
        return f"To go on: {run}.resume()"
    if status["state"] == "done" and status["units"]["failed"]:
        return f"To try the failed units again: {run}.resume(retry_failed=True)"
    return ""


def _printable(text: str) -> str:
    """A message may quote a provider, whose control characters a terminal would act on."""
    return "".join(each if each.isprintable() or each in "\n\u3000" else " " for each in text)
