"""Checks corrections, ranges and transfer on real people's answers and models' recorded ones.

docs/validity.md says where to get the data.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from programs import drive, workspace

MODELS = {
    "GPT-4.1-mini, full persona": "gpt41mini_full_persona",
    "GPT-4.1-mini, demographics": "gpt41mini_demographics",
    "Gemini 2.5 Flash, full persona": "gemini25flash_full_persona",
}
POLICY_ITEMS = [f"False Cons. self _{number}" for number in range(1, 11)]


@dataclass(frozen=True)
class Recorded:
    name: str
    real: pd.DataFrame
    simulated: pd.DataFrame

    def only(self, columns: list[str]) -> "Recorded":
        return Recorded(self.name, self.real[columns], self.simulated[columns])

    def ranges(self) -> list[list[float]]:
        """From the least answer that either side gave to the greatest."""
        both = pd.concat([self.real, self.simulated])
        return [[float(both[column].min()), float(both[column].max())] for column in self.real]


def read(path: Path, key: str = "TWIN_ID") -> pd.DataFrame:
    table = pd.read_csv(path)
    return table.set_index(table.pop(key).astype(int)).sort_index()


def paired(name: str, real: pd.DataFrame, simulated: pd.DataFrame, answers_min: int) -> Recorded:
    """Keeps the answers that both sides have, to the questions that vary and have enough of them."""
    both = real.notna() & simulated.notna()
    real, simulated = real.where(both), simulated.where(both)
    columns = [
        column
        for column in real
        if "Q295" not in column
        and both[column].sum() >= answers_min
        and min(real[column].std(), simulated[column].std()) > 0
    ]
    return Recorded(name, real[columns], simulated[columns])


def recorded_sets(data: Path) -> list[Recorded]:
    twins, later = data / "twin2k", data / "twin2k_mega"
    real = read(twins / "answers_human.csv.gz")
    return [
        *(
            paired(name, real, read(twins / f"answers_model_{file}.csv.gz"), 600)
            for name, file in MODELS.items()
        ),
        paired(
            "later studies", read(later / "outcomes_human.csv.gz"), read(later / "outcomes_model.csv.gz"), 500
        ),
    ]


def as_lists(table: pd.DataFrame) -> list[list[float | None]]:
    return [[None if np.isnan(value) else value for value in table[column].astype(float)] for column in table]


def check_parity(twins: Recorded) -> None:
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    chance = np.random.default_rng(1)
    largest = 0.0
    for case, column in enumerate(POLICY_ITEMS * 5):
        real, simulated = twins.real[column].to_numpy(float), twins.simulated[column].to_numpy(float)
        weights = np.ones(len(real)) if case < len(POLICY_ITEMS) else chance.lognormal(0, 0.6, len(real))
        sides = (real[:200], simulated[:200], simulated[200:])
        weighted = {"w": weights[:200], "w_unlabeled": weights[200:]}
        lists = [each.tolist() for each in (*sides, *weighted.values())]
        names = ("real", "predicted", "others", "weights", "others_weights")
        ours = drive(job="ppi", **dict(zip(names, lists, strict=True)))
        margin = 1.959963984540054 * ours["standard_error"]
        theirs = np.ravel(
            [ppi_mean_pointestimate(*sides, **weighted), *ppi_mean_ci(*sides, alpha=0.05, **weighted)]
        )
        figures = ours["mean"] + np.array([0, -margin, margin])
        largest = max(largest, np.abs(figures - theirs).max())
        if case == 0:
            print("The carbon tax, ids 1 to 200: {:.8f} ({:.8f} to {:.8f})".format(*figures))
    print(f"The largest difference from ppi-python, in 10 plain and 40 weighted cases: {largest:.1e}")


def draw_samples(answers: Recorded, predictors: pd.DataFrame, n: int, draws: int) -> pd.DataFrame:
    job = {
        "real": as_lists(answers.real),
        "simulated": as_lists(answers.simulated),
        "ranges": answers.ranges(),
    }
    return pd.DataFrame(drive(job="coverage", predictors=as_lists(predictors), n=n, draws=draws, **job))


def check_coverage(sets: list[Recorded], draws: int) -> None:
    for answers in sets:
        for n in (100, 200):
            sums = draw_samples(answers, answers.simulated, n, draws)
            gain = (sums.plain_squares / sums.corrected_squares).median()
            print(
                f"{answers.name}, {answers.real.shape[1]} questions, {n} people: coverage "
                f"{sums.covered.sum() / sums.draws.sum():.1%}, "
                f"lowest {(sums.covered / sums.draws).min():.1%}; median gain {gain:.2f}",
                flush=True,
            )


def check_worth(twins: Recorded, people: pd.DataFrame, draws: int) -> None:
    policy = twins.only(POLICY_ITEMS)
    noise = policy.simulated * 0 + np.random.default_rng(1).integers(1, 6, policy.simulated.shape)
    attributes = pd.get_dummies(people.loc[policy.real.index])
    for name, simulated, predictors in (
        ("the model", policy.simulated, policy.simulated),
        ("a model of pure noise", noise, noise),
        ("the model and the attributes", policy.simulated, policy.simulated.join(attributes)),
        ("the attributes alone", policy.simulated * 0, attributes),
    ):
        sums = draw_samples(Recorded(name, policy.real, simulated), predictors, 200, draws).sum()
        print(
            f"With {name}, 200 people count as {200 * sums.plain_squares / sums.corrected_squares:.0f}",
            flush=True,
        )


def questions_for(answers: Recorded) -> list[dict[str, Any]]:
    """Columns with one stem, such as Q198_1 and Q198_2, are a grid."""
    stems: dict[str, list[tuple[str, list[float]]]] = {}
    for column, ends in zip(answers.real, answers.ranges(), strict=True):
        stems.setdefault(re.sub(r"_\d+$", "", column), []).append((column.strip(), ends))
    questions = []
    for number, members in enumerate(stems.values()):
        columns = [column for column, _ in members]
        low, high = min(ends[0] for _, ends in members), max(ends[1] for _, ends in members)
        shared = {"text": "Recorded.", "min": low, "max": high}
        if high - low <= 10 and low == round(low) and high == round(high):
            points = {"min": round(low), "max": round(high), "rows": columns, "column": columns}
            questions.append({**shared, **points, "id": f"g{number}", "type": "grid"})
        else:
            questions += [{**shared, "id": column, "type": "number"} for column in columns]
    return questions


def check_scorecards(sets: list[Recorded], people: pd.DataFrame, out: Path | None) -> None:
    with workspace(out) as space:
        people.to_csv(space.folder / "people.csv")
        for number, answers in enumerate([sets[0].only(POLICY_ITEMS), *sets]):
            answers.real.to_csv(space.folder / "real.csv")
            answers.simulated.to_csv(space.folder / "simulated.csv")
            data = {"people": "people.csv", "human_answers": "real.csv", "simulated_answers": "simulated.csv"}
            panel = {
                "segments": ["gender", "age", "political_affiliation"],
                "questions": questions_for(answers),
            }
            experiment = {"study": "panel", "max_tokens": 4000, "data": data, "panel": panel}
            summary = space.run(f"set{number}", experiment)
            print_scorecard(answers.name, summary)


def print_scorecard(name: str, summary: Any) -> None:
    card = summary["scorecard"]
    results = [question["results"][0] for question in summary["questions"]]
    held = sum(each["ci95"][0] <= each["corrected"]["mean"] <= each["ci95"][1] for each in results)
    print(f"{name}, {len(results)} questions. {card['verdict']}")
    print(f"  The simulated interval holds the real mean for {held}. It is worth {card['worth']:.0f} people.")
    print(f"  Transfer: r = {card['transfer']:.2f}; without siblings {card['transfer_without_siblings']}")
    for method, figures in card["methods"].items():
        print(
            f"  {method}:",
            {figure: round(value, 2) for figure, value in figures.items() if value is not None},
        )


def check_plausible(sets: list[Recorded]) -> None:
    for answers in sets:
        widths = np.ptp(answers.ranges(), axis=1)
        gaps = ((answers.simulated.mean() - answers.real.mean()).abs() / widths).tolist()
        results = {
            checked: drive(job="plausible", gaps=gaps, checked=checked, draws=2000) for checked in (9, 19, 39)
        }
        print(
            f"{answers.name}:",
            "; ".join(
                f"{k} checked cover {each['coverage']:.1%} at ±{each['margin']:.2f}"
                for k, each in results.items()
            ),
        )


def main() -> None:
    checks = ["parity", "coverage", "worth", "plausible", "scorecards"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has twin2k and twin2k_mega")
    parser.add_argument("--only", nargs="+", choices=checks, default=checks)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--out", type=Path, help="keep the scorecards' runs in this folder")
    arguments = parser.parse_args()
    sets = recorded_sets(arguments.data)
    people = read(arguments.data / "twin2k" / "people.csv.gz", "pid")
    if "parity" in arguments.only:
        check_parity(sets[0])
    if "coverage" in arguments.only:
        check_coverage(sets, arguments.draws)
    if "worth" in arguments.only:
        check_worth(sets[0], people, arguments.draws)
    if "plausible" in arguments.only:
        check_plausible(sets)
    if "scorecards" in arguments.only:
        check_scorecards(sets, people, arguments.out)


if __name__ == "__main__":
    main()
