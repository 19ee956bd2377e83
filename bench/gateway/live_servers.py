"""Runs the real programs against a real Ollama and llama-server, on every route that they offer."""

import argparse
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import PROGRAMS

CONTEXT_TOKENS = 1024
OPTIONS = ["Yes", "No", "Perhaps"]
CLOSED = f"{{id = 'buy', text = 'Would you buy it?', type = 'choice', options = {OPTIONS}}}"
OPEN = "{id = 'story', text = 'Tell a long story about how you would use it.', type = 'text'}"


@dataclass(frozen=True)
class Route:
    name: str
    api: str
    base_url: str
    enforces_schemas: bool = True


@dataclass(frozen=True)
class Outcome:
    status: Any
    rows: list[Any]
    calls: list[Any]
    errors: str


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(command: list[str], ready_url: str, environment: dict[str, str]) -> Iterator[None]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while True:
                assert server.poll() is None, f"{command[0]} has ended"
                try:
                    direct.open(ready_url).close()
                    break
                except OSError:
                    time.sleep(0.2)
            yield
        finally:
            server.terminate()


@contextmanager
def ollama(program: str, weights: Path, settings: dict[str, str] | None = None) -> Iterator[list[Route]]:
    address = f"127.0.0.1:{free_port()}"
    with tempfile.TemporaryDirectory() as folder:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "OLLAMA_HOST": address,
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
            **(settings or {}),
        }
        with serving([program, "serve"], f"http://{address}/api/version", environment):
            recipe = Path(folder) / "Modelfile"
            recipe.write_text(f"FROM {weights}\n")
            subprocess.run(
                [program, "create", "model", "-f", recipe], env=environment, check=True, capture_output=True
            )
            yield [Route("Ollama", "openai", f"http://{address}/v1")]


@contextmanager
def llama_server(program: str, weights: Path) -> Iterator[list[Route]]:
    port = free_port()
    command = [program, "-m", str(weights), "--alias", "model", "--port", str(port)]
    command += ["--host", "127.0.0.1", "-c", str(CONTEXT_TOKENS), "--parallel", "1"]
    with serving(command, f"http://127.0.0.1:{port}/health", dict(os.environ)):
        yield [
            Route(f"llama-server, {api}", api, f"http://127.0.0.1:{port}/v1", api == "openai")
            for api in ("openai", "anthropic", "responses")
        ]


class Client:
    """One person's interviews, in a home of their own."""

    def __init__(self, home: Path, route: Route, streams: bool):
        self.home = home
        (home / "config.toml").write_text(
            f"[providers.lab]\napi = '{route.api}'\nbase_url = '{route.base_url}'\n"
            f"free = true\nstream = {json.dumps(streams)}\n"
        )
        (home / "people.csv").write_text("id,age\nann,40\n")

    def command(self, *words: str) -> subprocess.CompletedProcess[str]:
        environment = {"PATH": os.environ["PATH"], "UNDERSTUDY_HOME": str(self.home)}
        return subprocess.run(
            [PROGRAMS / "understudy", *words],
            cwd=self.home,
            env=environment,
            check=False,
            capture_output=True,
            text=True,
        )

    def interview(self, questions: list[str], settings: str, concept: str = "A folding umbrella.") -> Outcome:
        (self.home / "concepts.csv").write_text(f"id,text\nthing,{concept}\n")
        (self.home / "experiment.toml").write_text(
            f"study = 'panel'\nmodel = 'lab/model'\ntemperature = 0\n{settings}\n"
            "data = {people = 'people.csv', concepts = 'concepts.csv'}\n"
            f"panel.questions = [{', '.join(questions)}]\n"
        )
        ended = self.command("run", "--json", "--out", "out", "--calls")
        assert ended.stdout, ended.stderr
        rows, calls = (
            [json.loads(line) for line in (self.home / "out" / name).read_text().splitlines()]
            for name in ("results.jsonl", "calls.jsonl")
        )
        failures = json.loads((self.home / "out" / "summary.json").read_text())["failures"]
        return Outcome(json.loads(ended.stdout), rows, calls, json.dumps(failures))


def check(client: Client, route: Route) -> int:
    """Gives the input tokens of the first call."""
    questions = [CLOSED, CLOSED.replace("buy", "lend")]
    closed = client.interview(questions, "max_tokens = 60")
    assert {row["answer"] for row in closed.rows} <= {*OPTIONS, None}, closed
    if route.enforces_schemas:
        assert len(closed.calls) == len([row for row in closed.rows if row["answer"]]) == 2, closed
    assert len(closed.calls) >= 2 and closed.status["warning"] is None, closed
    assert all(call["served_by"] and call["usage"]["output_tokens"] > 0 for call in closed.calls), closed
    again = client.interview(questions, "max_tokens = 60")
    assert (again.status["calls"]["sent"], again.rows) == (0, closed.rows), again

    short = client.interview([OPEN], "max_tokens = 4")
    assert {(call["reply"]["ending"], call["usage"]["output_tokens"]) for call in short.calls} == {
        ("cut_off", 4)
    }, short

    stopped = client.interview([OPEN], "max_tokens = 60\nstop = ['.', ',']")
    reply = stopped.calls[0]["reply"]
    assert reply["ending"] == "complete" and reply["text"] and not {".", ","} & set(reply["text"]), stopped

    long = client.interview([CLOSED], "max_tokens = 60", concept="It keeps you dry. " * CONTEXT_TOKENS)
    assert (long.status["units"]["failed"], long.calls) == (1, []), long
    assert "context" in long.errors, long
    usages = [call["usage"] for call in closed.calls]
    return min(int(usage["input_tokens"] + usage["cached_input_tokens"]) for usage in usages)


def check_route(route: Route) -> None:
    input_tokens = set()
    for streams in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            client = Client(Path(folder), route, streams)
            try:
                input_tokens.add(check(client, route))
            finally:
                client.command("daemon", "stop")
    assert len(input_tokens) == 1, f"a stream counts other input tokens: {input_tokens}"
    print(f"{route.name}: passed, with and without streaming", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="a small chat model, as a GGUF file")
    parser.add_argument("--ollama", default="ollama", metavar="PROGRAM")
    parser.add_argument("--llama-server", default="llama-server", metavar="PROGRAM")
    given = parser.parse_args()
    for start, program in ((llama_server, given.llama_server), (ollama, given.ollama)):
        with start(program, given.weights.resolve()) as routes:
            for route in routes:
                check_route(route)


if __name__ == "__main__":
    main()
