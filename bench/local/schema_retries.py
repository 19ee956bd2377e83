"""Counts the retries that a real model needs when a survey's first attempts have no schema.

Usage: schema_retries.py MODEL [PEOPLE], where MODEL is a local one such as local/owner/name. The survey is
the concept test of prompt_cache.py. The model is run once as usual, and once under the rule of a model that
has a prompt cache.
"""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scale"))
from concept_test import MIXED, Survey, make_person
from measure import show
from testbed import local_testbed


def measure(model: str, survey: Survey, cache_marks: str) -> str:
    with local_testbed(f"[models.'{model}']\ncache_marks = '{cache_marks}'\n") as bed:
        survey.write(bed.home, has_show=True)
        calls = bed.ask("run", f"--set=model={model}", "--set=panel.themes=false", "--out=out")["calls"]
        rows = [json.loads(line) for line in (bed.home / "out/results.jsonl").read_text().splitlines()]
    missing = sum(row["answer"] is None for row in rows)
    return f"{len(rows)} | {calls['asked_again']} | {missing}"


def main() -> None:
    people = int(sys.argv[2]) if len(sys.argv) > 2 else 2
    survey = Survey(MIXED, [make_person(number, 0) for number in range(people)])
    show("First attempts", "Questions | Calls asked again | Answers missing")
    show("with the schema", measure(sys.argv[1], survey, "none"))
    show("without it", measure(sys.argv[1], survey, "key"))


if __name__ == "__main__":
    main()
