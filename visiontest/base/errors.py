"""The errors that users see. Each message names the thing, the cause and the remedy."""

from collections.abc import Iterable, Mapping


class InputError(ValueError):
    """An argument or a file cannot be used as it is.

    It is a `ValueError`. The message names the thing, the cause and the remedy.
    """


class MissingData(FileNotFoundError):
    """A dataset or a file is not where it was looked for.

    It is a `FileNotFoundError`.
    """


class AlgorithmError(RuntimeError):
    """An algorithm under test raised, crashed, hung or returned something unusable.

    It is a `RuntimeError`. To score such calls as failures instead, use `vt.Algorithm(fn, on_error="count")`.
    """

    # The ids of the items in the call, where the algorithm itself raised.
    _raised_on: tuple[str, ...] = ()
    # The item and condition, for the command that reruns it.
    _case: Mapping[str, object] = {}


def listing(values: Iterable[object], most: int = 12) -> str:
    """Values for a message, cut short where there are many."""
    shown = [repr(value) for value in values]
    if len(shown) > most:
        return f"{', '.join(shown[:most])} and {len(shown) - most} more"
    return ", ".join(shown) or "none"


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    import difflib

    choices = list(known)
    near = difflib.get_close_matches(str(name), [c for c in choices if isinstance(c, str)], n=1)
    guess = f" Did you mean {near[0]!r}?" if near else ""
    return InputError(f"Unknown {kind} {name!r}.{guess} Choose from: {listing(choices, 40)}.")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 item', '2 items'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
