"""A worker's side of a parallel run."""

import pickle
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from visiontest.base.errors import listing
from visiontest.base.run import Run, use_run
from visiontest.base.settings import Settings
from visiontest.runner.caller import Caller
from visiontest.runner.determinism import controlled_libraries
from visiontest.runner.shipping import Surroundings
from visiontest.runner.user_state import Adoption

_RUNNER = Path(__file__).parent
_IDLE_SECONDS = 3


class PackedCode(NamedTuple):
    """Packed code that many chunks share: as bytes, or, on the same machine, in a file."""

    token: str
    content: bytes | str

    def open(self) -> Any:
        return pickle.loads(self.content if isinstance(self.content, bytes) else Path(self.content).read_bytes())


class Job(NamedTuple):
    algorithms: PackedCode
    work: PackedCode
    state: PackedCode
    seed: int
    settings: Settings
    surroundings: Surroundings | None


class CannotLoad(Exception):
    """The worker cannot import or rebuild what it was sent."""


# Global generators and loaded models belong to the process, so its threads take turns.
_turn = threading.Lock()
_opened: dict[str, tuple[str, Any]] = {}
_timers: list[threading.Timer] = []


def run_chunk(job: Job, packed_tasks: bytes) -> list[Any] | Exception:
    """An error is returned and not raised, so that the caller meets answers and errors in the tasks' order."""
    with _turn, _closing_sandboxes_when_idle(), use_run(Run(settings=job.settings, in_process=True)):
        if job.surroundings is not None:
            job.surroundings.adopt()
        with ExitStack() as stack:
            try:
                adoption = _keep("state", job.state, Adoption)
                stack.enter_context(adoption.of_modules())
                callers = _keep(
                    "callers", job.algorithms, lambda named: {n: Caller(n, a, job.seed) for n, a in named.items()}
                )
                work = _keep("work", job.work, lambda work: work)
                tasks = pickle.loads(packed_tasks)
            except Exception as error:
                return CannotLoad(f"{type(error).__name__}: {error}")
            answers: list[Any] | Exception
            try:
                with controlled_libraries(), adoption.of_warnings():
                    answers = [work(callers, task) for task in tasks]
            except Exception as error:
                answers = _portable(error)
        lacking = adoption.missing + adoption.unchecked
        return CannotLoad(f"{listing(lacking, 4)} cannot be sent") if lacking else answers


@contextmanager
def _closing_sandboxes_when_idle() -> Iterator[None]:
    """A worker outlives the test and is not told of its end, so a pause ends the processes that it has started."""

    def close() -> None:
        with _turn:
            if timer in _timers:
                _close_callers()

    while _timers:
        _timers.pop().cancel()
    try:
        yield
    finally:
        _timers.append(timer := threading.Timer(_IDLE_SECONDS, close))
        timer.daemon = True
        timer.start()


def _close_callers() -> None:
    for caller in _opened.get("callers", ("", {}))[1].values():
        caller.close()


def _portable(error: Exception) -> Exception:
    """A traceback cannot be sent, so it goes as a note; nor can every exception."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not Path(f.filename).is_relative_to(_RUNNER)]
    try:
        twin = pickle.loads(pickle.dumps(error))
    except Exception:
        twin = RuntimeError(f"{type(error).__name__}: {error}")
    twin.add_note(f"In a worker process:\n{''.join(traceback.format_list(frames))}")
    return twin


def _keep(role: str, parcel: PackedCode, prepare: Callable[[Any], Any]) -> Any:
    if _opened.get(role, ("",))[0] != parcel.token:
        if role == "callers":
            _close_callers()
        _opened[role] = parcel.token, prepare(parcel.open())
    return _opened[role][1]
