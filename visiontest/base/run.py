"""The current run: its settings, the test in progress, and who listens to what happens."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from visiontest.base.errors import unknown
from visiontest.base.settings import Settings, check_seed


class Recorder:
    """Hears of results, gate outcomes and progress. This one ignores them; the plugin's keeps them."""

    wants_pictures = False

    def result(self, result: Any) -> None:
        """A protocol has finished."""

    def advice(self, text: str) -> None:
        """Something that would make the test quicker."""

    def outcome(self, outcome: Any) -> None:
        """A gate has decided, and has not raised yet."""

    @contextmanager
    def progress(self, description: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with the number of tasks just finished."""
        yield lambda finished: None


@dataclass(frozen=True)
class CurrentTest:
    path: Path
    name: str
    module: str | None = None
    baselines_used: set[Path] = field(default_factory=set)

    @property
    def in_body(self) -> bool:
        """False while fixtures are made, which other tests may share."""
        return os.environ.get("PYTEST_CURRENT_TEST", "").endswith(" (call)")


@dataclass(frozen=True)
class Caution:
    """What every verdict on an algorithm must mention. A `doubtful` one also gives a warning."""

    algorithm: str
    text: str
    doubtful: bool = False


@dataclass(frozen=True, kw_only=True)
class Run:
    settings: Settings = field(default_factory=Settings)
    test: CurrentTest | None = None
    recorder: Recorder = field(default_factory=Recorder)
    update_baselines: bool = False
    # Processes that share this machine's cores, as under pytest-xdist.
    siblings: int = 1
    # A debugger or a patched module exists in this process alone.
    in_process: bool = False
    # What runners have noticed about their algorithms, with the test, until a result takes it over.
    cautions: list[tuple[CurrentTest | None, Caution]] = field(default_factory=list)


_current: ContextVar[Run | None] = ContextVar("visiontest_run", default=None)
# A thread that a test starts has an empty context, and must still belong to that test's run.
_for_threads: list[Run] = [Run()]


def current_run() -> Run:
    return _current.get() or _for_threads[-1]


@contextmanager
def use_run(run: Run, *, all_threads: bool = False) -> Iterator[Run]:
    token = _current.set(run)
    if all_threads:
        _for_threads.append(run)
    try:
        yield run
    finally:
        _current.reset(token)
        if all_threads:
            _for_threads.pop()


@contextmanager
def configure(**settings: Any) -> Iterator[None]:
    """Change the run's settings inside a `with` block.

    It does for a script or a notebook what the `--vision-*` options do for pytest.

    Parameters
    ----------
    **settings
        Any of these. One that is left out stays as it is.

        - `data`: the folder of the named datasets. By default `VISIONTEST_DATA`, or else a folder in the cache.
        - `download`: whether to fetch a missing dataset from its publisher. By default False.
        - `seed`: the seed of every degradation and sample that is not given its own. By default 0.
        - `jobs`: the number of worker processes, or -1 for every core. By default, as many as save time.
        - `scheduler`: the address of a Dask scheduler, to run on its cluster.

    Returns
    -------
    context manager
        It restores the earlier settings when the block ends.

    Examples
    --------
    >>> with vt.configure(seed=7, jobs=1):
    ...     vt.Runner(np.mean).seed
    7
    """
    known = [setting.name for setting in fields(Settings)]
    for name in settings:
        if name not in known:
            raise unknown("setting", name, known)
    run = current_run()
    with use_run(replace(run, settings=replace(run.settings, **settings))):
        yield


def take_cautions(algorithms: Collection[object]) -> tuple[Caution, ...]:
    run = current_run()
    taken = [entry for entry in run.cautions if entry[0] is run.test and entry[1].algorithm in algorithms]
    run.cautions[:] = [entry for entry in run.cautions if entry[0] is run.test and entry not in taken]
    return tuple(dict.fromkeys(caution for _, caution in taken))


def resolve_seed(seed: int | None) -> int:
    """The seed that was passed, or else the run's."""
    if seed is None:
        return current_run().settings.seed
    check_seed(seed)
    return int(seed)


@contextmanager
def unrecorded() -> Iterator[None]:
    """Keep the results made inside the block out of the report, as for the trials of a search."""
    with use_run(replace(current_run(), recorder=Recorder())):
        yield
