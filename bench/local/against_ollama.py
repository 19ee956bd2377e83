"""Times a local model in Understudy and in Ollama, with the same weights, cores and requests.

Understudy runs each experiment from its file to its export. Its requests are then sent straight to Ollama,
in the order that suits a prompt cache best: each connection takes one person at a time.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("scale", "gateway")]
from live_servers import ollama
from measure import spread
from testbed import PROGRAMS, LocalTestbed

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
JOBS = ["nurse", "site foreman", "librarian", "courier", "accountant", "teacher", "barista"]
HABITS = ["Counts every dollar.", "Reads every review first.", "Is hard on their gear.", "Hates washing up."]
CONCEPTS = """id,text,price
flask,"A steel flask that keeps a drink hot for eight hours, opens with one hand and never leaks.",$29
cup,"A silicone cup that folds flat to fit a pocket, weighs 90 grams and goes in the dishwasher.",$12
press,"A travel mug with a plunger in its lid, which brews ground coffee on the way to work.",$24
"""
OFTEN = "options = ['Never', 'Rarely', 'Sometimes', 'Often', 'Every day']"
QUESTIONNAIRE = [
    "text = 'How likely would you be to buy it?', type = 'scale'",
    "text = 'How different is it from what you can buy today?', type = 'scale'",
    "text = 'How good is its value for money?', type = 'scale'",
    f"text = 'How often would you use it?', type = 'choice', {OFTEN}",
    "text = 'Where would you use it most?', type = 'choice', options = ['Home', 'Work', 'Car', 'Train']",
    "text = 'How likely would you be to recommend it to a friend?', type = 'nps'",
]


@dataclass(frozen=True)
class Workload:
    name: str
    people: int
    questions: list[str]
    has_concepts: bool = False


WARM_UP = Workload("warm-up", 2, ["text = 'Do you like tea?', type = 'scale'"])
SHORT = Workload("short prompts", 24, [f"text = 'How often do you buy coffee?', type = 'choice', {OFTEN}"])
WRITING = Workload("writing", 12, ["text = 'Do you enjoy your work, and why?', type = 'text'"])
PANEL = Workload("panel", 4, QUESTIONNAIRE, has_concepts=True)
WORKLOADS = (SHORT, WRITING, PANEL)


@dataclass(frozen=True)
class Timing:
    seconds: float
    calls: int
    prompt_tokens: int
    written_tokens: int

    def speed(self, workload: Workload) -> float:
        """Sampled texts differ in length, so writing is compared by tokens."""
        return self.written_tokens / self.seconds if workload is WRITING else 60 * self.calls / self.seconds

    def show(self, workload: Workload, server: str, remark: str = "") -> None:
        unit = "tokens written a second" if workload is WRITING else "answers a minute"
        print(
            f"| {workload.name} | {server} | {self.speed(workload):.0f} {unit} | {self.calls} calls, "
            f"{self.prompt_tokens} tokens in, {self.written_tokens} out, {self.seconds:.1f} s{remark} |",
            flush=True,
        )


class WorkloadTestbed(LocalTestbed):
    def run(self, workload: Workload) -> tuple[float, list[Any]]:
        """The run's time and its calls."""
        people = [f"p{n},{20 + 7 * n % 50},{JOBS[n % 7]},{HABITS[n % 4]}\n" for n in range(workload.people)]
        (self.home / "people.csv").write_text("id,age,job,about\n" + "".join(people))
        (self.home / "concepts.csv").write_text(CONCEPTS)
        questions = [f"{{id = 'q{n}', {question}}}" for n, question in enumerate(workload.questions)]
        (self.home / "experiment.toml").write_text(
            f"study = 'panel'\nmodel = 'local/{MODEL}'\nseed = 1\nmax_tokens = 100\ntemperature = 0.7\n"
            "data.people = 'people.csv'\n"
            + ("data.concepts = 'concepts.csv'\n" if workload.has_concepts else "")
            + f"panel.questions = [{', '.join(questions)}]\n"
        )
        started = time.monotonic()
        # A reply that stays too long fails its unit, and so the command. Its tokens count all the same.
        command = [str(PROGRAMS / "understudy"), "run", "--out", "out", "--calls", "--json"]
        ended = subprocess.run(command, cwd=self.home, env=self.environment, capture_output=True, text=True)
        seconds = time.monotonic() - started
        assert ended.stdout and json.loads(ended.stdout).get("state") == "done", ended.stderr
        return seconds, [
            json.loads(line) for line in (self.home / "out/calls.jsonl").read_text().splitlines()
        ]


