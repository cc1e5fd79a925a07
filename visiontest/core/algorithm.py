"""What users say about an algorithm beyond the function itself."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Literal, TypeVar

from visiontest.base.errors import InputError, unknown
from visiontest.core.precomputed import Precomputed

T = TypeVar("T")


@dataclass(frozen=True)
class Range:
    """The values that a search may give a parameter, both ends included.

    Parameters
    ----------
    low, high : float
        The ends, in the parameter's unit. Both must be finite.
    log : bool
        Space values by equal ratios instead of equal steps. `low` must then be above zero.
    integer : bool
        Round values to whole numbers. Both ends must then be whole.

    Examples
    --------
    >>> vt.Range(0, 1).grid(3)
    [0.0, 0.5, 1.0]
    >>> vt.Range(1, 100, log=True, integer=True).grid(3)
    [1, 10, 100]
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low <= self.high):
            raise InputError(f"Range({self.low}, {self.high}) is not a range. Give two finite ends, the lower first.")
        if self.log and self.low <= 0:
            raise InputError(f"Range({self.low}, {self.high}, log=True) reaches zero. Start above it.")
        if self.integer and (self.low % 1 or self.high % 1):
            raise InputError(f"Range({self.low}, {self.high}, integer=True) has a fractional end. Use whole numbers.")

    def at(self, fraction: float) -> float:
        """The value that lies `fraction` of the way along the range.

        Parameters
        ----------
        fraction : float
            0 gives `low`, and 1 gives `high`.

        Returns
        -------
        float or int
            An int for an `integer` range.

        Examples
        --------
        >>> vt.Range(1, 100, log=True).at(0.5)
        10.0
        """
        if self.log:
            value = self.low * (self.high / self.low) ** fraction
        else:
            value = self.low + (self.high - self.low) * fraction
        return round(value) if self.integer else float(f"{value:.12g}")

    def grid(self, count: int) -> list[float]:
        """Evenly spaced values from `low` to `high`.

        Parameters
        ----------
        count : int
            How many. With 1, it is the middle of the range.

        Returns
        -------
        list of float or int
            `count` values; fewer where rounding to integers makes some equal.

        Examples
        --------
        >>> vt.Range(1, 3, integer=True).grid(10)
        [1, 2, 3]
        """
        fractions = [step / (count - 1) for step in range(count)] if count > 1 else [0.5]
        return list(dict.fromkeys(map(self.at, fractions)))


