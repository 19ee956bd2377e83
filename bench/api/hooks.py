"""Loaded by schemathesis for fuzz.py. Random ids name nothing, so most requests are given real ones."""

import json
import os
import random
import socket
import tomllib
import zlib
from pathlib import Path
from typing import Any

import requests
import schemathesis
import urllib3.util.connection

FIXTURES = json.loads(os.environ["FIXTURES"])
HOME = Path(FIXTURES["home"])
SURVEY = Path(__file__).resolve().parents[2] / "tests/programs/qualtrics/tea.qsf"
RESPONDENT = {"run": FIXTURES["run"], "as": "u0"}


def connect_to_daemon(*_: Any, **__: Any) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(30)
    connection.connect(str(HOME / "daemon.sock"))
    return connection


# Whatever address it is given, schemathesis reaches only the scratch daemon.
urllib3.util.connection.create_connection = connect_to_daemon


def create(route: str, **content: Any) -> str:
    reply = requests.post(f"http://understudy/v1/{route}", **content)
    assert reply.ok, reply.text
    return str(reply.json()["id"])


def run_request(seed: int) -> dict[str, Any]:
    """The run pauses after one call."""
    experiment = tomllib.loads((HOME / "experiment.toml").read_text())
    experiment.update(seed=seed, max_calls=1)
    files = experiment["data"].items()
    uploads = {name: create("uploads", data=(HOME / file).read_bytes()) for name, file in files}
    return {"experiment": experiment, "uploads": uploads}


def fill_path(case: Any, seed: int) -> None:
    path = case.path_parameters or {}
    if "run" in path:
        path["run"] = FIXTURES["run"] if case.method == "GET" else create("runs", json=run_request(seed))
        if case.method == "DELETE":
            requests.post(f"http://understudy/v1/runs/{path['run']}/cancel")
    if "unit" in path and seed % 2:
        path["unit"] = "u0%2Fflask"
    if "conversation" in path:
        path["conversation"] = create("conversations", json=RESPONDENT | {"budget_usd": 100})


def fill_body(case: Any, seed: int) -> None:
    """Replaces only values of the right type, so that a request that should be refused stays so."""
    body = case.body
    if isinstance(body.get("experiment"), dict) and "study" in body["experiment"]:
        valid = run_request(seed)
        body["experiment"] = (body["experiment"] if seed % 2 else {}) | valid["experiment"]
        if case.path != "/v1/check" and body.setdefault("uploads", {}) == {}:
            body["uploads"] = valid["uploads"]
    if isinstance(body.get("upload"), str):
        card = json.dumps({"name": body["upload"]}).encode()
        body["upload"] = create("uploads", data=SURVEY.read_bytes() if case.path == "/v1/import" else card)
    if case.path in ("/v1/conversations", "/v1/characters/check"):
        body.update({name: real for name, real in RESPONDENT.items() if isinstance(body.get(name, ""), str)})
        if isinstance(body.get("model"), str):
            body["model"] = "lab/model"


def before_call(context: Any, case: Any, kwargs: Any) -> None:
    content = repr((case.path_parameters, case.query, case.body))
    assert "local/" not in content, "A local model would be downloaded."
    seed = zlib.crc32(content.encode(errors="replace")) % 1000
    if seed % 5 > 0:
        fill_path(case, seed)
        if isinstance(case.body, dict):
            fill_body(case, seed)


def any_line(context: Any, response: Any) -> Any:
    """A stream's schema is that of one line."""
    return random.choice([json.loads(line) for line in response.content.splitlines()])


schemathesis.hook(before_call)
schemathesis.deserializer("application/x-ndjson")(any_line)
