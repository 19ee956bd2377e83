"""Has a model answer real questions by each way of asking, and pick the winners of real headline tests.

docs/validity.md says where to get the data.
"""

import argparse
import json
from pathlib import Path

import pandas as pd
from programs import Workspace, workspace

LABELS = [
    "Strongly oppose",
    "Somewhat oppose",
    "Neither oppose nor support",
    "Somewhat support",
    "Strongly support",
]
POLICIES = {
    "False Cons. self _1": "a tax on carbon emissions",
    "False Cons. self _9": "deporting more of those who are in the US illegally",
}
PERSONA = ["gender", "age", "political_affiliation", "political_views"]


def answer_questions(space: Workspace, data: Path, model: str, size: int) -> None:
    twins = data.resolve() / "twin2k"
    questions = [
        {"id": f"policy{number}", "column": column, "type": "scale", "options": LABELS}
        | {"text": f"Would you support or oppose {policy}?"}
        for number, (column, policy) in enumerate(POLICIES.items())
    ]
    files = {"people": "people.csv", "human_answers": "real.csv"}
    real = pd.read_csv(twins / "answers_human.csv.gz")[["TWIN_ID", *POLICIES]]
    # Only the panel's own people are compared, however few they are.
    sample = real.sample(size, random_state=1)
    sample.to_csv(space.folder / "real.csv", index=False)
    people = pd.read_csv(twins / "people.csv.gz")[["pid", *PERSONA]]
    people[people.pid.isin(sample.TWIN_ID)].to_csv(space.folder / "people.csv", index=False)
    for elicit in ("answer", "probabilities", "words"):
        panel = {"baseline": 0, "elicit": elicit, "show": PERSONA, "questions": questions}
        summary = space.run(
            elicit, {"study": "panel", "model": model, "max_tokens": 150, "data": files, "panel": panel}
        )
        answered = [question["results"][0]["n"] for question in summary["questions"]]
        print(f"{elicit}: {answered} of {size} answered; rated by {summary['questions'][0]['rated_by']}")
        for method, figures in summary["scorecard"]["methods"].items():
            print(
                f"  {method}:",
                {name: round(value, 2) for name, value in figures.items() if value is not None},
            )
        print(f"  {summary['scorecard']['verdict']}", flush=True)


def pick_headlines(space: Workspace, data: Path, model: str, size: int) -> None:
    """Shows one pair from each test in both orders. The months of faulty randomisation are left out."""
    pairs = pd.read_csv(data / "upworthy" / "pairs_exploratory.csv.gz")
    dates = pd.to_datetime(pairs.clickability_test_id.str[:8].apply(int, base=16), unit="s")
    pairs = pairs[~dates.between("2013-06-25", "2014-01-11")].sample(frac=1, random_state=1)
    pairs = pairs.drop_duplicates("clickability_test_id").head(size)
    concepts = []
    longer_wins = []
    for number, pair in enumerate(pairs.itertuples()):
        winner, loser = (pair.headline_1.strip(), pair.headline_2.strip())[
            :: 1 if pair.higher_CTR == 1 else -1
        ]
        longer_wins.append(0.5 if len(winner) == len(loser) else float(len(winner) > len(loser)))
        concepts.append(
            {"id": f"{number} First", "text": f"First headline: {winner}\nSecond headline: {loser}"}
        )
        concepts.append(
            {"id": f"{number} Second", "text": f"First headline: {loser}\nSecond headline: {winner}"}
        )
    pd.DataFrame(concepts).to_csv(space.folder / "headlines.csv", index=False)
    question = {"id": "pick", "text": "Which headline would you click?", "type": "choice", "shuffle": False}
    panel = {
        "size": 1,
        "quotas": {"reads": {"news online": 1}},
        "questions": [question | {"options": ["First", "Second"]}],
    }
    files = {"concepts": "headlines.csv"}
    space.run(
        "headlines", {"study": "panel", "model": model, "temperature": 0, "data": files, "panel": panel}
    )
    rows = [
        json.loads(line) for line in (space.folder / "headlines" / "results.jsonl").read_text().splitlines()
    ]
    picks = pd.DataFrame([row for row in rows if row["answer"]])
    wins = (picks.concept.str.split().str[1] == picks.answer).groupby(picks.concept.str.split().str[0]).mean()
    print(
        f"Of {len(wins)} pairs the model picked the winner in {wins.mean():.0%} "
        f"(standard error {wins.sem():.0%}), and the first shown in {(picks.answer == 'First').mean():.0%}. "
        f"The longer headline won {sum(longer_wins) / len(longer_wins):.0%}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has twin2k and upworthy")
    parser.add_argument("--model", default="local/HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--people", type=int, default=12)
    parser.add_argument("--pairs", type=int, default=30, help="at most 50")
    parser.add_argument("--out", type=Path, help="keep the runs in this folder, and resume from it")
    arguments = parser.parse_args()
    with workspace(arguments.out) as space:
        answer_questions(space, arguments.data, arguments.model, arguments.people)
        pick_headlines(space, arguments.data, arguments.model, arguments.pairs)


if __name__ == "__main__":
    main()
