"""A scripted provider on loopback, and small experiments for it."""

import json
import re
import subprocess
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pandas as pd

KEY = "scripted-key"
INTENT = {"id": "intent", "text": "Would you buy it?", "type": "scale"}


def planted_answer(prompt: str) -> Any:
    """The respondent's own `score` column if they have one, and otherwise 3."""
    score = re.search(r"score: (\d)", prompt)
    return score[1] if score else "3"


class Provider(ThreadingHTTPServer):
    """Speaks OpenAI's chat API. `script` turns a prompt into an answer, and calls wait for `gate`."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.gate = threading.Event()
        self.reset()

    def reset(self) -> None:
        self.script: Callable[[str], Any] = planted_answer
        self.prompts: list[str] = []
        self.gate.set()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A test may kill the daemon during a call."""


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return self._send(401, {"error": {"message": "Wrong key <script>alert(1)</script>"}})
        prompt = "\n".join(message["content"] for message in request["messages"])
        self.server.prompts.append(prompt)
        self.server.gate.wait()
        answer = self.server.script(prompt)
        if answer is None:
            return self._send(400, {"error": {"message": "The script refuses this request."}})
        wants_json = '{"answer"' in request["messages"][-1]["content"]
        message = {"role": "assistant", "content": json.dumps({"answer": answer}) if wants_json else answer}
        usage = {"prompt_tokens": len(prompt) // 5, "completion_tokens": 5}
        self._send(200, {"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})

    def _send(self, status: int, document: dict[str, Any]) -> None:
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def panel(*questions: dict[str, Any], **settings: Any) -> dict[str, Any]:
    """Without the cache, no test gets another's answers."""
    return {
        "study": "panel",
        "model": "lab/model",
        "budget_usd": 5,
        "cache": False,
        "panel": {"questions": list(questions or [INTENT]), "baseline": 0, **settings},
    }


def people(count: int) -> pd.DataFrame:
    return pd.DataFrame({"id": [f"{n:03}" for n in range(count)], "score": [n % 5 + 1 for n in range(count)]})


def command(*arguments: str) -> Any:
    result = subprocess.run(["understudy", "--json", *arguments], capture_output=True, timeout=60, check=True)
    return json.loads(result.stdout)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.02)
