"""Measures what an open view costs the daemon while a panel of PEOPLE runs, a million by default: view.py

It runs the panel without a client and with one, ROUNDS times each. PROGRAMS names the folder of the programs.
"""

import json
import os
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import IN_FLIGHT, show, spread, start_run
from testbed import LoadProvider, Testbed, cpu_s_in, load_provider, testbed

POLL_INTERVAL_S = 2


class Viewer:
    """Holds the event stream open, and asks for the live figures and the next page of rows."""

    def __init__(self, bed: Testbed, run: str) -> None:
        self.bed = bed
        self.run = run
        self.is_closed = threading.Event()
        self.waits_ms: defaultdict[str, list[float]] = defaultdict(list)
        self.units_covered: list[int] = []

    def read_events(self) -> None:
        with self.bed.open(f"/v1/runs/{self.run}/events") as stream:
            assert "result" in [json.loads(line) for line in stream][-1]

    def timed(self, route: str, query: str = "") -> Any:
        began = time.monotonic()
        reply = self.bed.call(f"/v1/runs/{self.run}/{route}?{query}")
        self.waits_ms[route].append(1e3 * (time.monotonic() - began))
        return reply

    def poll(self) -> None:
        cursor = ""
        while not self.is_closed.wait(POLL_INTERVAL_S):
            cursor = self.timed("rows", f"cursor={cursor}")["next_cursor"] or ""
            if (units := self.timed("live")["units_done"]) not in self.units_covered:
                self.units_covered.append(units)


@dataclass(frozen=True)
class Cost:
    microseconds_per_unit: float
    # Requests and refreshes run on threads of their own. Their share does not drift with the host's speed.
    share_of_new_threads: float


def cpu_s_by_thread(bed: Testbed) -> dict[str, float]:
    times = {}
    for thread in Path(f"/proc/{bed.daemon.pid}/task").iterdir():
        with suppress(OSError):
            times[thread.name] = cpu_s_in(thread / "stat")
    return times


def cost_of_rest(bed: Testbed, run: str, people: int, threads_before: dict[str, float]) -> Cost:
    """Waits for the run to end."""
    before, done_before = bed.cpu_s(), bed.call(f"/v1/runs/{run}")["units"]["done"]
    while (status := bed.call(f"/v1/runs/{run}"))["state"] == "running":
        time.sleep(0.2)
    total, threads = bed.cpu_s() - before, cpu_s_by_thread(bed)
    assert status["units"]["done"] == people, status
    of_old_threads = sum(threads.get(name, earlier) - earlier for name, earlier in threads_before.items())
    return Cost(1e6 * total / (people - done_before), total / of_old_threads - 1)


def run_alone(provider: LoadProvider, people: int) -> Cost:
    with testbed(provider, IN_FLIGHT) as bed:
        bed.write_panel(people)
        return cost_of_rest(bed, start_run(bed), people, cpu_s_by_thread(bed))


def run_viewed(provider: LoadProvider, people: int) -> Cost:
    with ThreadPoolExecutor() as pool, testbed(provider, IN_FLIGHT) as bed:
        bed.write_panel(people)
        run = start_run(bed)
        threads_before = cpu_s_by_thread(bed)
        viewer = Viewer(bed, run)
        jobs = [pool.submit(viewer.read_events), pool.submit(viewer.poll)]
        try:
            cost = cost_of_rest(bed, run, people, threads_before)
            show(
                "Units that the live figures covered", ", ".join(f"{each:,}" for each in viewer.units_covered)
            )
            bed.ask("export", run, "--out", "out")
            assert json.loads((bed.home / "out/summary.json").read_text()) == viewer.timed("summary")
        finally:
            viewer.is_closed.set()
        for job in jobs:
            job.result()
        for route, waits in viewer.waits_ms.items():
            show(f"/{route}, {len(waits)} times", f"{spread(waits, 0)} ms")
        show("Peak memory, from import to export, with the client", f"{bed.peak_mb():.0f} MB")
        return cost


def main() -> None:
    people = int(os.environ.get("PEOPLE", 1_000_000))
    with load_provider() as provider:
        rounds = range(int(os.environ.get("ROUNDS", 1)))
        pairs = [(run_alone(provider, people), run_viewed(provider, people)) for _ in rounds]
    for name, costs in zip(("no client", "the client"), zip(*pairs, strict=True), strict=True):
        show(f"CPU per unit with {name}", f"{spread([each.microseconds_per_unit for each in costs], 0)} µs")
    added = [100 * (viewed.share_of_new_threads - alone.share_of_new_threads) for alone, viewed in pairs]
    show("CPU that the client adds, by thread", f"{spread(added, 1)}%")


if __name__ == "__main__":
    main()
