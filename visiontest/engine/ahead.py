"""Reading and degrading in a second thread, while the algorithm works.

Only this package's own code runs there. It draws from no global generator, so no number depends on the timing.
"""

import contextvars
import dataclasses
import functools
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import PurePath
from statistics import median
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from visiontest.base import background
from visiontest.core.item import Item

_MOST_BYTES, _MOST_JOBS = 128 * 2**20, 128
# Handing a job over costs about a tenth of this.
_SHORTEST_TURN_SECONDS = 0.001
_QUIET_TURNS, _WATCHED_TURNS, _MOST_SLOWING = 4, 15, 1.1


class Job(NamedTuple):
    """One that is not `ours` runs in the algorithm's thread, in its turn, and no later one starts before it."""

    make: Callable[[], Any]
    ours: bool


class Ahead:
    """Gives the values of some jobs in their order. They are made ahead only while that slows no algorithm."""

    def __init__(self, jobs: Iterator[Job]) -> None:
        self._jobs = jobs
        self._waiting: deque[tuple[Job, Future[Any] | None]] = deque()
        self._thread: ThreadPoolExecutor | None = None
        self._latest: Future[Any] | None = None
        self._watch = _Watch()
        self._room = 0
        self._overlapping = False

    def take(self) -> Any:
        job, started = self._waiting.popleft() if self._waiting else (next(self._jobs), None)
        if started is not None and started.exception():
            # It is made again here, under this thread's warning filters. Later jobs may have built on it.
            self.close()
            self._waiting, started = deque((later, None) for later, _ in self._waiting), None
        value = job.make() if started is None else started.result()
        self._start_more()
        self._overlapping = self._latest is not None and not self._latest.done()
        return value

    def note(self, seconds: Mapping[Any, float], inputs: int, size: int) -> None:
        """The latest value was so many inputs, of `size` bytes in all, and each algorithm took these seconds."""
        self._watch.add(seconds, inputs, self._overlapping)
        self._room = min(_MOST_BYTES // max(size, 1), _MOST_JOBS) if self._watch.allows else 0

    def close(self) -> None:
        if self._thread is not None:
            self._thread.shutdown(cancel_futures=True)
            self._thread = self._latest = None

    def _start_more(self) -> None:
        while len(self._waiting) < self._room and not (self._waiting and self._waiting[-1][1] is None):
            if (job := next(self._jobs, None)) is None:
                return
            if job.ours:
                self._thread = self._thread or ThreadPoolExecutor(1, background.THREAD_NAME)
                self._latest = self._thread.submit(
                    contextvars.copy_context().run, _in_background, job.make, self._latest
                )
            self._waiting.append((job, self._latest if job.ours else None))


def _in_background(make: Callable[[], Any], previous: Future[Any] | None) -> Any:
    if previous is not None:
        previous.result()  # no job builds on one that failed
    with background.working:
        return make()


class _Watch:
    """Sets calls beside the second thread against calls without it. Where they compete, `seconds` would be wrong."""

    def __init__(self) -> None:
        self._quiet: dict[Any, deque[float]] = {}
        self._beside: dict[Any, list[float]] = {}
        self._pause = self._rest = _QUIET_TURNS
        self.allows = False

    def add(self, seconds: Mapping[Any, float], inputs: int, overlapping: bool) -> None:
        for name, total in seconds.items():
            if not overlapping:
                self._quiet.setdefault(name, deque(maxlen=_WATCHED_TURNS)).append(total / inputs)
            elif self.allows and name in self._quiet:
                self._beside.setdefault(name, []).append(total / inputs)
                self._judge(name)
        self._rest -= not overlapping
        if not self.allows and self._rest <= 0:
            self.allows = inputs * sum(own[-1] for own in self._quiet.values()) >= _SHORTEST_TURN_SECONDS

    def _judge(self, name: Any) -> None:
        if len(self._beside[name]) < _WATCHED_TURNS:
            return
        if median(self._beside.pop(name)) > _MOST_SLOWING * median(self._quiet[name]):
            # It may have been noise, or larger images, so it is tried again, ever more rarely.
            self._pause *= 4
            self._rest, self.allows, self._beside = self._pause, False, {}
        else:
            self._pause = max(self._pause // 2, _QUIET_TURNS)


def is_ours(value: Any, depth: int = 16) -> bool:
    """Whether calling or using this runs no code of the user's. In doubt, it is not."""
    if value is None or type(value) in (str, bytes, bool, int, float, np.ndarray):
        return True
    if isinstance(value, PurePath | np.generic):
        return True
    parts: Any
    if type(value) in (tuple, list):
        parts = value
    elif type(value) is dict:
        parts = value.values()
    elif isinstance(value, functools.partial):
        parts = value.func, value.args, value.keywords
    elif type(value) is Item:  # as in a resized dataset, which reads the original's images
        parts = value._image, value._second_image
    elif isinstance(value, MethodType):
        parts = value.__func__, value.__self__
    elif not str(getattr(value, "__module__", "")).startswith("visiontest."):
        return False
    elif isinstance(value, FunctionType):
        # A user's wrapper may have taken one of our functions' names.
        if not value.__globals__["__name__"].startswith("visiontest."):
            return False
        parts = [cell.cell_contents for cell in value.__closure__ or ()]
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        parts = [getattr(value, field.name) for field in dataclasses.fields(value)]
    else:
        return False
    return depth > 0 and all(is_ours(part, depth - 1) for part in parts)
