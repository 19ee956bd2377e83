"""Measures how well `estimate --pilot 30` quotes a run: pilot.py [cost|floor|time]...

`cost` holds the quote against the run's bill from a scripted provider, for SEEDS seeds of each case. `floor`
measures how much bills differ after one and the same pilot. `time` holds the quote against a panel's duration
with a real local model, which it downloads if need be.
"""

import hashlib
import json
import os
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from measure import show, spread
from testbed import PythonProvider, Testbed, local_testbed, prose, python_provider, testbed

PILOT = "30"
PEOPLE = 200
LOCAL_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
HEAD = "model = 'lab/model'\nbudget_usd = 50\n"
QUESTIONS = """
{ id = 'intent', text = 'Would you buy it?', type = 'scale' },
{ id = 'why', text = 'Why?', type = 'text' },
"""
SCREENER = (
    "{ id = 'drinks', text = 'Do you drink coffee?', type = 'scale', ask = 'before', screen_out = [1] },"
)


def words(chance: random.Random, median_bytes: int) -> str:
    return prose(chance, 12 + int(median_bytes * chance.lognormvariate(0, 0.6)))


def instance_of(schema: Any, chance: random.Random) -> Any:
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema["type"]:
        case "object":
            return {name: instance_of(member, chance) for name, member in schema["properties"].items()}
        case "array":
            return [instance_of(schema["items"], chance)]
        case "string":
            return words(chance, 200)
        case "boolean":
            return chance.random() < 0.5
        case _:
            return schema.get("minimum", 1)


