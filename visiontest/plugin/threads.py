"""Gates in threads. An exception that ends a thread is only a warning to pytest."""

import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def failing_with_threads(matters: Callable[[BaseException], bool]) -> Iterator[None]:
    """After the block, raise what has ended a thread meanwhile."""
    __tracebackhide__ = True
    errors: list[BaseException] = []
    previous = threading.excepthook

    def keep(ending: threading.ExceptHookArgs) -> None:
        if ending.exc_value is not None and matters(ending.exc_value):
            errors.append(ending.exc_value)
        previous(ending)

    threading.excepthook = keep
    try:
        yield
    finally:
        threading.excepthook = previous
    if errors:
        errors[0].add_note("This ended a thread of the test.")
        for other in errors[1:]:
            errors[0].add_note(f"Another thread ended with: {other}")
        raise errors[0]


def still_working(threads: Iterable[threading.Thread], *places: Path) -> bool:
    """Whether a thread that Python would wait for is inside one of these files or folders."""
    frames = sys._current_frames()
    tops = [frames[thread.ident] for thread in threads if not thread.daemon and thread.ident in frames]
    files = {Path(frame.f_code.co_filename) for top in tops for frame, _ in traceback.walk_stack(top)}
    return any(file.is_relative_to(place) for file in files for place in places)
