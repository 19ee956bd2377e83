"""Measures what docs/performance.md reports: measure.py [calls|million|screener|flight|import|idle]...

With no part named, it does all. It needs wrk, the peers in requirements.txt, and 15 GB in the temporary
folder. CURATOR_PYTHON names the Python that has Curator.
"""

import json
import os
import random
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from testbed import LoadProvider, Testbed, load_provider, prose, testbed

# Our default, for every peer alike.
IN_FLIGHT = 256
ROUNDS = 5
SDK_CALLS = 8_000
CALLS_BY_PEER = {
    "aiohttp": 50_000,
    "openai": 8_000,
    "litellm": 5_000,
    "curator": 3_000,
    "inspect": 800,
}


def show(measure: str, figure: str) -> None:
    print(f"| {measure} | {figure} |", flush=True)


def children_cpu_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def wrk_microseconds(provider: LoadProvider) -> float:
    body = json.dumps(
        {"model": "model", "messages": [{"role": "user", "content": prose(random.Random(1), 4000)}]}
    )
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(f'wrk.method = "POST"\nwrk.body = [==[{body}]==]', file=script, flush=True)
        before = children_cpu_s()
        command = [
            "wrk",
            "-t1",
            f"-c{IN_FLIGHT}",
            "-d5s",
            "-s",
            script.name,
            f"{provider.base_url}/chat/completions",
        ]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return 1e6 * (children_cpu_s() - before) / int(re.findall(r"(\d+) requests in", printed)[0])


def peer_microseconds(provider: LoadProvider, name: str, calls: int) -> float | None:
    python = os.environ.get("CURATOR_PYTHON", sys.executable) if name == "curator" else sys.executable
    peer = [name, provider.base_url, provider.ca_file, provider.key, str(calls), str(IN_FLIGHT)]
    ended = subprocess.run(
        [python, Path(__file__).with_name("peers.py"), *peer], capture_output=True, text=True
    )
    return 1e6 * json.loads(ended.stdout.splitlines()[-1])["cpu_s"] / calls if ended.returncode == 0 else None


def start_run(bed: Testbed) -> str:
    return str(bed.ask("run", "experiment.toml", "--detach")["id"])


def our_microseconds(provider: LoadProvider) -> float:
    people = 100_000
    with testbed(provider, IN_FLIGHT) as bed:
        bed.write_panel(people)
        run = start_run(bed)
        while (status := bed.ask("status", run))["state"] == "running":
            time.sleep(0.5)
        assert status["units"]["done"] == people
        return 1e6 * bed.cpu_s() / people


def spread(values: list[float], digits: int) -> str:
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def measure_calls() -> None:
    """A shared host's speed drifts by half, so we take turns with the SDK at its best, over aiohttp."""
    with load_provider() as provider:
        ours, sdk = [], []
        for _ in range(ROUNDS):
            ours.append(our_microseconds(provider))
            theirs = peer_microseconds(provider, "openai-aiohttp", SDK_CALLS)
            assert theirs, "Install requirements.txt."
            sdk.append(theirs)
        seen = provider.count()
        show("Request, reply", f"{seen['request_bytes'] // seen['received']}, {seen['reply_bytes']} bytes")
        show("CPU per call: Understudy", f"{spread(ours, 0)} µs")
        show("CPU per call: openai-aiohttp", f"{spread(sdk, 0)} µs")
        show("The SDK against Understudy", spread([a / b for a, b in zip(sdk, ours, strict=True)], 1))
        peers = {name: peer_microseconds(provider, name, calls) for name, calls in CALLS_BY_PEER.items()}
        for name, theirs in {"wrk": wrk_microseconds(provider), **peers}.items():
            show(
                f"CPU per call: {name}",
                f"{theirs:.0f} µs, {theirs / statistics.median(ours):.2f} of ours"
                if theirs
                else "did not run",
            )


def restart_s(bed: Testbed, provider: LoadProvider) -> float:
    bed.kill_daemon()
    time.sleep(0.2)
    before = provider.count()["received"]
    began = time.monotonic()
    bed.daemon = bed.start_daemon()
    while provider.count()["received"] == before:
        time.sleep(0.02)
    return time.monotonic() - began


def cold_export(bed: Testbed, run: str) -> tuple[float, float]:
    """Exports with a new daemon, and none of the store in memory. Returns seconds, and seconds of CPU."""
    bed.kill_daemon()
    bed.evict_store()
    bed.daemon = bed.start_daemon()
    bed.wait_for_daemon()
    began, cpu_before = time.monotonic(), bed.cpu_s() + children_cpu_s()
    bed.ask("export", run, "--out", "out")
    return time.monotonic() - began, bed.cpu_s() + children_cpu_s() - cpu_before


