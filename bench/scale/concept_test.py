"""An ordinary concept test: three products, twenty questions about each, and people to ask. Model-written."""

import csv
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONCEPTS = {
    "flask": (
        "The Daybreak flask is a 450 ml steel coffee flask for people who drink on the move. Its double "
        "wall keeps a drink hot for eight hours or cold for twenty. The lid opens with one thumb, locks for"
        " your bag, and comes apart into three pieces that go in the dishwasher. A ceramic lining means "
        "that coffee tastes as it does from a cup. It fits a car's cup holder, comes in five colours, and "
        "has a five-year guarantee."
    ),
    "cup": (
        "The Pocket cup is a 350 ml silicone coffee cup that folds to the size of a wallet. It weighs 90 "
        "grams, seals tightly when folded so that no drips reach your bag, and has a firm sleeve that stays"
        " cool to hold. It fits under a cafe's espresso machine, and most chains take a little off the "
        "price when you bring it. It is safe in the microwave and the dishwasher, and we recycle it free "
        "when it wears out."
    ),
    "press": (
        "The Trail press is a travel mug with a coffee press built in. Add ground coffee and hot water, "
        "wait four minutes, and push the inner cup down: a fine steel filter seals the grounds away, so the"
        " coffee does not turn bitter while you drink. It makes 400 ml, keeps it hot for four hours, and "
        "needs no paper filters, pods or power. A compartment in the base holds enough coffee for a second "
        "cup."
    ),
}
PRICES = {"flask": "$29", "cup": "$12", "press": "$35"}


def scale(text: str, options: str) -> dict[str, Any]:
    return {"text": text, "type": "scale", "options": options.split(", ")}


def degrees(text: str, word: str) -> dict[str, Any]:
    amounts = ["Not at all", "Not very", "Somewhat", "Very", "Extremely"]
    return scale(text, ", ".join(f"{amount} {word}" for amount in amounts))


def agreement(statement: str) -> dict[str, Any]:
    return scale(
        f"How far do you agree with this statement? {statement}",
        "Strongly disagree, Disagree, Neither agree nor disagree, Agree, Strongly agree",
    )


def listed(kind: str, text: str, options: str) -> dict[str, Any]:
    return {"text": text, "type": kind, "options": options.split(", ")}


# Twelve five-point scales, two open questions, and six questions that each have a form of their own.
MIXED = [
    degrees("Overall, how appealing is this product to you?", "appealing"),
    scale(
        "How likely would you be to buy it at this price?",
        "Definitely would not, Probably would not, Might or might not, Probably would, Definitely would",
    ),
    {"text": "What, if anything, do you like about it?", "type": "text"},
    {"text": "What, if anything, do you dislike about it?", "type": "text"},
    degrees("How different is it from other products that you can buy?", "different"),
    degrees("How believable is what the description says?", "believable"),
    degrees("How relevant is it to your own needs?", "relevant"),
    scale("How would you rate its value for money?", "Very poor, Poor, Average, Good, Very good"),
    listed(
        "choice", "Which of these matters most to you in it?", "Heat, Size, Cleaning, Looks, Price, Waste"
    ),
    listed(
        "multi",
        "Where would you use it?",
        "At home, At work, In the car, On public transport, Outdoors, On holiday, At the gym",
    ),
    agreement("It looks easy to use."),
    agreement("It would last a long time."),
    agreement("It is good for the environment."),
    agreement("I would be happy to be seen with it."),
    agreement("It would make a good gift."),
    listed("choice", "Would it replace something that you use now?", "Yes, No, I would use both"),
    listed("rank", "Where would you prefer to buy it?", "A supermarket, A cafe, Online, An outdoor shop"),
    {"text": "What is the most that you would pay for it, in dollars?", "type": "number", "min": 0},
    degrees("How clear was the description?", "clear"),
    {"text": "How likely are you to recommend it to a friend?", "type": "scale", "min": 0, "max": 10},
]
QUALITIES = ["modern", "practical", "stylish", "safe", "hygienic", "comfortable", "portable", "trustworthy"]
SCALES = [each for each in MIXED if each["type"] == "scale" and "options" in each]
SCALES += [degrees(f"How {quality} does it seem to you?", quality) for quality in QUALITIES]
QUESTIONNAIRES = {"20 mixed questions": MIXED, "20 five-point scales": SCALES, "3 questions": MIXED[:3]}

HABITS = ["cook dinner", "eat out", "order food", "buy coffee", "shop online", "use coupons", "read reviews"]
HABITS += ["compare prices", "try new brands", "return purchases", "walk to the shops", "take the train"]
HABITS += ["go camping", "exercise", "recycle", "watch the news", "visit family", "work from home"]
HABITS += ["buy second-hand", "pack a lunch", "drink tea", "give presents", "save money", "drive", "read"]
OCCASIONS = ["on weekdays", "at weekends", "in summer", "in winter", "on holiday", "when I am busy"]
OCCASIONS += ["when I am with friends", "when I am alone", "when money is short", "at the end of the month"]
# How many earlier answers a person's profile holds, besides their eight columns.
PERSONAS = {"8 columns": 0, "and 50 answers": 50, "and 250 answers": 250}


def make_person(number: int, answers: int) -> dict[str, str]:
    chance = random.Random(number)
    person = {
        "age": str(chance.randrange(18, 80)),
        "gender": chance.choice(["female", "male"]),
        "region": chance.choice(["Northeast", "Midwest", "South", "West"]),
        "income": f"${chance.randrange(20, 200)},000",
        "education": chance.choice(["high school", "some college", "bachelor's degree", "master's degree"]),
        "job": chance.choice(["nurse", "teacher", "electrician", "shop manager", "retired", "accountant"]),
        "household": str(chance.randrange(1, 6)),
        "commute": chance.choice(["car", "train", "bicycle", "none"]),
    }
    frequencies = ["never", "rarely", "sometimes", "often", "always"]
    profile = [f"I {chance.choice(frequencies)} {habit} {when}." for when in OCCASIONS for habit in HABITS]
    return person | ({"profile": " ".join(profile[:answers])} if answers else {})


def write_table(path: Path, rows: list[dict[str, str]]) -> None:
    with path.open("w") as out:
        writer = csv.DictWriter(out, rows[0])
        writer.writeheader()
        writer.writerows(rows)


@dataclass(frozen=True)
class Survey:
    questions: list[dict[str, Any]]
    people: list[dict[str, str]]

    def write(self, folder: Path, has_show: bool) -> None:
        write_table(folder / "people.csv", [{"id": f"p{n}"} | row for n, row in enumerate(self.people)])
        concepts = [{"id": name, "text": text, "price": PRICES[name]} for name, text in CONCEPTS.items()]
        write_table(folder / "concepts.csv", concepts)
        lines = ["study = 'panel'", "model = 'lab/model'", "budget_usd = 100", "data.people = 'people.csv'"]
        lines += ["data.concepts = 'concepts.csv'", "[panel]", "baseline = 0"]
        lines += [f"show = {list(self.people[0])}"] if has_show else []
        for number, question in enumerate(self.questions):
            lines += ["[[panel.questions]]", f"id = 'q{number}'"]
            lines += [f"{name} = {json.dumps(value)}" for name, value in question.items()]
        (folder / "experiment.toml").write_text("\n".join(lines))
