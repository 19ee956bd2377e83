"""The gepa package, with its own search and reflection prompt, on our answer templates and our scoring."""

import json
import urllib.request
from collections.abc import Callable
from typing import Any

import gepa
from gepa.core.adapter import EvaluationBatch
from workshop import TEACHER_TOKENS, Row, Task, Workshop

ITERATIONS_MAX = 1000


class OutOfCallsError(Exception):
    pass


class Adapter:
    propose_new_texts = None

    def __init__(
        self,
        task: Task,
        answer: Callable[[str, list[Row]], list[Row]],
        teach: Callable[[str, int], str],
        max_calls: int,
    ) -> None:
        """`answer` is as `Workshop.answer`. `teach` takes a request and a number that no other call has."""
        self.task, self.answer, self.teach, self.max_calls = task, answer, teach, max_calls
        self.calls = 0
        # As with ours, an answer that it has had before costs it no call.
        self.results: dict[tuple[str, str], Row] = {}
        self.is_spent = False

    def allow(self, calls: int) -> None:
        self.is_spent = self.is_spent or self.calls + calls > self.max_calls
        if self.is_spent:
            raise OutOfCallsError
        self.calls += calls

    def evaluate(self, batch: list[Row], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        prompt = candidate["prompt"].strip() or "."
        if new := [row for row in batch if (prompt, row["question"].strip()) not in self.results]:
            self.allow(len(new))
            self.results |= {(prompt, result["question"]): result for result in self.answer(prompt, new)}
        results = [self.results[prompt, row["question"].strip()] for row in batch]
        traces = [result | {"truth": row["answer"]} for result, row in zip(results, batch, strict=True)]
        scores = [self.task.fitness(result) for result in results]
        return EvaluationBatch(results, scores, traces if capture_traces else None)

    def make_reflective_dataset(self, candidate: object, evaluated: Any, components: object) -> Any:
        def record(trace: Row, score: float) -> Row:
            named = f" ({', '.join(trace['truth'])})" if isinstance(trace["truth"], list) else ""
            feedback = f"It scored {score:.2f} of 1. The right answer is {trace['answer']}{named}."
            return {"Inputs": trace["question"], "Generated Outputs": trace["text"], "Feedback": feedback}

        return {"prompt": list(map(record, evaluated.trajectories, evaluated.scores))}

    def reflect(self, prompt: str) -> str:
        self.allow(1)
        return self.teach(prompt, self.calls)

    def optimise(self, train: list[Row], validation: list[Row], seed: int, **settings: Any) -> str:
        """The best prompt when the calls run out."""
        result = gepa.optimize(
            seed_candidate={"prompt": self.task.start},
            trainset=train,
            valset=validation,
            adapter=self,
            reflection_lm=self.reflect,
            stop_callbacks=lambda state: self.is_spent or state.i > ITERATIONS_MAX,
            raise_on_exception=False,
            logger=Quiet(),
            seed=seed,
            **settings,
        )
        return str(result.best_candidate["prompt"])


class Quiet:
    def log(self, message: str) -> None:
        pass


def optimise_with_gepa(shop: Workshop, train: list[Row], validation: list[Row], max_calls: int) -> str:
    def teach(prompt: str, draw: int) -> str:
        shop.calls += 1
        body = {
            "model": shop.model,
            "messages": [{"role": "user", "content": prompt}],
            "max_tokens": TEACHER_TOKENS,
            "temperature": 0.7,
            "seed": draw,
        }
        request = urllib.request.Request(
            f"{shop.base_url}/chat/completions",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return str(json.load(reply)["choices"][0]["message"]["content"])

    adapter = Adapter(shop.task, shop.answer, teach, max_calls)
    prompt = adapter.optimise(train, validation, shop.seed)
    if not adapter.is_spent:
        raise RuntimeError("gepa ended before its calls ran out. Give it a logger to see why.")
    return prompt
