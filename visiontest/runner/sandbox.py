"""A process of its own for an algorithm that may crash or hang.

It is a plain subprocess, so it can also be started from a pool's worker, and it needs no `fork`.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from visiontest.base.errors import InputError
from visiontest.core.algorithm import Algorithm
from visiontest.runner.determinism import controlled_libraries, seed_globals
from visiontest.runner.invoke import Misbehavior, Seconds, invoke
from visiontest.runner.patches import first_difference, module_state
from visiontest.runner.shipping import pack

# Starting Python and loading a model are not held to a call's timeout, but must end some time.
_LOADING_SECONDS = 600
_START = "import sys; sys.path[:] = sys.argv[1:]; from visiontest.runner.sandbox import serve; serve()"


class Sandbox:
    def __init__(self, name: str, algorithm: Algorithm, seed: int) -> None:
        try:
            packed = pack((algorithm, seed, module_state()))
        except Exception as error:
            raise _cannot_send(name, error) from None
        self._timeout = algorithm.timeout
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._printed = 0
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-X", "faulthandler", "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reader = threading.Thread(target=_forward, args=(self._process.stdout, self._answers), daemon=True)
        self._reader.start()
        try:
            problem, patched = self._ask(packed, max(_LOADING_SECONDS, self._timeout or 0))
            if problem:
                raise _cannot_send(name, problem)
            if patched:
                message = f"{name!r} runs in its own process, which does not see the value that {patched} has here."
                warnings.warn(message, RuntimeWarning, stacklevel=2)
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return not self._log.closed

    def invoke(self, inputs: tuple[Any, ...], parameters: Mapping[str, Any], seed: int) -> tuple[Any, Seconds]:
        return self._ask(cloudpickle.dumps((inputs, parameters, seed)), self._timeout)

    def close(self) -> None:
        if not self.alive:
            return
        _kill_tree(self._process.pid)
        self._process.wait()
        self._reader.join(5)
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                stream.close()  # type: ignore[union-attr]

    def _ask(self, message: bytes, timeout: float | None) -> Any:
        assert self._process.stdin is not None
        try:
            with suppress(OSError):  # a dead process is reported below
                _send(self._process.stdin, message)
            answer = self._answers.get(timeout=timeout)
        except queue.Empty:
            raise self._give_up(
                f"passed its timeout of {timeout:g} s and was stopped. Mend it, or raise timeout=."
            ) from None
        except BaseException:
            self.close()
            raise
        if not answer:
            raise self._give_up(f"crashed ({_exit_in_words(self._process.wait())}).")
        if printed := self._new_output():
            sys.stderr.write(printed)
        succeeded, content = pickle.loads(answer)
        if not succeeded:
            raise Misbehavior(content)
        return content

    def _give_up(self, what: str) -> Misbehavior:
        if self._process.poll() is None and os.name == "posix":
            # The fault handler then prints where the algorithm was.
            self._process.send_signal(signal.SIGABRT)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
        last_words = self._new_output().partition("\nExtension modules:")[0].replace("Fatal Python error: Aborted", "")
        last_words = "\n\n".join(stack for stack in last_words.split("\n\n") if "in _forward" not in stack)
        self.close()
        return Misbehavior(f"{what}\n{last_words.strip()[-4000:]}".strip())

    def _new_output(self) -> str:
        if os.fstat(self._log.fileno()).st_size == self._printed:
            return ""
        self._log.seek(self._printed)
        text = self._log.read()
        self._printed += len(text)
        return text.decode(errors="replace")


def _cannot_send(name: str, problem: object) -> InputError:
    return InputError(
        f"{name!r} has timeout= or isolate=, so it must run in another process, but cannot be sent there ({problem}). "
        "Make what it holds inside vt.Algorithm.from_factory(load), or drop those options."
    )


def _exit_in_words(status: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-status).name
    return f"exit status {status}"


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def _send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(8, "big") + message)
    stream.flush()


def _forward(stream: IO[bytes], messages: "queue.SimpleQueue[bytes]") -> None:
    """Pass each message on, then an empty one when the other side has gone."""
    with suppress(OSError, ValueError):
        while len(header := stream.read(8)) == 8:
            size = int.from_bytes(header, "big")
            if len(message := stream.read(size)) < size:
                break
            messages.put(message)
    messages.put(b"")


def serve() -> None:
    """The child's side. It ends, with everything that it started, when its parent does."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # The algorithm's own reading and printing must not touch the messages.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        _forward(incoming, requests)
        _kill_tree(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    try:
        algorithm, seed, state = pickle.loads(requests.get())
    except Exception as error:
        return _send(outgoing, pickle.dumps((True, (repr(error), None))))
    try:
        seed_globals(seed)
        fn = algorithm.load()
    except (Exception, SystemExit) as error:
        return _send(outgoing, _failure(error))
    _send(outgoing, pickle.dumps((True, (None, first_difference(state)))))
    with controlled_libraries():
        while request := requests.get():
            try:
                answer = cloudpickle.dumps((True, invoke(fn, *pickle.loads(request))))
            except (Exception, SystemExit) as error:
                answer = _failure(error)
            _send(outgoing, answer)


def _failure(error: BaseException) -> bytes:
    if isinstance(error, Misbehavior):
        return pickle.dumps((False, str(error)))
    return pickle.dumps((False, f"{raised_in_words(error)}\n{''.join(traceback.format_exception(error))}"))


def raised_in_words(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"called sys.exit({error.code!r}). Return an answer, or raise an exception."
    return f"raised {type(error).__name__}: {error}"
