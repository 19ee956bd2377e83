"""What real DataFrames hold, on the way in and on the way out."""

import random
import struct
import zlib
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from lab import INTENT, Provider, command, panel, people

import understudy


def test_each_type_reaches_the_prompt_plainly_and_comes_back(provider: Provider) -> None:
    frame = pd.DataFrame(
        {
            "children": [2, np.nan],
            "rooms": pd.array([3, pd.NA], dtype="Int64"),
            "height": np.array([1.7, np.nan], dtype="float32"),
            "balance": [-5, 12],
            "member": pd.array([True, pd.NA], dtype="boolean"),
            "region": pd.Categorical(["東京", None]),
            "band": pd.cut([20, 50], [18, 34, 64]),
            "joined": pd.to_datetime(["2024-01-31", None]),
            "seen": pd.to_datetime(["2024-01-31 13:30+09:00", None]),
            "renewal": [date(2025, 2, 1), None],
            "spend": [Decimal("9.90"), None],
            "pets": [np.array(["cat", "dog"]), []],
            "shops": [pd.array(["Bath", "York"]), {"Hull", "Bath"}],
            "zip": ["02134", "10001"],
            "size": ["10-12", "=1+1"],
            7: ["Zoë 🙂", "NA"],
        },
        index=pd.Index(["007", "7"], name="id"),
    )
    original = frame.copy()
    run = understudy.run(panel(show=[str(name) for name in frame.columns]), {"people": frame})

    full, sparse = sorted(provider.prompts, key=len, reverse=True)
    for line in [
        "children: 2\n",
        "rooms: 3\n",
        "height: 1.7\n",
        "member: true\n",
        "region: 東京\n",
        "band: (18, 34]\n",
        "joined: 2024-01-31\n",
        "seen: 2024-01-31T13:30:00+09:00\n",
        "renewal: 2025-02-01\n",
        "spend: 9.90\n",
        "pets: cat\ndog\n",
        "shops: Bath\nYork\n",
        "zip: 02134\n",
        "7: Zoë 🙂\n",
    ]:
        assert line in full
    for absent in ["children", "rooms", "height", "member", "region", "joined", "seen", "pets"]:
        assert f"{absent}:" not in sparse

    back = run.respondents.set_index("user").loc[frame.index]
    assert back["children"].tolist() == [2, pd.NA]
    assert back["member"].dtype == "boolean"
    assert back["joined"].tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]
    for name in ["balance", "zip", "size", 7]:
        assert back[str(name)].tolist() == frame[name].tolist()
    assert back["intent"].dtype == "int64"
    assert frame.equals(original)


def test_no_id_is_changed() -> None:
    rng = random.Random(1)
    ids = {"007", "7", "1e5", "1.50", "true", "NA", "10-19", "-3", "=A1", "'x", "a/b", "é", "1" * 20}
    ids |= {"".join(rng.choices('0123456789-=+@/,"あ%', k=rng.randint(2, 5))) for _ in range(40)}
    run = understudy.run(panel(), {"people": pd.DataFrame({"id": sorted(ids), "score": 1})})
    assert set(run.results["user"]) == set(run.respondents["user"]) == ids


SCORES = pd.DataFrame({"score": [1, 2, 4]})


@pytest.mark.parametrize(
    ("frame", "ids"),
    [
        (SCORES, ["0", "1", "2"]),
        (SCORES.set_axis([5, 6, 9]), ["5", "6", "9"]),
        (SCORES.rename_axis("id"), ["0", "1", "2"]),
        (SCORES.set_axis(["a", "b", "c"]), ["a", "b", "c"]),
        (SCORES.assign(id=["a", "b", "c"]).set_index("id", drop=False), ["a", "b", "c"]),
        (SCORES.assign(user_id=[7.0, 8.0, 9.0]).set_index(["user_id", "score"]), ["7", "8", "9"]),
    ],
    ids=["default", "filtered", "named", "text", "also a column", "two levels"],
)
def test_an_index_gives_the_ids(frame: pd.DataFrame, ids: list[str]) -> None:
    respondents = understudy.run(panel(), {"people": frame}).respondents
    assert list(respondents.columns) == ["user", "concept", "weight", "score", "intent"]
    assert respondents["user"].tolist() == ids
    assert respondents["intent"].tolist() == [1, 2, 4]