def run_panel(people: int, *, restarts: bool) -> float:
    """Returns the seconds for each person, from import to export."""
    with load_provider() as provider, testbed(provider, IN_FLIGHT) as bed:
        bed.write_panel(people)
        began = time.monotonic()
        run = start_run(bed)
        imported = time.monotonic()
        waits = []
        while True:
            time.sleep(0.2)
            asked = time.monotonic()
            status = bed.ask("status", run)
            waits.append(time.monotonic() - asked)
            if status["state"] != "running":
                break
            if restarts and status["units"]["done"] > people / 2:
                restarts = False
                show("Restart to first new call", f"{restart_s(bed, provider):.2f} s")
        assert status["units"]["done"] == people
        answered = time.monotonic()
        show(f"{people:,} people: CPU per call", f"{1e6 * bed.cpu_s() / people:.0f} µs")
        export_s, _ = cold_export(bed, run)

        name = f"{people:,} people"
        show(
            f"{name}: import, calls, export",
            f"{imported - began:.1f}, {answered - imported:.1f}, {export_s:.1f} s",
        )
        show(f"{name}: peak memory", f"{bed.peak_mb():.0f} MB")
        show(
            f"{name}: status, 99th percentile of {len(waits)}",
            f"{1e3 * sorted(waits)[len(waits) * 99 // 100]:.0f} ms",
        )
        show(f"{name}: report.html", f"{(bed.home / 'out/report.html').stat().st_size / 1e3:.0f} KB")
        show(f"{name}: disk per call", f"{bed.store_bytes() / people:.0f} bytes")
        bed.ask("rm", run)
        show(f"{name}: after rm", f"{bed.store_bytes() / people:.0f} bytes")
        bed.ask("cache", "prune")
        show(f"{name}: after cache prune", f"{bed.store_bytes() / people:.0f} bytes")
        return (answered - began + export_s) / people


def measure_million() -> None:
    small = run_panel(100_000, restarts=False)
    show("Time per consumer, against 100,000", f"{run_panel(1_000_000, restarts=True) / small:.2f}")


def measure_screener() -> None:
    people = 1_000_000
    with load_provider(replies="points") as provider, testbed(provider, IN_FLIGHT) as bed:
        bed.write_questionnaire(people)
        began = time.monotonic()
        run = start_run(bed)
        while (status := bed.ask("status", run))["state"] == "running":
            time.sleep(1)
        assert status["state"] == "done"
        answered = time.monotonic()
        show("A million with a screener: peak memory before the export", f"{bed.peak_mb():.0f} MB")
        export_s, cpu_s = cold_export(bed, run)
        fieldwork = json.loads((bed.home / "out/summary.json").read_text())["fieldwork"]
        assert fieldwork["qualified"] + fieldwork["screened_out"] == people
        show("A million with a screener: peak memory", f"{bed.peak_mb():.0f} MB")
        show("The same: asking, export", f"{answered - began:.0f}, {export_s:.1f} s")
        exported_bytes = sum(file.stat().st_size for file in (bed.home / "out").iterdir())
        show("The export: CPU of daemon and command, size", f"{cpu_s:.1f} s, {exported_bytes / 1e6:.0f} MB")


def measure_flight() -> None:
    in_flight, latency_s, window_s = 10_000, 2, 60
    with load_provider(1000 * latency_s) as provider, testbed(provider, in_flight) as bed:
        bed.write_panel(700_000)
        run = start_run(bed)
        began = time.monotonic()
        # A call needs a connection, and the handshakes are no part of the steady rate.
        while provider.count()["connections"] < in_flight:
            assert bed.ask("status", run)["state"] == "running"
            time.sleep(0.5)
        before = provider.count()["answered"]
        full = time.monotonic()
        time.sleep(window_s)
        rate = (provider.count()["answered"] - before) / (time.monotonic() - full)
        show("10,000 in flight: share of the ideal rate", f"{rate * latency_s / in_flight:.1%}")
        show(
            "10,000 in flight: time to open the connections, peak memory",
            f"{full - began:.0f} s, {bed.peak_mb():.0f} MB",
        )


def write_reviews(path: Path, size: int) -> int:
    """In Amazon's 2023 layout, at about 700 bytes a row. Returns the rows."""
    chance = random.Random(1)
    texts = [prose(chance, chance.randrange(100, 900)) for _ in range(50_000)]
    rows = 0
    with path.open("w") as out:
        while size > 0:
            user, item = chance.randrange(1_000_000), chance.randrange(200_000)
            size -= out.write(
                f'{{"rating": {rows % 5 + 1}.0, "title": "A title", '
                f'"text": "{chance.choice(texts)}", "images": [], '
                f'"asin": "B{item:09}", "parent_asin": "B{item:09}", "user_id": "U{user:027}", '
                f'"timestamp": {1_500_000_000_000 + rows}, "helpful_vote": 0, "verified_purchase": true}}\n'
            )
            rows += 1
    return rows


def measure_import() -> None:
    with load_provider() as provider, testbed(provider, IN_FLIGHT) as bed:
        rows = write_reviews(bed.home / "reviews.jsonl", 5 * 10**9)
        (bed.home / "experiment.toml").write_text(
            "study = 'reviews'\nmodel = 'lab/model'\nbudget_usd = 10\ndata.reviews = 'reviews.jsonl'\n"
        )
        began = time.monotonic()
        start_run(bed)
        show(f"Import of 5 GB, {rows:,} rows", f"{bed.peak_mb():.0f} MB, {time.monotonic() - began:.0f} s")


def measure_idle() -> None:
    rest_s = 30
    with load_provider() as provider, testbed(provider, IN_FLIGHT) as bed:
        bed.write_panel(1000)
        bed.ask("run", "experiment.toml")
        before = bed.cpu_s()
        time.sleep(rest_s)
        show("Idle daemon, after a run", f"{(bed.cpu_s() - before) / rest_s:.2%} of a core")


if __name__ == "__main__":
    parts = {
        "calls": measure_calls,
        "million": measure_million,
        "screener": measure_screener,
        "flight": measure_flight,
        "import": measure_import,
        "idle": measure_idle,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
