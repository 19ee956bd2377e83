"""The real programs in a home of their own, beside the load provider."""

import json
import os
import random
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("PROGRAMS", ROOT / "build" / "bin")).resolve()
WORDS = ["steel", "flask", "lid", "keeps", "coffee", "hot", "for", "hours", "and", "never", "leaks", "the"]
CONCEPT_BYTES = 3100


def prose(chance: random.Random, size: int) -> str:
    return " ".join(f"{word}{chance.randrange(99)}" for word in chance.choices(WORDS, k=size // 6))[:size]


@dataclass(frozen=True)
class LoadProvider:
    base_url: str
    ca_file: str
    key: str

    def count(self) -> Any:
        trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.ca_file))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}), trust)
        with direct.open(f"{self.base_url}/count") as reply:
            return json.load(reply)


@contextmanager
def load_provider(latency_ms: int = 0, replies: str = "reviews") -> Iterator[LoadProvider]:
    command = [str(PROGRAMS / "load_provider"), str(latency_ms), replies]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield LoadProvider(**json.loads(server.stdout.readline()))


class PythonProvider(BaseHTTPRequestHandler):
    """A slower provider, without TLS, that can read what it is asked."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, request: Any, size: int) -> dict[str, Any]:
        """The reply's message. `size` is the request's, in bytes."""
        raise NotImplementedError

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        message = {"role": "assistant", **self.answer(json.loads(self.rfile.read(size)), size)}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        written = 1 + len(message.get("content") or "") // 4
        usage = {"prompt_tokens": size // 4, "completion_tokens": written, "total_tokens": 0}
        self.send_json({"id": "scripted", "model": "model", "choices": [choice], "usage": usage})

    def send_json(self, document: Any) -> None:
        body = json.dumps(document).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def python_provider(handler: type[PythonProvider]) -> Iterator[LoadProvider]:
    ThreadingHTTPServer.request_queue_size = 256
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield LoadProvider(f"http://127.0.0.1:{server.server_port}/v1", "", "local")
        finally:
            server.shutdown()


def connect_unix(path: str | Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    return connection


def cpu_s_in(stat: Path) -> float:
    fields = stat.read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Testbed:
    def __init__(self, home: Path, provider: LoadProvider, in_flight: int, programs: Path = PROGRAMS) -> None:
        self.home = home
        self.programs = programs
        self.environment = {"PATH": os.environ["PATH"], "UNDERSTUDY_HOME": str(home), "LAB_KEY": provider.key}
        self.earlier_peak_mb = 0.0
        self.earlier_cpu_s = 0.0
        trust = f"ca_file = '{provider.ca_file}'\n" if provider.ca_file else ""
        (home / "config.toml").write_text(
            f"[providers.lab]\nbase_url = '{provider.base_url}'\n{trust}"
            f"api_key_env = 'LAB_KEY'\nmax_in_flight = {in_flight}\n"
            "[prices.'lab/model']\ninput = 0.4\noutput = 1.6\n"
        )
        self.daemon = self.start_daemon()
        self.wait_for_daemon()

    def wait_for_daemon(self) -> None:
        while self.daemon.poll() is None:
            with suppress(OSError), connect_unix(self.home / "daemon.sock"):
                return
            time.sleep(0.01)
        raise RuntimeError("The daemon did not start.")

    def start_daemon(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [self.programs / "understudyd"], env=self.environment, stderr=subprocess.DEVNULL
        )

    def kill_daemon(self) -> None:
        self.earlier_peak_mb = self.peak_mb()
        self.earlier_cpu_s = self.cpu_s()
        self.daemon.kill()
        self.daemon.wait()

    def ask(self, *words: str) -> Any:
        command = [str(self.programs / "understudy"), *words, "--json"]
        ended = subprocess.run(command, cwd=self.home, env=self.environment, capture_output=True, text=True)
        if ended.returncode != 0:
            raise RuntimeError(ended.stderr)
        return json.loads(ended.stdout)

    def open(self, target: str, body: bytes | None = None) -> HTTPResponse:
        """A request to the control API: a POST if it has a body."""
        connection = HTTPConnection("understudy")
        connection.sock = connect_unix(self.home / "daemon.sock")
        connection.request("GET" if body is None else "POST", target, body, {"Connection": "close"})
        reply = connection.getresponse()
        assert reply.status == 200, reply.read()
        return reply

    def call(self, target: str, body: bytes | None = None) -> Any:
        with self.open(target, body) as reply:
            return json.load(reply)

    def cpu_s(self) -> float:
        return self.earlier_cpu_s + cpu_s_in(Path(f"/proc/{self.daemon.pid}/stat"))

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        return max(self.earlier_peak_mb, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6)

    def store_bytes(self) -> int:
        return sum(file.stat().st_size for file in (self.home / "store").iterdir())

    def evict_store(self) -> None:
        """Drops the store's files from the kernel's page cache. No daemon may be running."""
        for path in (self.home / "store").iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def write_panel(self, people: int) -> None:
        """Each person reviews one concept, which is one call."""
        chance = random.Random(1)
        with (self.home / "people.csv").open("w") as out:
            print("id,age,region,about", file=out)
            for number in range(people):
                print(f"u{number},{chance.randrange(18, 80)},r{number % 6},{prose(chance, 120)}", file=out)
        (self.home / "concepts.csv").write_text(f"id,text\nflask,{prose(chance, CONCEPT_BYTES)}\n")
        (self.home / "experiment.toml").write_text(
            "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 5000\n"
            "[data]\npeople = 'people.csv'\nconcepts = 'concepts.csv'\n"
            "[panel]\nshow = ['about']\n"
            "[[panel.questions]]\nid = 'review'\ntext = 'How do you review it?'\ntype = 'review'\n"
        )

    def write_questionnaire(self, people: int) -> None:
        """A screener that a fifth fail, and three questions about a concept on one page."""
        self.write_panel(people)
        (self.home / "concepts.csv").write_text("id,text\nflask,A steel flask that keeps coffee hot.\n")
        (self.home / "experiment.toml").write_text(
            "study = 'panel'\nmodel = 'lab/model'\nbudget_usd = 5000\n"
            "[data]\npeople = 'people.csv'\nconcepts = 'concepts.csv'\n"
            "[panel]\nshow = ['about']\nquestions = [\n"
            "{ id = 'drinks', text = 'Coffee?', type = 'scale', ask = 'before', screen_out = [1] },\n"
            "{ id = 'intent', text = 'Would you buy it?', type = 'scale', page = 1 },\n"
            "{ id = 'score', text = 'Would you recommend it?', type = 'nps', page = 1 },\n"
            "{ id = 'use', text = 'Where?', type = 'choice', "
            "options = ['Home', 'Work', 'Car', 'Bus', 'Park'], page = 1 }]\n"
        )


class LocalTestbed(Testbed):
    """For local models. Its daemon has the caller's environment, and so the caller's cache of models."""

    def __init__(self, home: Path, config: str = "") -> None:
        self.config = config
        super().__init__(home, LoadProvider("", "", ""), 1)

    def start_daemon(self) -> subprocess.Popen[bytes]:
        self.environment = {**os.environ, **self.environment}
        (self.home / "config.toml").write_text(self.config)
        return super().start_daemon()


@contextmanager
def local_testbed(config: str = "") -> Iterator[LocalTestbed]:
    with tempfile.TemporaryDirectory() as folder:
        bed = LocalTestbed(Path(folder), config)
        try:
            yield bed
        finally:
            bed.kill_daemon()


@contextmanager
def testbed(provider: LoadProvider, in_flight: int, programs: Path = PROGRAMS) -> Iterator[Testbed]:
    with tempfile.TemporaryDirectory() as folder:
        bed = Testbed(Path(folder), provider, in_flight, programs)
        try:
            yield bed
        finally:
            bed.daemon.kill()
            bed.daemon.wait()
