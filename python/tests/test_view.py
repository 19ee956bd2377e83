"""The web view."""

import re
from pathlib import Path

import pytest
from lab import panel, people, wait_until

import understudy


def test_view_opens_the_run_in_the_browser(monkeypatch: pytest.MonkeyPatch) -> None:
    browser = Path("browser").absolute()
    browser.write_text(f'#!/bin/sh\ncp "$1" {browser}.part && mv {browser}.part {browser}.html\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(Path.cwd()))
    run = understudy.run(panel(), {"people": people(1)})

    assert re.match(rf"http://127\.0\.0\.1:\d+/.*{run.id}", run.view_url())
    assert not Path("browser.html").exists()
    run.view()
    wait_until(Path("browser.html").exists)
    assert run.id in Path("browser.html").read_text()