class VariedProvider(PythonProvider):
    """Answers at random and at skewed lengths. One reply in twenty ignores its schema."""

    luck = 0

    def chance_for(self, request: Any) -> random.Random:
        return random.Random(json.dumps([self.luck, request]))

    def do_POST(self) -> None:
        if not self.path.endswith("/embeddings"):
            super().do_POST()
            return
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        vectors = [[byte - 128 for byte in hashlib.sha256(text.encode()).digest()] for text in texts]
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        self.send_json({"data": data, "usage": {"prompt_tokens": sum(map(len, texts)) // 4}})

    def answer(self, request: Any, size: int) -> dict[str, Any]:
        chance = self.chance_for(request)
        if "response_format" in request and chance.random() < 0.95:
            return {
                "content": json.dumps(
                    instance_of(request["response_format"]["json_schema"]["schema"], chance)
                )
            }
        if "Reply with their numbers" in request["messages"][-1]["content"]:
            return {"content": ", ".join(map(str, chance.sample(range(1, 7), 6)))}
        if "An answer is the numbers of the options" in request["messages"][0]["content"]:
            return {"content": ", ".join(map(str, chance.sample(range(1, 7), 2)))}
        return {"content": words(chance, 300)}


class SwayedProvider(VariedProvider):
    """Consumers buy 6 times in 10 on a friend's word, and otherwise 8 times in 100."""

    def answer(self, request: Any, size: int) -> dict[str, Any]:
        offers = re.split(r"\n(?=\d+\. )", request["messages"][-1]["content"])[1:]
        if not offers or "Reply with your stars" in offers[-1]:
            return super().answer(request, size)
        chance = self.chance_for(request)
        wanted = [chance.random() < (0.6 if "People you know" in offer else 0.08) for offer in offers[:-1]]
        return {"content": json.dumps({"answer": str([*wanted, True].index(True) + 1)})}


def write_people(bed: Testbed, chance: random.Random, people: int) -> None:
    rows = [
        f"u{n},{chance.randrange(18, 80)},j{n % 7},c{n % 3},h{n % 4},{words(chance, 200)}\n"
        for n in range(people)
    ]
    (bed.home / "people.csv").write_text("id,age,job,commute,household,about\n" + "".join(rows))


def write_panel(bed: Testbed, chance: random.Random, questions: str, people: int = PEOPLE) -> None:
    write_people(bed, chance, people)
    (bed.home / "concepts.csv").write_text("id,text\nflask,A steel flask that keeps coffee hot.\n")
    (bed.home / "experiment.toml").write_text(
        f"study = 'panel'\n{HEAD}[data]\npeople = 'people.csv'\nconcepts = 'concepts.csv'\n"
        f"[panel]\nshow = ['age', 'about']\nquestions = [{questions}]\n"
    )


def write_reviews(bed: Testbed, chance: random.Random) -> None:
    """Some people write several times as much as others."""
    with (bed.home / "reviews.jsonl").open("w") as out:
        for user in range(PEOPLE):
            habit = int(300 * chance.lognormvariate(0, 0.7))
            for number in range(7):
                item = f"item{chance.randrange(10**6)}"
                row = {
                    "user_id": f"u{user}",
                    "parent_asin": item,
                    "rating": 4,
                    "timestamp": 1_600_000_000 + 10**6 * number,
                }
                print(json.dumps({**row, "title": "A title", "text": words(chance, habit)}), file=out)
    (bed.home / "experiment.toml").write_text(
        f"study = 'reviews'\n{HEAD}data.reviews = 'reviews.jsonl'\n"
        f"[reviews]\nmethods = ['baseline', 'scp']\nusers = {PEOPLE}\n"
        "min_other_reviews = 0\nmin_words = 1\nmax_words = 5000\nmetrics = ['rouge-l']\n"
    )


def write_example(bed: Testbed, chance: random.Random, study: str) -> None:
    """The study's example, with enough people that a pilot is only a sample."""
    if study == "recommend":
        write_reviews(bed, chance)
    bed.ask("init", study, "example")
    for file in (bed.home / "example").iterdir():
        file.unlink() if file.name == "reviews.jsonl" else file.rename(bed.home / file.name)
    write_people(bed, chance, 120)
    text = (bed.home / "experiment.toml").read_text()
    text = re.sub(r'(?m)^model = "local/.*$', HEAD + "embedding_model = 'lab/model'", text, count=1)
    text = re.sub(r"(?m)^items = .*$", "", text)
    (bed.home / "experiment.toml").write_text(re.sub(r"(?m)^(size|targets|pool) = \d+", r"\1 = 100", text))


def ratio_of(quoted: dict[str, float]) -> float:
    return quoted["high"] / quoted["low"] if quoted["low"] else 1


@contextmanager
def testbed_with(model: type[VariedProvider]) -> Iterator[Testbed]:
    """Each request has a seed, so that equal prompts get separate draws, as from a model that samples."""
    with python_provider(model) as provider, testbed(provider, 16) as bed:
        with (bed.home / "config.toml").open("a") as config:
            config.write("[models.'lab/model']\nseed = true\n")
        yield bed


def bill_of_run(bed: Testbed, *settings: str) -> float:
    run = bed.ask("run", "--detach", *settings)["id"]
    while (status := bed.call(f"/v1/runs/{run}"))["state"] == "running":
        time.sleep(0.05)
    assert status["state"] == "done", status
    return float(status["spent_usd"])


def measure_case(
    name: str,
    write: Callable[[Testbed, random.Random], None],
    seeds: int,
    model: type[VariedProvider] = VariedProvider,
) -> None:
    before, after, held = [], [], 0
    with testbed_with(model) as bed:
        for seed in range(seeds):
            write(bed, random.Random(seed))
            setting = ("--set", f"seed={seed}")
            before.append(ratio_of(bed.ask("estimate", *setting)["cost_usd"]))
            quoted = bed.ask("estimate", "--pilot", PILOT, *setting)["cost_usd"]
            after.append(ratio_of(quoted))
            held += quoted["low"] <= bill_of_run(bed, *setting) <= quoted["high"]
    show(name, f"{statistics.median(before):.1f} | {spread(after, 2)} | {held} of {seeds}")


def measure_cost() -> None:
    seeds = int(os.environ.get("SEEDS", 100))
    show("Case", "High over low, without a pilot | With one | Held the cost")
    measure_case("panel", partial(write_panel, questions=QUESTIONS), seeds)
    measure_case("panel, a fifth screened out", partial(write_panel, questions=SCREENER + QUESTIONS), seeds)
    measure_case("reviews", write_reviews, seeds)
    for study in ("conjoint", "recommend", "character"):
        measure_case(study, partial(write_example, study=study), max(seeds // 10, 1))
    for study in ("focus_group", "evolve", "market"):
        measure_case(study, partial(write_example, study=study), seeds)
    measure_case("market, swayed by friends", partial(write_example, study="market"), seeds, SwayedProvider)


def narrowest_quote(study: str, model: type[VariedProvider], seed: int) -> float:
    """High over low of the narrowest range that holds 36 of 40 bills, which all follow the same pilot."""
    bills = []
    for luck in range(1, 41):
        with testbed_with(model) as bed:
            write_example(bed, random.Random(seed), study)
            model.luck = 0
            bed.ask("estimate", "--pilot", PILOT, f"--set=seed={seed}")
            model.luck = luck
            bills.append(bill_of_run(bed, f"--set=seed={seed}"))
    bills.sort()
    return min(high / low for low, high in zip(bills, bills[35:], strict=False))


def measure_floor() -> None:
    show("Case", "High over low of the narrowest range that holds 9 bills in 10")
    for name, study, model in (
        ("evolve", "evolve", VariedProvider),
        ("market", "market", VariedProvider),
        ("market, swayed by friends", "market", SwayedProvider),
    ):
        show(name, spread([narrowest_quote(study, model, seed) for seed in range(3)], 2))


def measure_time() -> None:
    with local_testbed() as bed:
        for seed in range(int(os.environ.get("SEEDS", 5))):
            write_panel(bed, random.Random(seed), QUESTIONS, people=90)
            settings = [
                f"--set={each}"
                for each in (f"seed={seed}", f"model={LOCAL_MODEL}", "max_tokens=60", "panel.baseline=0")
            ]
            before = bed.ask("estimate", *settings)["time_s"]
            quoted = bed.ask("estimate", "--pilot", PILOT, *settings)["time_s"]
            began = time.monotonic()
            run = bed.ask("run", "--detach", *settings)["id"]
            while bed.call(f"/v1/runs/{run}")["state"] == "running":
                time.sleep(0.2)
            show(
                f"Seed {seed}: quoted without a pilot, with one, and taken",
                f"{before['low']} to {before['high']} s | {quoted['low']} to {quoted['high']} s "
                f"({ratio_of(quoted):.2f}) | {time.monotonic() - began:.0f} s",
            )


if __name__ == "__main__":
    parts = {"cost": measure_cost, "floor": measure_floor, "time": measure_time}
    for part in sys.argv[1:] or parts:
        parts[part]()
