"""Measures the market study: market.py [million|step]...

With no part named, it does both. OASIS_PYTHON names the Python that has OASIS.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, ClassVar

from measure import IN_FLIGHT, restart_s, show, spread, start_run
from testbed import LoadProvider, PythonProvider, Testbed, load_provider, prose, python_provider, testbed

# OASIS's default.
STEP_IN_FLIGHT = 128
STEPS_SHOWN = (1, 3, 6, 10)


def write_market(bed: Testbed, people: int, settings: str) -> None:
    bed.write_panel(people)
    (bed.home / "concepts.csv").write_text("id,text,price\nflask,A steel flask that keeps coffee hot.,$29\n")
    (bed.home / "experiment.toml").write_text(
        "study = 'market'\nmodel = 'lab/model'\nbudget_usd = 5000\n"
        f"[data]\npeople = 'people.csv'\nconcepts = 'concepts.csv'\n[market]\nshow = ['about']\n{settings}\n"
    )


def wait_for_last_call(provider: LoadProvider) -> None:
    while True:
        before = provider.count()["received"]
        time.sleep(0.05)
        if provider.count()["received"] == before:
            return


def measure_million() -> None:
    """The daemon is killed twice in each round from the third: at a random moment, and at its end."""
    people = int(os.environ.get("PEOPLE", 1_000_000))
    with load_provider(replies="market") as provider, testbed(provider, IN_FLIGHT) as bed:
        write_market(bed, people, "rounds = 10\nnetwork.ties = 10")
        began = time.monotonic()
        run = start_run(bed)
        imported = time.monotonic()
        show("Peak memory of the import", f"{bed.peak_mb():.0f} MB")
        chance = random.Random(1)
        restarts: dict[tuple[str, bool], float] = {}
        while (status := bed.ask("status", run))["state"] == "running":
            if current := re.search(r"In round ([2-9]), (\d+) of (\d+)", status["message"] or ""):
                is_ending = int(current[2]) > 0.98 * int(current[3])
                if (current[1], is_ending) not in restarts and (is_ending or chance.random() < 0.02):
                    if is_ending:
                        wait_for_last_call(provider)
                    # No call follows the last round.
                    if (current[1], is_ending) != ("9", True):
                        restarts[current[1], is_ending] = restart_s(bed, provider)
            time.sleep(0.1)
        assert status["state"] == "done", status
        answered = time.monotonic()
        steps = status["units"]["done"]
        show("Steps, calls", f"{steps:,}, {status['calls']['sent']:,}")
        show("CPU per step", f"{1e6 * bed.cpu_s() / steps:.0f} µs")
        show(f"Restart to first new call, {len(restarts)} times", f"{spread([*restarts.values()], 2)} s")
        slowest_round, was_ending = max(restarts, key=restarts.__getitem__)
        show("Slowest restart", f"round {slowest_round}, {'at its end' if was_ending else 'within it'}")
        bed.ask("export", run, "--out", "out")
        times = imported - began, answered - imported, time.monotonic() - answered
        show("Import, rounds, export", ", ".join(f"{each:.0f}" for each in times) + " s")
        show("Peak memory", f"{bed.peak_mb():.0f} MB")
        show("Finding", json.loads((bed.home / "out/summary.json").read_text())["finding"])


class StepProvider(PythonProvider):
    """One decision in ten ends in 300 bytes that others read: a review, or a post."""

    # By system prompt, the size of each request for a decision.
    sizes: ClassVar[defaultdict[str, list[int]]] = defaultdict(list)

    def answer(self, request: Any, size: int) -> dict[str, Any]:
        persona, last = request["messages"][0]["content"], request["messages"][-1]["content"]
        chance = random.Random(f"{persona}{len(self.sizes[persona])}")
        text = prose(chance, 300)
        if "You bought it" in last:
            return {"content": json.dumps({"stars": "4", "review": text})}
        self.sizes[persona].append(size)
        speaks = chance.random() < 0.1
        if "tools" not in request:
            return {"content": json.dumps({"answer": "1" if speaks else "2"})}
        name, arguments = ("create_post", {"content": text}) if speaks else ("do_nothing", {})
        function = {"name": name, "arguments": json.dumps(arguments)}
        return {"content": None, "tool_calls": [{"id": "call", "type": "function", "function": function}]}

    @classmethod
    def take_sizes(cls) -> str:
        by_step = [[own[step - 1] for own in cls.sizes.values() if len(own) >= step] for step in STEPS_SHOWN]
        cls.sizes.clear()
        return ", ".join(f"{statistics.median(sizes):,.0f}" for sizes in by_step)


def our_step_microseconds(provider: LoadProvider) -> float:
    with testbed(provider, STEP_IN_FLIGHT) as bed:
        write_market(bed, 5000, "rounds = 25\nnetwork.ties = 30")
        steps = bed.ask("run", "experiment.toml", "--out", "out")["units"]["done"]
        return float(1e6 * bed.cpu_s() / steps)


def oasis_step_microseconds(provider: LoadProvider) -> float:
    python = os.environ.get("OASIS_PYTHON", sys.executable)
    agents, steps = 100, STEPS_SHOWN[-1]
    script = Path(__file__).with_name("oasis_steps.py")
    command = [python, str(script), provider.base_url, str(agents), str(steps)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert sum(map(len, StepProvider.sizes.values())) == agents * steps
    return 1e6 * float(printed.splitlines()[-1]) / (agents * steps)


def measure_step() -> None:
    """A shared host's speed drifts, so the two take turns."""
    runs = {"Understudy": our_step_microseconds, "OASIS": oasis_step_microseconds}
    cpu: dict[str, list[float]] = {name: [] for name in runs}
    sizes = {}
    with python_provider(StepProvider) as provider:
        for _ in range(3):
            for name, run in runs.items():
                cpu[name].append(run(provider))
                sizes[name] = StepProvider.take_sizes()
    for name in runs:
        show(f"{name}: CPU per step", f"{spread(cpu[name], 0)} µs")
        show(f"{name}: median request at steps {STEPS_SHOWN}", f"{sizes[name]} bytes")
    ratios = [theirs / ours for ours, theirs in zip(*cpu.values(), strict=True)]
    show("OASIS against Understudy", spread(ratios, 0))


if __name__ == "__main__":
    parts = {"million": measure_million, "step": measure_step}
    for part in sys.argv[1:] or parts:
        parts[part]()
