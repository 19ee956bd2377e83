"""Each test has an empty working folder. All share one daemon, which the package has to start."""

import os
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
from lab import KEY, Provider, command

CONFIG = """
[providers.lab]
base_url = "http://127.0.0.1:{port}/v1"
api_key_env = "LAB_KEY"
max_in_flight = 4
stream = false

[prices."lab/model"]
input = 1
output = 2
pictures = true
"""


@pytest.fixture(scope="session")
def shared_provider() -> Iterator[Provider]:
    # pytest's own folders can be too long for a socket's path.
    with Provider() as server, tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        Path(home, "config.toml").write_text(CONFIG.format(port=server.server_port))
        for name in list(os.environ):
            if name.upper().endswith(("_API_KEY", "_PROXY")) or name.startswith("UNDERSTUDY_"):
                patch.delenv(name)
        patch.setenv("UNDERSTUDY_HOME", home)
        patch.setenv("LAB_KEY", KEY)
        yield server
        command("daemon", "stop")
        server.shutdown()


@pytest.fixture(autouse=True)
def provider(
    shared_provider: Provider, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Provider]:
    monkeypatch.chdir(tmp_path)
    yield shared_provider
    shared_provider.reset()
