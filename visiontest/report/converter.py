"""vl-convert in a process of its own. Where it fails it may abort, which no except clause can catch."""

import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

_SCRIPT = Path(__file__).with_name("converter_process.py")
_LONGEST_SECONDS = 120


class ChartError(ValueError):
    """A chart could not be drawn."""


class Converter:
    """Starts at the first call, and again after a crash. A function that cannot work here is not tried for ever."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self._crashes: dict[str, list[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, name: str, argument: Any, **options: Any) -> Any:
        """`vl_convert.<name>(argument, **options)`, or a `ChartError`."""
        crashes = self._crashes.setdefault(name, [])
        if len(crashes) >= 3:
            raise ChartError(crashes[-1])
        try:
            value, problem = self._ask((name, argument, options, False))
        except ChartError as error:
            crashes.append(str(error))
            raise
        crashes.clear()
        if problem is not None:
            raise ChartError(problem)
        return value

    def begin(self, name: str, argument: Any, **options: Any) -> None:
        """Have the answer to this call made meanwhile. Any trouble is left for the call itself to meet."""
        with suppress(OSError):
            process = self._process or self._start()
            assert process.stdin is not None
            pickle.dump((name, argument, options, True), process.stdin)
            process.stdin.flush()

    def _ask(self, request: object) -> Any:
        if self._process is not None and self._process.poll() is not None:  # it ended while it waited
            self.close()
        process = self._process or self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        deadline = time.monotonic() + _LONGEST_SECONDS
        watchdog = threading.Timer(_LONGEST_SECONDS, process.kill)
        watchdog.start()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.wait()
            hung = time.monotonic() >= deadline
            cause = f"took more than {_LONGEST_SECONDS} s" if hung else f"crashed ({self._last_words(process)})"
            self.close()
            raise ChartError(f"vl-convert {cause}") from None
        finally:
            watchdog.cancel()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._log = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # -P keeps this folder's modules from hiding the standard library's.
        command = [sys.executable, "-P", str(_SCRIPT)]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        self._process = self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def close(self) -> None:
        self._process = None
        with suppress(BrokenPipeError):  # a request that was never read
            self._stack.close()

    def _last_words(self, process: "subprocess.Popen[bytes]") -> str:
        self._log.seek(0)
        lines = [line.strip("# ") for line in self._log.read().decode(errors="replace").splitlines()]
        telling = [line for line in lines if "Fatal" in line or "Error" in line or "panicked" in line]
        cause = telling[-1][:200].rstrip(".") if telling else f"exit status {process.returncode}"
        return f"{cause}; raise ulimit -v if it is set" if "out of memory" in cause else cause
