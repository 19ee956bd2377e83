"""What the checks of several machines share: a network of their own, and daemons with a store each."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rig import PROGRAMS, write_reviews

SCORING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def shell(command: str) -> None:
    subprocess.run(command.split(), check=True)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def use_private_network() -> None:
    links = json.loads(subprocess.check_output(["ip", "-json", "address", "show", "up"]))
    assert not any(links), "This changes the network, so run it under unshare --net."
    shell("ip link set lo up")


class Host:
    """A home with an experiment, in which `lab/model` writes reviews and an encoder scores them."""

    def __init__(self, cleanup: ExitStack, users: int, config: str) -> None:
        self.home = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {"UNDERSTUDY_HOME": str(self.home)}
        cleanup.callback(self.ask, "daemon", "stop")
        write_reviews(self.home / "reviews.jsonl", users)
        (self.home / "config.toml").write_text(config)
        (self.home / "experiment.toml").write_text(
            "study = 'reviews'\nmodel = 'lab/model'\ndata.reviews = 'reviews.jsonl'\n"
            f"[reviews]\nusers = {users}\nyardstick = 0\nmetrics = ['bertscore', 'cosine']\n"
            f"bertscore_model = '{SCORING_MODEL}'\nbertscore_layer = 6\n"
        )

    def output(self, *words: str) -> str:
        command = [str(PROGRAMS / "understudy"), *words]
        ended = subprocess.run(
            command, cwd=self.home, env=self.environment, check=False, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended
        return ended.stdout

    def ask(self, *words: str) -> Any:
        return json.loads(self.output(*words, "--json"))

    def texts_by_worker(self) -> dict[str, int]:
        return {each["name"]: each["texts"] for each in self.ask("daemon", "status")["workers"]}

    def results(self) -> bytes:
        return (self.home / "out" / "results.jsonl").read_bytes()
