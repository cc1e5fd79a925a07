"""What users say about an algorithm beyond the function itself."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from visiontest.base.errors import InputError, unknown
from visiontest.core.precomputed import Precomputed


@dataclass(frozen=True)
class Range:
    """The values that a search may give a parameter, both ends included."""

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
        """The value that lies `fraction` of the way along the range."""
        if self.log:
            value = self.low * (self.high / self.low) ** fraction
        else:
            value = self.low + (self.high - self.low) * fraction
        return round(value) if self.integer else float(f"{value:.12g}")

    def grid(self, count: int) -> list[float]:
        """`count` evenly spaced values; fewer where rounding to integers makes some equal."""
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


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A callable, with how to search and run it.

    parameters: ranges that a search may vary; values reach `fn` as keywords.
    timeout: seconds that one call may take. The call then runs in a process of its own.
    isolate: run in a process of its own, so that a crash fails the test and nothing more.
    batch_size: `fn` takes up to this many inputs at once and returns as many outputs.
    max_workers: at most this many copies run at once, as for a model that fills a GPU.
    channels: `"bgr"` hands color images over in OpenCV's order.
    cache_key: keep outputs on disk under this key. Change it whenever the algorithm changes.
    on_error: `"count"` scores a call that goes wrong as a failure and lists it, instead of raising.
    """

    fn: Any
    _: KW_ONLY
    parameters: Mapping[str, Range] = field(default_factory=dict)
    timeout: float | None = None
    isolate: bool = False
    batch_size: int | None = None
    max_workers: int | None = None
    channels: Literal["rgb", "bgr"] = "rgb"
    cache_key: str | None = None
    on_error: Literal["raise", "count"] = "raise"
    name: str | None = None
    _bound: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _adapters: tuple[Callable[[Any], Any], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.fn, Algorithm):
            self._absorb(self.fn)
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
        for parameter, values in self.parameters.items():
            if not isinstance(values, Range):
                raise InputError(
                    f"The parameter {parameter!r} is {values!r}. Give vt.Range(low, high), or fix it with .bind()."
                )

    def _absorb(self, inner: "Algorithm") -> None:
        """`Algorithm(reference, timeout=5)` keeps whatever it does not state anew."""
        plain = Algorithm(print)
        for option, value in vars(inner).items():
            if option == "fn" or getattr(self, option) == getattr(plain, option):
                object.__setattr__(self, option, value)

    @classmethod
    def from_factory(cls, load: Callable[[], Any], /, **options: Any) -> "Algorithm":
        """The algorithm that `load()` returns, loaded once in each worker."""
        return cls(Factory(load), **options)

    def bind(self, **values: Any) -> "Algorithm":
        """The same algorithm with these keywords fixed, and no longer searched."""
        free = {name: values_range for name, values_range in self.parameters.items() if name not in values}
        return replace(self, parameters=free, _bound={**self._bound, **values})

    def adapt(self, adapter: Callable[[Any], Any]) -> "Algorithm":
        """For protocols: call `adapter(fn)` in the function's place. It is made where the algorithm runs.

        With a `cache_key`, an adapter that holds data must describe it in a `recipe()` method.
        """
        return replace(self, _adapters=(*self._adapters, adapter))

    def load(self) -> Any:
        """The thing to call, in this process."""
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
        return self.isolate or self.timeout is not None


@dataclass(frozen=True, kw_only=True)
class Matcher:
    """A descriptor and a distance between descriptors, so that each shape is described once.

    With `bounded=True` the distance takes `bound=`, and may return any value above it as soon as it
    knows that the true distance is.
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
