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
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from visiontest.base.errors import InputError, listing
from visiontest.base.orphans import end_with_this_process, kill_group
from visiontest.core.algorithm import Algorithm, Factory
from visiontest.runner.determinism import controlled_libraries, library_threads, seed_globals
from visiontest.runner.invoke import Misbehavior, Seconds, invoke
from visiontest.runner.shipping import pack
from visiontest.runner.user_state import Adoption, UserState

# Starting Python and loading a model are not held to a call's timeout, but must end some time.
_LOADING_SECONDS = 600
_START = "import sys; sys.path[:] = sys.argv[1:]; from visiontest.runner.sandbox import serve; serve()"


class Sandbox:
    def __init__(self, name: str, algorithm: Algorithm, seed: int) -> None:
        try:
            code = pack(algorithm)
            state = UserState.here(code.names, self_contained=isinstance(algorithm.fn, Factory), is_compared=False)
            packed = pack((state, code.content, seed)).content
        except Exception as error:
            raise _cannot_send(name, error) from None
        self._name, self._timeout = name, algorithm.timeout
        self._unchecked: set[str] = set()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._printed = 0
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-X", "faulthandler", "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,
        )
        end_with_this_process(self._process.pid, group=True)
        self._answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._reader = threading.Thread(target=_forward, args=(self._process.stdout, self._answers), daemon=True)
        self._reader.start()
        try:
            self._ask(packed, max(_LOADING_SECONDS, self._timeout or 0))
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
        if self._idle:
            # An empty request lets it run its exit handlers, in which coverage.py saves what it measured.
            with suppress(OSError, subprocess.TimeoutExpired):
                _send(self._process.stdin, b"")  # type: ignore[arg-type]
                self._process.wait(3)
        kill_group(self._process.pid)
        self._process.wait()
        self._reader.join(5)
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                stream.close()  # type: ignore[union-attr]

    def _ask(self, message: bytes, timeout: float | None) -> Any:
        assert self._process.stdin is not None
        self._idle = False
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
        self._idle = True
        if printed := self._new_output():
            sys.stderr.write(printed)
        succeeded, content, missing, unchecked = pickle.loads(answer)
        if missing:
            self.close()
            raise _cannot_send(self._name, "; ".join(missing))
        if new := sorted(set(unchecked) - self._unchecked):
            self._unchecked.update(new)
            warnings.warn(
                f"{self._name!r} runs in its own process, to which {listing(new)} cannot be sent, so it uses what a "
                "fresh import gives. If that is meant, say so with vt.Algorithm.from_factory(load).",
                RuntimeWarning,
                stacklevel=2,
            )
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
        kill_group(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    try:
        state, code, seed = pickle.loads(requests.get())
    except Exception as error:
        return _send(outgoing, pickle.dumps((False, None, [repr(error)], [])))
    adoption = Adoption(state)

    def answer(action: Callable[[], Any]) -> None:
        try:
            outcome = cloudpickle.dumps((True, action(), adoption.missing, adoption.unchecked))
        except (Exception, SystemExit) as error:
            trace = "" if isinstance(error, Misbehavior) else "".join(traceback.format_exception(error))
            problem = f"{raised_in_words(error)}\n{trace}" if trace else str(error)
            outcome = pickle.dumps((False, problem, adoption.missing, adoption.unchecked))
        _send(outgoing, outcome)

    with adoption.of_modules(), controlled_libraries():
        try:
            algorithm = pickle.loads(code)
        except Exception as error:
            return _send(outgoing, pickle.dumps((False, None, [repr(error)], [])))
        loaded = []
        with adoption.of_warnings(), library_threads(algorithm.threads):
            seed_globals(seed)
            answer(lambda: loaded.append(algorithm.load()))
            while request := requests.get():
                answer(lambda: invoke(loaded[0], *pickle.loads(request)))


def raised_in_words(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"called sys.exit({error.code!r}). Return an answer, or raise an exception."
    return f"raised {type(error).__name__}: {error}"
