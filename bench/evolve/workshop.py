"""Runs the real programs on one task, in a home of their own."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

BUILT = Path(__file__).resolve().parents[2] / "build" / "bin"
PROGRAM = Path(os.environ.get("UNDERSTUDY_PROGRAMS", BUILT)) / "understudy"
ANSWER_TOKENS = 24
TEACHER_TOKENS = 400

Row = dict[str, Any]


@dataclass(frozen=True)
class Task:
    name: str
    metric: str
    start: str
    options: Path | None = None

    def fitness(self, result: Row) -> float:
        score: float = result["scores"][self.metric]
        return 1 - score if self.metric == "kendall" else score


class Workshop:
    def __init__(
        self, home: Path, task: Task, base_url: str, model: str, seed: int, in_flight: int = 1
    ) -> None:
        self.home, self.task, self.base_url, self.model, self.seed = home, task, base_url, model, seed
        self.calls = 0
        home.mkdir(parents=True)
        (home / "config.toml").write_text(
            f"[providers.bench]\nbase_url = '{base_url}'\nfree = true\nmax_in_flight = {in_flight}\n"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._command("daemon", "stop")

    def evolve(self, algorithm: str, train: list[Row], validation: list[Row], max_calls: int) -> str:
        """The best prompt when the calls run out. The test rows are never reached."""
        settings = [
            f"max_calls = {max_calls}",
            f"evolve.algorithm = '{algorithm}'",
            "evolve.generations = 1000",
            "evolve.early_drop = 0",
        ]
        settings += ["evolve.population = 4"] if algorithm == "promptbreeder" else []
        self.lineage(settings, train, validation, {**train[0], "question": "Never asked."})
        return (self.home / "out" / "best_prompt.txt").read_text()

    def lineage(self, settings: list[str], train: list[Row], validation: list[Row], test: Row) -> list[Row]:
        """The lines of generations.jsonl."""
        self._run(self.task.start, settings, tasks=train, validation=validation, test=[test])
        return self._exported("generations.jsonl")

    def answer(self, prompt: str, rows: list[Row]) -> list[Row]:
        """The lines of results.jsonl. Rows that cannot be used have none."""
        self._run(prompt, ["evolve.generations = 0"], test=rows)
        return self._exported("results.jsonl")

    def fitness(self, prompt: str, rows: list[Row]) -> list[float]:
        return [self.task.fitness(result) for result in self.answer(prompt, rows)]

    def _exported(self, name: str) -> list[Row]:
        return [json.loads(line) for line in (self.home / "out" / name).read_text().splitlines()]

    def _run(self, start: str, settings: list[str], **files: list[Row]) -> None:
        (self.home / "start.txt").write_text(start)
        lines = [
            "study = 'evolve'",
            f"model = 'bench/{self.model}'",
            f"seed = {self.seed}",
            f"max_tokens = {ANSWER_TOKENS}",
            f"roles.teacher.max_tokens = {TEACHER_TOKENS}",
            "evolve.start = 'start.txt'",
            f"evolve.metric = '{self.task.metric}'",
            *([f"data.options = '{self.task.options}'"] if self.task.options else []),
            *settings,
        ]
        for name, rows in files.items():
            (self.home / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
            lines.append(f"data.{name} = '{name}.jsonl'")
        (self.home / "experiment.toml").write_text("\n".join(lines))
        self.calls += json.loads(self._command("run", "experiment.toml", "--out", "out"))["calls"]["sent"]

    def _command(self, *words: str) -> str:
        environment = {"PATH": os.environ["PATH"], "UNDERSTUDY_HOME": str(self.home)}
        ended = subprocess.run(
            [PROGRAM, *words, "--json"], cwd=self.home, env=environment, capture_output=True, text=True
        )
        if not ended.stdout or ended.returncode in (1, 2):
            raise RuntimeError(ended.stderr)
        return ended.stdout
