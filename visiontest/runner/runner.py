"""Running a protocol's tasks: in this process, or on workers where they pay."""

import functools
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from visiontest.base.errors import InputError
from visiontest.base.run import Caution, NotRun, current_run, resolve_seed
from visiontest.base.settings import check_jobs
from visiontest.core.algorithm import Algorithm, Factory, named_algorithms
from visiontest.core.item import Item
from visiontest.core.precomputed import Precomputed
from visiontest.core.recipes import short_digest
from visiontest.core.seeds import rng_for
from visiontest.runner import pools
from visiontest.runner.caller import Caller
from visiontest.runner.determinism import controlled_libraries, thread_count
from visiontest.runner.invoke import same_values
from visiontest.runner.rehearsal import rehearse
from visiontest.runner.shipping import Packed, Surroundings, pack
from visiontest.runner.user_state import UserState
from visiontest.runner.worker import CannotLoad, Job, PackedCode

Work = TypeVar("Work")
Answer = TypeVar("Answer")

# About what it costs to start workers and import the libraries in them.
_STARTUP_SECONDS = 2.0
_PROBE_SECONDS = 0.2
_CHUNK_SECONDS = 0.25
_MOST_CHECKED = 8
_TASKS_REHEARSED = 3
_WORTH_SAYING_SECONDS = 5


class _Unfit(Exception):
    """Why this work cannot be left to workers."""


class _NotAsked(_Unfit):
    """The user's own code stays in the test's process, unless it is a factory's or workers are asked for."""


