"""Measures one survey of ten closed questions with Understudy and with EDSL: survey.py [PEOPLE].

It needs the packages in requirements.txt. EDSL_PYTHON names the Python that has EDSL.
"""

import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any, ClassVar

from testbed import PythonProvider, Testbed, python_provider, testbed
from tokens import tokens_of

OPTIONS = ["Never", "Rarely", "Sometimes", "Often", "Always"]
HABITS = ["cook", "eat out", "order food", "buy coffee", "shop online", "use coupons", "read reviews"]
HABITS += ["compare prices", "try new brands", "return what you bought"]
QUESTIONS = [
    {"id": f"habit{number}", "text": f"How often do you {habit}?", "options": OPTIONS}
    for number, habit in enumerate(HABITS)
]


class SurveyProvider(PythonProvider):
    """Answers every question, in whichever form the client asks for, and keeps each request's text."""

    prompts: ClassVar[list[str]] = []

    def answer(self, request: Any, size: int) -> dict[str, Any]:
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
        texts = [
            content if isinstance(content, str) else "".join(part["text"] for part in content)
            for content in (message["content"] for message in request["messages"])
        ]
        # Providers bill a schema as input too.
        self.prompts.append("\n".join([*texts, json.dumps(schema, separators=(",", ":")) if schema else ""]))
        return {"content": json.dumps(dict.fromkeys(schema["properties"], "3")) if schema else OPTIONS[2]}


def make_people(count: int) -> list[dict[str, str]]:
    chance = random.Random(1)
    return [
        {
            "age": str(chance.randrange(18, 80)),
            "gender": chance.choice(["female", "male"]),
            "region": chance.choice(["North", "South", "East", "West"]),
            "income": f"${chance.randrange(20, 200)},000",
            "household": str(chance.randrange(1, 6)),
        }
        for _ in range(count)
    ]


def take_tokens() -> int:
    """Counts the prompts so far, and clears them."""
    tokens = sum(len(tokens_of(prompt)) for prompt in SurveyProvider.prompts)
    SurveyProvider.prompts.clear()
    return tokens


def show(name: str, cpu_s: float, answers: int) -> None:
    print(f"| {name} | {1e6 * cpu_s / answers:,.0f} µs | {take_tokens() / answers:.0f} tokens |", flush=True)


def run_ours(bed: Testbed, people: list[dict[str, str]], page: str) -> None:
    with (bed.home / "people.csv").open("w") as out:
        writer = csv.DictWriter(out, people[0])
        writer.writeheader()
        writer.writerows(people)
    tables = [
        f"[[panel.questions]]\nid = '{each['id']}'\ntext = '{each['text']}'\ntype = 'choice'\n"
        f"options = {OPTIONS}\nshuffle = false\n{page}\n"
        for each in QUESTIONS
    ]
    top = "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 500\ndata.people = 'people.csv'\n"
    (bed.home / "experiment.toml").write_text(top + "".join(tables))
    bed.ask("run", "experiment.toml", "--out", "out")
    rows = (bed.home / "out/results.jsonl").read_text().splitlines()
    answers = sum(json.loads(row)["answer"] is not None for row in rows)
    assert answers == len(people) * len(QUESTIONS)
    show(f"Understudy, {'one page' if page else 'a call for each question'}", bed.cpu_s(), answers)


def run_edsl(base_url: str, people: list[dict[str, str]], folder: Path) -> None:
    (folder / "survey.json").write_text(json.dumps({"people": people, "questions": QUESTIONS}))
    python = os.environ.get("EDSL_PYTHON", sys.executable)
    command = [python, str(Path(__file__).with_name("edsl_survey.py")), base_url, str(folder / "survey.json")]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    result = json.loads(printed.splitlines()[-1])
    assert result["answers"] == len(people) * len(QUESTIONS)
    del SurveyProvider.prompts[: len(QUESTIONS)]
    show("EDSL", result["cpu_s"], result["answers"])


def main() -> None:
    people = make_people(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
    with python_provider(SurveyProvider) as provider:
        # EDSL's default.
        in_flight = 50
        for page in ("", "page = 1"):
            with testbed(provider, in_flight) as bed:
                run_ours(bed, people, page)
        with testbed(provider, in_flight) as bed:
            run_edsl(provider.base_url, people, bed.home)


if __name__ == "__main__":
    main()
