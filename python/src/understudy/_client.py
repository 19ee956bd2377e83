"""The two ways to the daemon: the command, and the control API on its socket."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO, Any

from ._errors import DaemonError, Error, InputError, NotInstalledError

_HOW_TO_INSTALL = """On Debian 12, in a clone of Understudy:

    scripts/package
    sudo apt install ./build/understudy_*.deb

If it is installed off PATH, set UNDERSTUDY_COMMAND to the path of the `understudy` program."""

_BAD_INPUT_STATUS = 2
_ERROR_PREFIX = "understudy: "
# Where the command found a setting that came from Python, which means nothing to the caller.
_GENERATED_PLACE = re.compile(r"^(standard input[:\d]*|--set): ")
_RESTART_GRACE_S = 3


class ConnectionLostError(DaemonError):
    """The daemon went away during a request."""


class Client:
    """The caller's daemon, or with `system` the shared one. The command decides where that is."""

    def __init__(self, system: bool) -> None:
        self._options = ["--system"] if system else []
        self._socket_path = ""

    def command(
        self,
        *arguments: str,
        stdin: str = "",
        echo: bool = False,
        as_json: bool = True,
        if_interrupted: Callable[[Any], object] | None = None,
    ) -> Any:
        """Runs the command, and returns its JSON document, or else its text.

        `echo` passes on its notes as they come. An interrupt is passed to the command and raised again. If
        the command succeeded even so, `if_interrupted` is first given its document.
        """
        words = [_find_program(), *self._options, *(["--json"] if as_json else []), *arguments]
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
            source.write(stdin.encode())
            source.seek(0)
            with _spawn(words, source, output) as child:
                assert child.stderr is not None
                try:
                    error_text = _read_notes(child.stderr, echo)
                    child.wait()
                except KeyboardInterrupt:
                    child.send_signal(signal.SIGINT)
                    child.communicate()
                    if child.returncode == 0 and if_interrupted:
                        if_interrupted(json.loads(_text_of(output)))
                    raise
            text = _text_of(output)
        if child.returncode != 0:
            raise _command_error(child.returncode, text, error_text)
        return json.loads(text) if as_json else text

    def get(self, route: str) -> Any:
        return json.loads(self.get_text(route))

    def get_text(self, route: str) -> str:
        with self._response(route) as response:
            return response.read().decode()

    def stream(self, route: str) -> Iterator[dict[str, Any]]:
        """Yields the lines of a stream, up to and including its `result`."""
        with self._response(route) as response:
            while (line := response.readline()).endswith(b"\n"):
                document = json.loads(line)
                if "error" in document:
                    raise _api_error(document["error"])
                yield document
                if "result" in document:
                    return
        raise ConnectionLostError("The daemon has stopped answering.")

    def was_stopped(self) -> bool:
        """After a lost connection: whether the daemon was stopped on purpose, and has stayed so."""
        time.sleep(_RESTART_GRACE_S)
        # Only a crash leaves the socket behind.
        return not os.path.exists(self._socket_path)

    def _connect(self) -> socket.socket:
        """Connects to the daemon, which the command starts if it does not answer."""
        if self._socket_path:
            try:
                return _open_socket(self._socket_path)
            except OSError:
                pass
        daemon = self.command("daemon", "start", echo=True)
        self._socket_path = daemon["socket"]
        return _open_socket(self._socket_path)

    @contextmanager
    def _response(self, route: str) -> Iterator[http.client.HTTPResponse]:
        try:
            with closing(http.client.HTTPConnection("understudy")) as connection:
                connection.sock = self._connect()
                connection.request("GET", "/v1" + route)
                with connection.getresponse() as response:
                    if response.status != http.client.OK:
                        raise _api_error(json.load(response)["error"])
                    yield response
        except (OSError, http.client.HTTPException) as error:
            raise ConnectionLostError(f"The daemon has stopped answering: {error}") from None


_usable_programs: set[str] = set()


def _find_program() -> str:
    name = os.environ.get("UNDERSTUDY_COMMAND") or "understudy"
    program = shutil.which(name)
    if program is None:
        raise NotInstalledError(
            f"This package needs Understudy's command and daemon, and `{name}` was not found. "
            + _HOW_TO_INSTALL
        )
    if program not in _usable_programs:
        # That option came with everything else that this package needs of the command.
        if b"--upload" not in subprocess.run([program, "run", "--help"], capture_output=True).stdout:
            raise NotInstalledError(
                f"{program} does not run, or is older than this package. {_HOW_TO_INSTALL}"
            )
        _usable_programs.add(program)
    return program


def _spawn(words: list[str], source: IO[bytes], output: IO[bytes]) -> subprocess.Popen[bytes]:
    try:
        # In a group of its own it gets an interrupt only from us. A second one would end it at once.
        return subprocess.Popen(words, stdin=source, stdout=output, stderr=subprocess.PIPE, process_group=0)
    except OSError as error:
        raise DaemonError(f"Cannot run {words[0]}: {error.strerror}.") from None


def _read_notes(stderr: IO[bytes], echo: bool) -> str:
    """Reads the command's standard error to its end. Returns the error message that ends it, if any."""
    for line in stderr:
        note = line.decode(errors="replace")
        if note.startswith(_ERROR_PREFIX):
            return (note.removeprefix(_ERROR_PREFIX) + stderr.read().decode(errors="replace")).strip()
        if echo:
            print(note, end="", file=sys.stderr, flush=True)
    return ""


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode()


def _open_socket(path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(path)
    except OSError:
        connection.close()
        raise
    return connection


def _command_error(status: int, output: str, error_text: str) -> Error:
    try:
        error = json.loads(output)["error"]
    except (ValueError, KeyError):
        error = {"message": error_text or f"The understudy command ended with status {status}."}
    if status == _BAD_INPUT_STATUS:
        return InputError(_GENERATED_PLACE.sub("", error["message"]), error.get("setting"))
    return DaemonError(error["message"])


def _api_error(error: dict[str, Any]) -> Error:
    if error["status"] < http.client.INTERNAL_SERVER_ERROR:
        return InputError(error["message"], error.get("setting"))
    return DaemonError(error["message"])