class Runner:
    """Gives a protocol's tasks to its algorithms, with the same answers for any number of workers.

    Use it with `vt.ResultBuilder` to write a protocol of your own. Inside a `with` block, isolated algorithms keep
    their processes from one `map` to the next.

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One algorithm, or several by name.
    seed : int, optional
        Seeds the order of tasks, and the global random generators before each call. By default the run's seed.
    jobs : int, optional
        The number of worker processes: 1 stays in this process, and -1 uses every core. By default the run's setting;
        without one, workers start only where they save time, and only for built-in algorithms and factories.
    precomputed : bool
        Let the saved outputs of a `vt.Precomputed` stand in. It is for protocols whose inputs never vary.

    Attributes
    ----------
    algorithms : dict of str to Algorithm
        The algorithms by name.
    callers : dict of str to Caller
        What calls each of them in this process: `caller(*inputs, item=...)` or `caller.batch(inputs, items=...)`.
    seed : int
        The seed in use, to pass on to `vt.ResultBuilder`.

    Examples
    --------
    >>> def measure(callers, item):
    ...     return {name: int(call(item.image, item=item).output) for name, call in callers.items()}
    >>> images = vt.datasets.from_arrays([np.uint8([[1, 2], [3, 4]]), np.uint8([[5, 6], [7, 8]])])
    >>> vt.Runner({"darkest": np.min, "brightest": np.max}).map(measure, images)
    [{'darkest': 1, 'brightest': 4}, {'darkest': 5, 'brightest': 8}]
    """

    def __init__(self, algorithms: Any, *, seed: int | None = None, jobs: int | None = None, precomputed: bool = False):
        check_jobs(jobs)
        self.algorithms = named_algorithms(algorithms, precomputed=precomputed)
        self.seed = resolve_seed(seed)
        self.callers = {name: Caller(name, algorithm, self.seed) for name, algorithm in self.algorithms.items()}
        self._jobs = jobs
        self._token = uuid.uuid4().hex
        self._cautions: set[Caution] = set()
        self._stacks: list[ExitStack] = []
        self._workers_started = self._workers_unfit = False

    def __enter__(self) -> Self:
        stack = ExitStack()
        if not self._stacks:
            for caller in self.callers.values():
                stack.callback(caller.close)
        stack.enter_context(controlled_libraries())
        self._stacks.append(stack)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stacks.pop().close()

    def map(
        self,
        work: Callable[[Mapping[str, Caller], Work], Answer],
        tasks: Sequence[Work],
        *,
        description: str = "running",
    ) -> list[Answer]:
        """Compute `[work(callers, task) for task in tasks]`, on workers where they pay.

        Tasks run in a seeded random order, so that the order tells an algorithm nothing.

        Parameters
        ----------
        work : callable
            `work(callers, task)`, where `callers` maps each algorithm's name to its `Caller`. It should load its own
            images and return only scores, so that memory does not grow with the dataset. It must give the same answer
            each time, apart from a `Call.seconds` that it passes on unchanged.
        tasks : sequence
            One entry for each call of `work`, such as the items of a dataset.
        description : str
            The label of the progress display.

        Returns
        -------
        list
            The answers, in the order of `tasks`.
        """
        order = self._order(len(tasks))
        if current_run().settings.dry_run:
            return self._rehearse(work, tasks, order)
        answers: dict[int, Answer] = {}
        with self, current_run().recorder.progress(description, len(tasks)) as advance:
            pace, clock = _Pace(), time.perf_counter
            # A worker repeats these, to show that it runs the same code.
            checked = order[: min(1 + len(order) // 64, _MOST_CHECKED)]
            for position, index in enumerate(order):
                if index in answers:
                    continue
                if position >= len(checked) and (workers := self._workers(pace, len(order) - position)):
                    known = {task: answers[task] for task in checked}
                    try:
                        with closing(self._spread(work, tasks, known, order[position:], workers, pace)) as parts:
                            for part in parts:
                                answers.update(part)
                                advance(len(part))
                        break
                    except _Unfit as problem:
                        self._stay_in_process(problem, pace.per_task * (len(order) - len(answers)))
                start = clock()
                answers[index] = work(self.callers, tasks[index])
                pace.add(clock() - start)
                advance(1)
            self._caution()
        return [answers[index] for index in range(len(tasks))]

    def _order(self, count: int) -> list[int]:
        order: list[int] = rng_for(self.seed, "task order").permutation(count).tolist()
        return order

    def _rehearse(self, work: Callable[..., Answer], tasks: Sequence[Any], order: list[int]) -> list[Answer]:
        """Only where there are few tasks are all answers known, so that the test can go on."""

        def answers(indices: Sequence[int]) -> list[Answer]:
            return [work(self.callers, tasks[index]) for index in indices]

        if (sought := current_run().sought) is not None:
            sought([task for task in tasks if isinstance(task, Item)])
        with self:
            if len(tasks) <= _TASKS_REHEARSED:
                return rehearse(self.callers.values(), lambda: answers(range(len(tasks))))
            first, *few = order[:_TASKS_REHEARSED]
            rehearse(self.callers.values(), lambda: answers(few), len(tasks) / len(few), lambda: answers([first]))
        raise NotRun("A dry run ends here, since what follows needs all the answers.")

    def _caution(self) -> None:
        """Leave what the verdicts must mention for the result that is about to be built."""
        run = current_run()
        for name, caller in self.callers.items():
            found = []
            if (key := caller.algorithm.cache_key) is not None:
                found.append(Caution(name, f"outputs of {name!r} are reused under cache_key={key!r}"))
            if (case := caller._unrepeatable()) is not None:
                text = (
                    f"{name!r} gave another answer for {case} when it was asked again, so its answers depend on "
                    "earlier calls, or on a generator that is not seeded. Reset its state in each call"
                )
                found.append(Caution(name, text, doubtful=True))
            run.cautions.extend((run.test, caution) for caution in found if caution not in self._cautions)
            self._cautions.update(found)

    @property
    def _asked(self) -> bool:
        settings = current_run().settings
        return bool(self._jobs or settings.jobs or settings.scheduler)

    def _workers(self, pace: "_Pace", remaining: int) -> int:
        """How many workers to give the remaining tasks to; 0 for none, as yet."""
        run = current_run()
        if self._workers_unfit or run.in_process:
            return 0
        if run.settings.scheduler and not any(isinstance(a.fn, Precomputed) for a in self.algorithms.values()):
            return -1
        jobs = self._jobs or run.settings.jobs
        if jobs is None and not pace.worth(remaining, _STARTUP_SECONDS / (10 if self._workers_started else 1)):
            return 0
        if jobs is None or jobs == -1:
            jobs = self._cores_for_workers()
        jobs = min(jobs, self._most_at_once() or jobs)
        return jobs if jobs > 1 and remaining > 1 else 0

    def _cores_for_workers(self) -> int:
        threads = [algorithm.threads for algorithm in self.algorithms.values()]
        return 1 if "all" in threads else _cores() // current_run().siblings // max(map(thread_count, threads))

    def _most_at_once(self) -> int | None:
        return min((a.max_workers for a in self.algorithms.values() if a.max_workers), default=None)

    def _spread(
        self, work: Any, tasks: Sequence[Any], known: dict[int, Any], remaining: list[int], workers: int, pace: "_Pace"
    ) -> Any:
        """Yield answers by index, once a worker has given the `known` ones again."""
        settings, remote = current_run().settings, workers == -1
        self_contained = all(map(_is_self_contained, self.algorithms.values()))
        if not (self._asked or self_contained):
            raise _NotAsked
        algorithms, code = _pack(self.algorithms, remote), _pack(work, remote)
        sample = _pack([tasks[index] for index in known], remote, is_task=True)
        if not self._asked and (code.has_users_code or sample.has_users_code):
            raise _NotAsked
        is_plain = self_contained and not (code.has_users_code or sample.has_users_code)
        state = _pack(UserState.here(algorithms.names | code.names | sample.names, self_contained=is_plain), remote)
        with ExitStack() as stack:
            if remote:
                assert settings.scheduler is not None
                client = stack.enter_context(pools.cluster(settings.scheduler))
                workers = len(client.nthreads())
            folder = None if remote else Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="visiontest-")))
            job = Job(
                _shared(self._token, algorithms.content, folder),
                _shared(uuid.uuid4().hex, code.content, folder),
                _shared(self._token + short_digest(state.content), state.content, folder),
                self.seed,
                replace(settings, scheduler=None),
                None if remote else Surroundings.here(),
            )
            size = max(
                1, min(int(_CHUNK_SECONDS / pace.per_task), len(remaining) // (4 * workers), 8 if remote else 500)
            )
            groups = [list(known), *(remaining[start : start + size] for start in range(0, len(remaining), size))]
            chunks = (_pack([tasks[index] for index in group], remote, is_task=True).content for group in groups)
            results: Iterator[Any]
            if remote:
                results = pools.on_cluster(job, chunks, client, self._most_at_once())
            else:
                results = pools.on_this_machine(job, chunks, workers)
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module="joblib")  # of tasks that were started and not needed
            stack.enter_context(closing(results))  # type: ignore[type-var]
            self._workers_started = True
            for group, part in zip(groups, results, strict=True):
                if isinstance(part, CannotLoad):
                    raise _Unfit(f"a worker cannot load the same code ({part})")
                if group is groups[0]:
                    if isinstance(part, Exception) or not same_values(part, list(known.values())):
                        found = f" ({part})" if isinstance(part, Exception) else ""
                        raise _Unfit(
                            f"a worker's answer differs from this process's{found}, as with state that cannot travel"
                        )
                elif isinstance(part, Exception):
                    raise part
                else:
                    yield dict(zip(group, part, strict=True))

    def _stay_in_process(self, problem: _Unfit, seconds_left: float) -> None:
        settings = current_run().settings
        if settings.scheduler:
            raise InputError(
                f"This test cannot run on the cluster at {settings.scheduler}: {problem}. "
                "Install the same code on its workers, or run the test without a scheduler."
            ) from None
        self._workers_unfit = True
        if self._asked:
            warnings.warn(f"visiontest runs this test in one process: {problem}.", RuntimeWarning, stacklevel=4)
        elif isinstance(problem, _NotAsked):
            workers = min(self._cores_for_workers(), self._most_at_once() or _cores())
            if (saved := seconds_left * (1 - 1 / workers) - _STARTUP_SECONDS) > _WORTH_SAYING_SECONDS:
                current_run().recorder.advice(f"--vision-jobs={workers} would save about {saved:.0f} s")