class Factory:
    """Loads a model at most once in each process; the model itself is never sent to another."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self.load = load

    @functools.cached_property
    def model(self) -> Any:
        return self.load()

    def __reduce__(self) -> tuple[Any, ...]:
        return Factory, (self.load,)


def _inheriting_options(cls: type[T]) -> type[T]:
    """Wrapping an `Algorithm` keeps each of its options that is not stated anew, even at the default."""
    plain = cls.__init__

    @functools.wraps(plain)
    def init(self: T, fn: Any, **options: Any) -> None:
        inner = {f.name: getattr(fn, f.name) for f in fields(Algorithm)} if isinstance(fn, cls) else {"fn": fn}
        plain(self, **{**inner, **options})

    cls.__init__ = init  # type: ignore[method-assign, assignment]
    return cls


@_inheriting_options
@dataclass(frozen=True, eq=False)
class Algorithm:
    """A callable, with how to search and run it.

    Protocols take plain functions too. Wrap one only to set these options.

    Parameters
    ----------
    fn : callable
        The algorithm. It may also be a model with `predict`, a `vt.Precomputed`, or another `Algorithm`, which keeps
        the options that are not stated here.
    parameters : dict of str to Range, optional
        The ranges that a search may vary. Values reach `fn` as keywords.
    timeout : float, optional
        The seconds that one call may take. The call then runs in a process of its own. By default there is no limit.
    isolate : bool
        Run in a process of its own, so that a crash fails the test and nothing more.
    batch_size : int, optional
        `fn` takes up to this many inputs at once and returns as many outputs. By default it takes one, not in a batch.
    max_workers : int, optional
        At most this many copies run at once, as for a model that fills a GPU. By default every worker may run one.
    threads : int or "all"
        The threads that BLAS, OpenMP, OpenCV and PyTorch may use in its calls; `"all"` is one for each core. The last
        digits of a sum may depend on their number.
    channels : {"rgb", "bgr"}
        The order in which color images are handed over. `"bgr"` is OpenCV's. An image that is returned is always RGB.
    cache_key : str, optional
        Keep outputs on disk under this key. Change it whenever the algorithm changes. By default nothing is kept.
    on_error : {"raise", "count"}
        `"count"` scores a call that goes wrong as a failure and lists it, instead of raising `vt.AlgorithmError`.
    name : str, optional
        Its name in results, unless a dict of algorithms gives another. By default the function's name.

    Examples
    --------
    >>> def threshold(image, level=128):
    ...     return image > level
    >>> algorithm = vt.Algorithm(threshold, parameters={"level": vt.Range(0, 255, integer=True)}, timeout=5)
    >>> algorithm(np.array([10, 100, 200]), level=50).tolist()
    [False, True, True]
    """

    fn: Any
    _: KW_ONLY
    parameters: Mapping[str, Range] = field(default_factory=dict)
    timeout: float | None = None
    isolate: bool = False
    batch_size: int | None = None
    max_workers: int | None = None
    threads: int | Literal["all"] = 1
    channels: Literal["rgb", "bgr"] = "rgb"
    cache_key: str | None = None
    on_error: Literal["raise", "count"] = "raise"
    name: str | None = None
    _bound: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _adapters: tuple[Callable[[Any], Any], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not (callable(self.fn) or isinstance(self.fn, Factory | Precomputed) or hasattr(self.fn, "predict")):
            raise InputError(
                f"{self.fn!r:.80} is not an algorithm. Pass a function, not its output, or a dict of functions."
            )
        for option, allowed in (("channels", ("rgb", "bgr")), ("on_error", ("raise", "count"))):
            if getattr(self, option) not in allowed:
                raise unknown(option, getattr(self, option), allowed)
        for option in ("timeout", "batch_size", "max_workers"):
            if (value := getattr(self, option)) is not None and not value > 0:
                raise InputError(f"{option}={value!r} is not positive. Raise it, or leave it out.")
        if self.threads != "all" and (type(self.threads) is not int or self.threads < 1):
            raise InputError(f'threads={self.threads!r} is no count. Give a whole number of 1 or more, or "all".')
        for parameter, values in self.parameters.items():
            if not isinstance(values, Range):
                raise InputError(
                    f"The parameter {parameter!r} is {values!r}. Give vt.Range(low, high), or fix it with .bind()."
                )

    @classmethod
    def from_factory(cls, load: Callable[[], Any], /, **options: Any) -> "Algorithm":
        """Make an algorithm of what `load()` returns, loaded once in each worker.

        Use it for a model that is slow to load or cannot be sent to another process.

        Parameters
        ----------
        load : callable
            Takes no arguments and returns the algorithm. It is called on first use.
        **options
            Those of `Algorithm`, such as `batch_size`.

        Returns
        -------
        Algorithm
            By default it is named after `load`.

        Examples
        --------
        >>> def load_model():
        ...     print("loading")
        ...     return abs
        >>> model = vt.Algorithm.from_factory(load_model)
        >>> model(-1), model(-2)
        loading
        (1, 2)
        """
        return cls(Factory(load), **options)

    def bind(self, **values: Any) -> "Algorithm":
        """The same algorithm with these keywords fixed, and no longer searched.

        Parameters
        ----------
        **values
            Keyword arguments that `fn` gets in every call.

        Returns
        -------
        Algorithm
            A new one; this one stays as it is.

        Examples
        --------
        >>> fixed = vt.Algorithm(round, parameters={"ndigits": vt.Range(0, 4, integer=True)}).bind(ndigits=2)
        >>> fixed(3.14159), fixed.parameters
        (3.14, {})
        """
        free = {name: values_range for name, values_range in self.parameters.items() if name not in values}
        return replace(self, parameters=free, _bound={**self._bound, **values})

    def adapt(self, adapter: Callable[[Any], Any]) -> "Algorithm":
        """For protocols: call `adapter(fn)` in the function's place.

        Parameters
        ----------
        adapter : callable
            Takes the loaded algorithm and returns the thing to call. It is applied where the algorithm runs. With a
            `cache_key`, an adapter that holds data must describe it in a `recipe()` method.

        Returns
        -------
        Algorithm
            A new one, with the same options.

        Examples
        --------
        >>> for_each = vt.Algorithm(abs).adapt(lambda fn: lambda values: [fn(value) for value in values])
        >>> for_each([-1, 2])
        [1, 2]
        """
        return replace(self, _adapters=(*self._adapters, adapter))

    def load(self) -> Any:
        """The thing to call, in this process.

        Returns
        -------
        callable
            The function or the loaded model, with its bound keywords and adapters applied.
        """
        loaded = self.fn.model if isinstance(self.fn, Factory) else self.fn
        if self._bound:
            loaded = functools.partial(loaded, **self._bound)
        for adapter in self._adapters:
            loaded = adapter(loaded)
        return loaded

    def __call__(self, *inputs: Any, **parameters: Any) -> Any:
        """Call it directly, without timeout, isolation or checks."""
        return self.load()(*inputs, **parameters)

    @property
    def isolated(self) -> bool:
        """Whether calls run in a process of their own, because of `isolate` or `timeout`."""
        return self.isolate or self.timeout is not None


@dataclass(frozen=True, kw_only=True)
class Matcher:
    """A descriptor and a distance between descriptors, so that each shape is described once.

    It is itself a distance: `matcher(query, reference)` describes both and compares them.

    Parameters
    ----------
    describe : callable
        `describe(shape)` gives the shape's descriptor, which may be any object.
    distance : callable
        `distance(query, reference)` takes two descriptors and gives a number, the lower the more alike.
    bounded : bool
        If True, `distance` also takes `bound=`, and may return any value above it as soon as it knows that the true
        distance is.
    name : str, optional
        Its name in results. By default that of `describe`.

    Examples
    --------
    >>> by_size = vt.Matcher(describe=len, distance=lambda query, reference: abs(query - reference))
    >>> by_size(np.zeros((30, 2)), np.zeros((34, 2)))
    4
    """

    describe: Callable[[Any], Any]
    distance: Callable[..., float]
    bounded: bool = False
    name: str | None = None

    def __call__(self, query: Any, reference: Any) -> float:
        limit = {"bound": math.inf} if self.bounded else {}
        return self.distance(self.describe(query), self.describe(reference), **limit)


def name_of(algorithm: Any) -> str:
    if isinstance(name := getattr(algorithm, "name", None), str):
        return name
    if isinstance(algorithm, Algorithm):
        return name_of(algorithm.fn.load if isinstance(algorithm.fn, Factory) else algorithm.fn)
    if isinstance(algorithm, Matcher):
        return name_of(algorithm.describe)
    if isinstance(algorithm, functools.partial):
        return name_of(algorithm.func)
    name = getattr(algorithm, "__name__", type(algorithm).__name__)
    return name.strip("<>")


def by_name(algorithms: Any) -> dict[str, Any]:
    """A protocol's first argument as a dict, with its values as they came."""
    if not isinstance(algorithms, Mapping):
        return {name_of(algorithms): algorithms}
    if not algorithms or not all(isinstance(name, str) and name for name in algorithms):
        raise InputError(f"The algorithms are named {list(algorithms)}. Pass at least one, with text as its name.")
    return dict(algorithms)


def named_algorithms(algorithms: Any, *, precomputed: bool = False) -> dict[str, Algorithm]:
    """A protocol's first argument, checked. `precomputed` says whether saved outputs can stand in."""
    named = {name: fn if isinstance(fn, Algorithm) else Algorithm(fn) for name, fn in by_name(algorithms).items()}
    for name, algorithm in named.items():
        if isinstance(algorithm.fn, Precomputed) and (not precomputed or algorithm.parameters or algorithm._bound):
            raise InputError(
                f"{name!r} is Precomputed, but here the inputs or parameters vary, and saved outputs cannot "
                "follow them. Pass a function or a vt.Command."
            )
    return named
