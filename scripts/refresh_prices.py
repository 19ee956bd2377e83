#!/usr/bin/env python3
"""Rewrites config/prices.toml from LiteLLM's price file, and says what changed.

Without FILE it downloads the current litellm wheel. It needs a built `understudy`, whose
`prices import` reads the file. A new model that reasons also needs its rules in config/models.toml,
and so does one that bills pictures by a new formula.
"""

import argparse
import datetime
import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
VENDORS = ("openai/", "anthropic/", "gemini/")
# Models that are not for text, or not open to every account.
LEFT_OUT = re.compile(
    r"audio|computer-use|ft:|genie|image|live|lyria|omni|realtime|robotics|transcribe|tts"
    r"|chat-latest|cyber|daybreak|-exp-|gemma|healthcare|-law|mythos|rosalind"
)
HEADER = """\
# US dollars per million tokens at the standard tier, from LiteLLM's price file. scripts/refresh_prices.py
# rewrites this, and keeps the models, `later` rises and `tuned_factor`s that LiteLLM lacks. Retired models
# stay, so that their successors can be named. OpenRouter's open models have the dearest price of Cerebras,
# Groq and Together.
"""

Price = dict[str, Any]


def download_price_file(folder: Path) -> Path:
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, "litellm"], check=True
    )
    with zipfile.ZipFile(next(folder.glob("litellm-*.whl"))) as wheel:
        return Path(wheel.extract("litellm/model_prices_and_context_window_backup.json", folder))


def read_prices(file: Path) -> dict[str, Price]:
    """With dates as text, which is how `prices import` writes them."""
    prices: dict[str, Price] = json.loads(json.dumps(tomllib.loads(file.read_text())["prices"], default=str))
    return prices


def import_prices(program: Path, file: Path, home: Path) -> dict[str, Price]:
    environment = os.environ | {"UNDERSTUDY_HOME": str(home)}
    subprocess.run(
        [program, "prices", "import", file], env=environment, check=True, stdout=subprocess.DEVNULL
    )
    prices = read_prices(home / "imported-prices.toml")
    return {
        name: price
        for name, price in prices.items()
        if name.startswith(VENDORS) and not LEFT_OUT.search(name)
    }


def with_own_additions(new: Price, old: Price) -> Price:
    rise = old.get("later")
    if rise and "later" not in new and any(new[kind] < rise[kind] for kind in ("input", "output")):
        new = new | {"later": rise}
    return new | {name: value for name, value in old.items() if name == "tuned_factor"}


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {as_toml(member)}" for name, member in value.items()) + " }"
    return json.dumps(value) if isinstance(value, str | bool) else f"{value:.12g}"


def describe_change(name: str, old: Price | None, new: Price) -> str:
    if old is None:
        return f"new: {name}, at {new['input']:g} and {new['output']:g}"
    changes = [
        f"{field} {as_toml(old.get(field, 'none'))} -> {as_toml(new.get(field, 'none'))}"
        for field in old | new
        if old.get(field) != new.get(field)
    ]
    return f"changed: {name}: {', '.join(changes)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="model_prices_and_context_window.json")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/understudy")
    parser.add_argument("--table", type=Path, default=ROOT / "config/prices.toml")
    arguments = parser.parse_args()

    shipped = read_prices(arguments.table)
    with tempfile.TemporaryDirectory() as scratch:
        file = arguments.file or download_price_file(Path(scratch))
        listed = import_prices(arguments.program, file, Path(scratch) / "home")
    prices = shipped | {
        name: with_own_additions(price, shipped.get(name, {})) for name, price in listed.items()
    }

    changed = [name for name in sorted(prices) if prices[name] != shipped.get(name)]
    for name in changed:
        print(describe_change(name, shipped.get(name), prices[name]))
    for name in sorted(shipped.keys() - listed.keys()):
        print(f"kept, though LiteLLM does not list it: {name}")
    print(f"{len(changed)} of {len(prices)} models changed.")

    today = datetime.datetime.now(datetime.UTC).date()
    lines = [f"{json.dumps(name)} = {as_toml(prices[name])}\n" for name in sorted(prices)]
    arguments.table.write_text(f"{HEADER}prices_as_of = {today}\n\n[prices]\n{''.join(lines)}")


if __name__ == "__main__":
    main()