def time_understudy(bed: WorkloadTestbed, workload: Workload) -> tuple[Timing, list[Any]]:
    seconds, calls = bed.run(workload)
    assert not any(call["reused"] for call in calls)
    read, reused, written = (
        sum(call["usage"][kind] for call in calls)
        for kind in ("input_tokens", "cached_input_tokens", "output_tokens")
    )
    timing = Timing(seconds, len(calls), read + reused, written)
    timing.show(workload, "Understudy", f"; {reused / (read + reused):.0%} of prompt tokens reused")
    return timing, calls


def replay(base_url: str, calls: list[Any]) -> list[Any]:
    """Sends the calls one after another, and returns their usage."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    usages = []
    for call in calls:
        body = {"model": "model", "seed": int(call["key"][:7], 16), **call["request"]}
        if schema := body.pop("schema", None):
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": schema},
            }
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{base_url}/chat/completions", json.dumps(body).encode(), headers)
        with direct.open(request) as reply:
            usages.append(json.load(reply)["usage"])
    return usages


def time_ollama(base_url: str, connections: int, calls: list[Any]) -> Timing:
    ordered = sorted(calls, key=lambda call: (call["unit"], len(json.dumps(call["request"]["messages"]))))
    people = [list(own) for _, own in itertools.groupby(ordered, lambda call: call["unit"].rsplit("/", 1)[0])]
    started = time.monotonic()
    with ThreadPoolExecutor(connections) as pool:
        usages = [usage for own in pool.map(partial(replay, base_url), people) for usage in own]
    prompt, written = (
        sum(usage[kind] for usage in usages) for kind in ("prompt_tokens", "completion_tokens")
    )
    return Timing(time.monotonic() - started, len(usages), prompt, written)


def weights_file() -> Path:
    home_cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "understudy"
    return next((Path(os.environ.get("UNDERSTUDY_CACHE", home_cache)) / "models" / MODEL).glob("*.gguf"))


def compare(given: argparse.Namespace) -> list[float]:
    """For each workload, our speed over Ollama's at its best setting."""
    with tempfile.TemporaryDirectory() as folder:
        bed = WorkloadTestbed(
            Path(folder), f"providers.local.max_in_flight = {given.slots}\n" if given.slots else ""
        )
        try:
            _, warm_up = bed.run(WARM_UP)
            ours = [time_understudy(bed, workload) for workload in WORKLOADS]
        finally:
            bed.kill_daemon()

    best = [0.0 for _ in WORKLOADS]
    for slots, flash in itertools.product(given.ollama_slots, given.ollama_flash_attention):
        settings = {"OLLAMA_NUM_PARALLEL": str(slots), "OLLAMA_FLASH_ATTENTION": flash}
        with ollama(given.ollama, weights_file(), settings) as (route,):
            time_ollama(route.base_url, slots, warm_up)
            for index, (workload, (_, calls)) in enumerate(zip(WORKLOADS, ours, strict=True)):
                timing = time_ollama(route.base_url, slots, calls)
                timing.show(workload, f"Ollama, {slots} parallel, flash attention {flash}")
                best[index] = max(best[index], timing.speed(workload))
    return [
        timing.speed(workload) / theirs
        for workload, (timing, _), theirs in zip(WORKLOADS, ours, best, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, help="Understudy's max_in_flight, in place of its default")
    parser.add_argument("--ollama", default="ollama", metavar="PROGRAM")
    parser.add_argument("--ollama-slots", type=int, nargs="+", default=[1, 2, 4], metavar="N")
    parser.add_argument("--ollama-flash-attention", nargs="+", default=["0", "1"], choices=["0", "1"])
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    ratios = [compare(given) for _ in range(given.repeats)]
    for workload, own in zip(WORKLOADS, zip(*ratios, strict=True), strict=True):
        print(f"{workload.name}: {spread(list(own), 2)} times Ollama's best speed")


if __name__ == "__main__":
    main()
