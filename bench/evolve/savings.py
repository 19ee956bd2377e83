"""What early dropping saves, and the gepa package at equal calls, on a scripted task. See docs/evolve.md."""

import argparse
import itertools
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import parcels
from peer import Adapter
from workshop import Row, Task, Workshop

TASK = Task("parcels", "exact", parcels.START)
TRAIN, VALIDATION, TEST = 100, 100, 1000
GEPA_SETTINGS = [
    {"reflection_minibatch_size": size, "candidate_selection_strategy": parent, "acceptance_criterion": gate}
    for size, parent, gate in itertools.product(
        (3, 12, 25, 50, 100), ("pareto", "current_best"), ("strict_improvement", "improvement_or_equal")
    )
]


@dataclass(frozen=True)
class Outcome:
    score: float
    calls: int


class Trial:
    """One seed's rows. The test is scored here, by the scripted model, and costs nobody a call."""

    def __init__(self, seed: int, teacher: str) -> None:
        self.seed, self.teacher = seed, teacher
        rows = parcels.rows_for(seed, TRAIN + VALIDATION + TEST)
        self.train, self.validation, self.test = rows[:TRAIN], rows[TRAIN:-TEST], rows[-TEST:]

    def outcome(self, prompt: str, calls: int) -> Outcome:
        return Outcome(fmean(parcels.score_of(prompt, row) for row in self.test), calls)

    def ours(self, shop: Workshop, lengths: list[int], *settings: str) -> list[Outcome]:
        """After each of these numbers of generations. Calls count whichever run paid for them."""
        search = [f"evolve.generations = {max(lengths)}", *settings]
        shop.seed = self.seed
        lineage = shop.lineage(search, self.train, self.validation, self.test[0])
        return [
            self.outcome(
                [row for row in lineage[: end + 1] if row["best"]][-1]["prompt"], lineage[end]["calls"]
            )
            for end in lengths
        ]

    def gepa(self, max_calls: int, settings: Row) -> Outcome:
        def answer(prompt: str, rows: list[Row]) -> list[Row]:
            replies = [(row, parcels.reply_to(prompt, row["question"])) for row in rows]
            return [
                row | {"text": text, "scores": {"exact": float(text.endswith(row["answer"]))}}
                for row, text in replies
            ]

        def teach(request: str, draw: int) -> str:
            return parcels.rewrite(request, self.seed * 1_000_000 + draw, self.teacher)

        adapter = Adapter(TASK, answer, teach, max_calls)
        prompt = adapter.optimise(self.train, self.validation, self.seed, **settings)
        return self.outcome(prompt, adapter.calls)


def with_interval(values: list[float]) -> str:
    draw = random.Random(0)
    means = sorted(fmean(draw.choices(values, k=len(values))) for _ in range(10_000))
    return f"{fmean(values):.3f} ({means[250]:.3f} to {means[9749]:.3f})"


def show(name: str, outcomes: list[Outcome], against: list[Outcome] | None = None) -> None:
    line = f"  {name:12} score {with_interval([each.score for each in outcomes])}"
    line += f"  {fmean(each.calls for each in outcomes):.0f} calls"
    if pairs := list(zip(outcomes, against or [], strict=False)):
        line += f"  gap {with_interval([one.score - other.score for one, other in pairs])}"
        line += f"  share of calls {with_interval([one.calls / other.calls for one, other in pairs])}"
    print(line, flush=True)


def show_gepa(trials: list[Trial], ours: list[Outcome]) -> None:
    """Its best setting is chosen by the test scores of these very seeds, which favours it."""
    results = [
        ([trial.gepa(outcome.calls, settings) for trial, outcome in zip(trials, ours, strict=True)], settings)
        for settings in GEPA_SETTINGS
    ]
    best, settings = max(results, key=lambda result: fmean(each.score for each in result[0]))
    show("gepa default", results[0][0], ours)
    show("gepa best", best, ours)
    print(f"    with {settings}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[21, 40], help="the first and the last")
    parser.add_argument("--minibatch", type=int, default=TRAIN, help="ours; by default all, as in the study")
    parser.add_argument("--generations", type=int, nargs="+", default=[10, 20])
    parser.add_argument("--teacher", choices=parcels.TEACHERS, default="uneven")
    given = parser.parse_args()
    trials = [Trial(seed, given.teacher) for seed in range(given.seeds[0], given.seeds[1] + 1)]

    def search(*settings: str) -> list[list[Outcome]]:
        with (
            tempfile.TemporaryDirectory() as scratch,
            parcels.serve(given.teacher) as base_url,
            Workshop(Path(scratch) / "home", TASK, base_url, "scripted", 0, in_flight=4) as shop,
        ):
            minibatch = f"evolve.minibatch = {given.minibatch}"
            return [trial.ours(shop, given.generations, minibatch, *settings) for trial in trials]

    with ThreadPoolExecutor() as pool:
        searches = [pool.submit(search, "evolve.early_drop = 0"), pool.submit(search)]
    show("first prompt", [trial.outcome(TASK.start, 0) for trial in trials])
    for index, generations in enumerate(given.generations):
        print(f"After {generations} generations:")
        in_full, ours = ([outcomes[index] for outcomes in each.result()] for each in searches)
        show("in full", in_full)
        show("early drop", ours, in_full)
        if generations in (min(given.generations), max(given.generations)):
            show_gepa(trials, ours)


if __name__ == "__main__":
    main()
