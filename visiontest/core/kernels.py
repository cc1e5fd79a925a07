"""The one decorator of Numba kernels, whose cache on disk may be missing, full or damaged."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit(cache=True, **options)`, but trouble with the cache costs only the time to compile."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher: Any = njit(**options)(function)
        # Numba raises a RuntimeError where it finds no folder that it may write to.
        with suppress(RuntimeError, OSError):
            dispatcher._cache = _OptionalCache(function)
        return dispatcher

    return compiled


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._emptied_on_failure():
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._emptied_on_failure():
            super().save_overload(sig, data)

    @contextmanager
    def _emptied_on_failure(self) -> Iterator[None]:
        """The index is written before the code, so after a failure it could point to that of an older version."""
        try:
            yield
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