class _Pace:
    """How long a task takes here. The first is left out once there are others, as it pays for compilation."""

    def __init__(self) -> None:
        self._first = self._others = 0.0
        self._count = 0

    def add(self, seconds: float) -> None:
        if self._count:
            self._others += seconds
        else:
            self._first = seconds
        self._count += 1

    @property
    def per_task(self) -> float:
        return max(self._others / (self._count - 1) if self._count > 1 else self._first, 1e-6)

    def worth(self, remaining: int, startup: float) -> bool:
        """Whether halving the rest would save more than the startup costs."""
        known = self._others >= _PROBE_SECONDS or self._first > 15 * _STARTUP_SECONDS
        return known and self.per_task * remaining / 2 > startup


@functools.cache
def _cores() -> int:
    import joblib

    return joblib.cpu_count()


def _pack(value: object, remote: bool, is_task: bool = False) -> Packed:
    try:
        return pack(value, remote=remote, is_task=is_task)
    except (InputError, OSError):
        raise
    except Exception as error:
        raise _Unfit(f"it cannot be sent to a worker ({error})") from None


def _shared(token: str, content: bytes, folder: Path | None) -> PackedCode:
    if folder is None:
        return PackedCode(token, content)
    (folder / token).write_bytes(content)
    return PackedCode(token, str(folder / token))


def _is_self_contained(algorithm: Algorithm) -> bool:
    """By declaration: it is made by a factory, or is one of this package's with nothing of the user's in it."""
    if isinstance(algorithm.fn, Factory):
        return True
    function = getattr(algorithm.fn, "func", algorithm.fn)
    is_ours = str(getattr(function, "__module__", "")).startswith("visiontest.")
    return is_ours and not _pack((algorithm.fn, algorithm._bound), remote=False).has_users_code
