"""The current run: its settings, the test in progress, and who listens to what happens."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from visiontest.base.errors import InputError, unknown
from visiontest.base.settings import Settings, check_seed

# How a verdict's caution starts where a run leaves out items or conditions.
PARTIAL = "partial run"


class NotRun(InputError):
    """What a test asks for lies outside a dry or partial run. Under pytest, the test is skipped."""


class Cost(NamedTuple):
    """What a dry run has found out about some work, by making a few of its calls."""

    calls: int
    seconds: float
    calls_made: int


class Recorder:
    """Hears of results, gate outcomes and progress. This one ignores them; the plugin's keeps them."""

    wants_pictures = False

    def result(self, result: Any) -> None:
        """A protocol has finished."""

    def advice(self, text: str) -> None:
        """Something that would make the test quicker."""

    def cost(self, cost: Cost) -> None:
        """A dry run has estimated some work."""

    def passed_over(self, reason: str) -> None:
        """A gate had nothing to judge, in a dry or partial run."""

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
    # As pytest takes it, in the folder where it was started.
    id: str | None = None
    # The items that its failures have named by `item_from`, by id and fingerprint.
    quoted: dict[tuple[str, str], Any] = field(default_factory=dict)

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
    # Is shown the items that a protocol gets, for `item_from`.
    sought: Callable[[Any], None] | None = None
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
    cautions = [caution for _, caution in taken]
    if run.settings.is_partial and not any(caution.text.startswith(PARTIAL) for caution in cautions):
        text = f"{PARTIAL}, but this protocol cannot be narrowed, and ran whole"
        cautions += [Caution(name, text) for name in sorted(map(str, algorithms))]
    return tuple(dict.fromkeys(cautions))


def resolve_seed(seed: int | None) -> int:
    """The seed that was passed, or else the run's."""
    if seed is None:
        return current_run().settings.seed
    check_seed(seed)
    return int(seed)


@contextmanager
def unrecorded() -> Iterator[None]:
    """Keep the results made inside the block out of the report, as for the trials of a search.

    They are never partial, since a search on a sample would choose other parameters than the full run's.
    """
    run = current_run()
    with use_run(
        replace(run, recorder=_OnlyCosts(run.recorder), settings=replace(run.settings, sample=None, only=None))
    ):
        yield


class _OnlyCosts(Recorder):
    def __init__(self, outer: Recorder) -> None:
        self._outer = outer

    def cost(self, cost: Cost) -> None:
        self._outer.cost(cost)