def test_parquet_and_other_paths_are_relative_to_the_working_folder() -> None:
    Path("study").mkdir()
    Path("study/experiment.toml").write_text('study = "panel"\n')
    long_ids = pd.array([2**62 + 1, 2**62 + 2], dtype="Int64")
    frame = pd.DataFrame({"score": [4, None], "town": "Bath"}, index=pd.Index(long_ids, name="id"))
    frame.to_parquet("people.pq")
    Path("concepts.csv").write_text("code,text\n01,A flask.\n")
    data = {"people": Path("people.pq"), "concepts": "concepts.csv", "columns": {"concept_id": "code"}}

    for run in [understudy.run("study", data, panel()), understudy.run(panel() | {"data": data})]:
        assert run.results[["user", "concept", "answer"]].values.tolist() == [
            [str(2**62 + 1), "01", 4],
            [str(2**62 + 2), "01", 3],
        ]
    assert run.summary["experiment"]["data"]["people"] == "people.pq"


def test_a_dict_takes_numpy_values_and_files_in_the_working_folder() -> None:
    Path("ask.txt").write_text("Answer like a pirate.")
    text = 'Say "yes" \\ or\tnot? はい 🙂'
    question = {"id": "q", "text": text, "type": "choice", "options": pd.Series(["A", "B", "A"]).unique()}
    shares = pd.Series([1.5, 2.5]).value_counts(normalize=True).to_dict()
    experiment = panel(question, instructions=Path("ask.txt"), quotas={"cups": shares}, size=None)

    estimate = understudy.estimate(experiment, settings={"panel": {"size": np.int64(4)}, "cache": np.True_})
    prompt = "\n".join(message["content"] for message in estimate.prompt)
    assert estimate.calls == 4
    assert text in prompt
    assert "Answer like a pirate." in prompt
    assert ".5" in prompt


def test_a_frames_pictures_are_relative_to_the_experiment() -> None:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 40, 40, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(bytes(41 * 40)))
    Path("flask.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND"))
    concepts = pd.DataFrame({"id": ["flask"], "text": ["A flask."], "image": [Path("flask.png")]})
    estimate = understudy.estimate(panel(), {"people": people(1), "concepts": concepts})
    assert estimate.prompt[-1]["pictures"][0]["width"] == 40


def test_one_frame_may_hold_both_people_and_their_real_answers(provider: Provider) -> None:
    where = {"id": "where", "text": "Where?", "type": "multi", "options": ["Home", "Work"]}
    provider.script = lambda prompt: ["1"] if "Where?" in prompt else "1"
    survey = pd.DataFrame(
        {
            "town": ["Bath", "York"] * 3,
            "intent": [5, 4, 5, 4, np.nan, np.nan],
            "where": [["Home", "Work"], ["Work"], ["Work"], ["Work"], None, None],
        }
    )
    run = understudy.run(panel(INTENT, where), {"people": survey, "human_answers": survey})
    mean = run.figures.query("measure == 'mean'")
    assert mean[["simulated", "corrected", "real_n"]].values.tolist() == [[1, 4.5, 4]]
    assert run.figures.query("question == 'where'")["corrected"].tolist() == pytest.approx([0.25, 1])
    assert not any("intent:" in prompt for prompt in provider.prompts)


def test_real_answers_under_other_ids_are_noted_before_the_run() -> None:
    people = pd.DataFrame({"id": ["a7", "a8"], "town": ["Bath", "York"]})
    real = pd.DataFrame({"id": [7, 8], "intent": [4, 5]})
    notes = understudy.estimate(panel(), {"people": people, "human_answers": real}).notes
    assert any(note.startswith('No id among the real answers, such as "7"') for note in notes)


def test_data_sets_take_frames_and_paths(provider: Provider) -> None:
    command("init", "reviews")
    file = Path("reviews/reviews.jsonl")
    frame = pd.read_json(file, lines=True)
    assert frame["timestamp"].dtype.kind == "M"
    provider.script = lambda prompt: "I bought it and it works well enough for the money."
    sets: dict[str, Any] = {"Frame": {"reviews": frame}, "File": {"reviews": file}}
    experiment = {"study": "reviews", "model": "lab/model", "budget_usd": 1, "reviews": {"users": 3}}
    run = understudy.run(experiment, {"sets": sets}, {"reviews.methods": ["baseline"], "reviews.history": 2})

    by_set = {name: rows[["user", "item", "rouge-l"]] for name, rows in run.results.groupby("data_set")}
    assert len(by_set["Frame"]) == 3
    assert by_set["Frame"].values.tolist() == by_set["File"].values.tolist()
    (condition,) = run.tables["conditions"].itertuples()
    assert (condition.method, condition.metric, condition.n) == ("baseline", "rouge-l", 6)
    assert condition.mean == pytest.approx(run.results["rouge-l"].mean())
