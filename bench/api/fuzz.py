"""Holds the control API against api/openapi.json with schemathesis: fuzz.py [ITS OPTIONS]

It needs requirements.txt. The daemon has a scratch home, and every provider and proxy in it is one mock.
PROGRAMS names the folder of the programs.
"""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "scale"))
from testbed import ROOT, LoadProvider, PythonProvider, Testbed, python_provider, testbed

# These stop the daemon, contact providers, may download a model, open a port, or never end.
LEFT_OUT = ["stopDaemon", "examine", "scoreTexts", "startService", "streamRuns"]


class Reviewer(PythonProvider):
    def answer(self, request: Any, size: int) -> dict[str, Any]:
        return {"content": json.dumps({"stars": "4", "review": "It keeps <b>coffee</b> hot.", "facts": []})}


def confine_to(provider: LoadProvider, bed: Testbed) -> None:
    shipped = tomllib.loads((ROOT / "config/providers.toml").read_text())["providers"]
    with (bed.home / "config.toml").open("a") as config:
        for name in (name for name, settings in shipped.items() if "base_url" in settings):
            print(f"[providers.{name}]\nbase_url = '{provider.base_url}'", file=config)
    bed.environment |= {"ALL_PROXY": provider.base_url.removesuffix("/v1"), "HOME": str(bed.home)}
    bed.kill_daemon()
    bed.daemon = bed.start_daemon()
    bed.wait_for_daemon()


def main() -> int:
    with python_provider(Reviewer) as provider, testbed(provider, 4) as bed:
        confine_to(provider, bed)
        bed.write_panel(4)
        fixtures = {"home": str(bed.home), "run": bed.ask("run", "experiment.toml")["id"]}
        command = [sys.executable, "-m", "schemathesis.cli", "run", str(ROOT / "api/openapi.json")]
        command += ["--url", "http://understudy", "--continue-on-failure", "--suppress-health-check", "all"]
        # A request that fits the description may still name an upload or a setting that does not exist.
        command += ["--checks", "all", "--exclude-checks", "positive_data_acceptance"]
        command += [word for name in LEFT_OUT for word in ("--exclude-operation-id", name)]
        hooks = str(Path(__file__).resolve().with_name("hooks.py"))
        environment = {
            "PATH": os.environ["PATH"],
            "SCHEMATHESIS_HOOKS": hooks,
            "FIXTURES": json.dumps(fixtures),
        }
        status = subprocess.run([*command, *sys.argv[1:]], cwd=bed.home, env=environment).returncode
        assert bed.daemon.poll() is None, "The daemon has died."
        return status


if __name__ == "__main__":
    sys.exit(main())
