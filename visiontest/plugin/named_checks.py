"""One decorator that turns the properties into named tests."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pytest

from visiontest.base.errors import InputError, unknown
from visiontest.core.algorithm import Algorithm, by_name, name_of
from visiontest.gates import properties
from visiontest.gates.properties.calling import EQUIVARIANT_KINDS, INVARIANT_KINDS, check_kind

Test = Callable[..., Any]
Plan = tuple[Callable[..., None], dict[str, Any]]

_MOTIONS = ("translation", "rotation", "reflection")
_ON_REQUEST = ("scale", "subset")


@dataclass
class NamedCheck:
    """One property of one algorithm. Call it, with a dataset or other options of its gate if you wish."""

    name: str
    algorithm: Any
    gate: Callable[..., None]
    dataset: Any
    options: Mapping[str, Any]
    calls: int = 0

    def __call__(self, dataset: Any = None, **options: Any) -> None:
        __tracebackhide__ = True
        self.calls += 1
        self.gate(self.algorithm, self.dataset if dataset is None else dataset, **{**self.options, **options})

    def __repr__(self) -> str:
        return f"<check {self.name}>"


def checks(
    algorithms: Any,
    /,
    dataset: Any = None,
    *,
    kind: str = "distance",
    input: str | None = None,
    include: Iterable[str] = (),
    exclude: Iterable[str] = (),
    expected_failures: Mapping[str, Any] | None = None,
    **options: Any,
) -> Callable[[Test], Test]:
    """Run a test once for each property, which it receives as `check` and must call.

    The checks are `translation`, `rotation`, `reflection`, `order` (of points), `deterministic` and `input_unchanged`.
    The test may pass a dataset, such as a fixture, and options of the gate: `check(dataset, max_examples=20)`.

    Parameters
    ----------
    algorithms : callable, Algorithm or dict of str to them
        One algorithm, or several by name. Each gets every check.
    dataset : Dataset, list of ndarray or Hypothesis strategy, optional
        The inputs to try. By default they are generated.
    kind : str
        What the algorithm returns. A `"distance"`, `"descriptor"` or `"classifier"` must not change when its input
        moves, as in `vt.assert_isometry_invariant`. `"edges"`, `"mask"`, `"labels"`, `"map"` and `"points"` must move
        with the image, as in `vt.assert_equivariant`.
    input : {"points", "contours", "images"}, optional
        What the algorithm takes. By default points, or images for the kinds that move with the image.
    include : iterable of str
        Checks to add: `"scale"`, or `"subset"` for a distance between points or contours.
    exclude : iterable of str
        Checks to leave out.
    expected_failures : dict, optional
        Maps a check to the reason why it fails, and it then must. For a dict of algorithms, it may also map an
        algorithm's name to such a dict.
    **options
        Each goes to the gates that take it, such as `max_examples` or `tolerance`. The check `deterministic` stays
        exact whatever the tolerance.

    Returns
    -------
    callable
        A decorator for the test. It makes one case for each algorithm and check, with an id such as `width-rotation`.

    Examples
    --------
    >>> def width(points):
    ...     return np.ptp(points[:, 0])
    >>> @vt.checks(width, kind="descriptor", expected_failures={"rotation": "it is measured along x"})
    ... def test_width(check):
    ...     check()
    """
    check_kind(kind, (*INVARIANT_KINDS, *EQUIVARIANT_KINDS))
    named = by_name(algorithms)
    plans = _plans(kind, input, options.get("scale", True))
    added, removed = _known(include, plans), _known(exclude, plans)
    if options.pop("scale", None) is not None and "scale" not in added:
        raise InputError("scale= sets the range of a check that is not run. Add include=['scale'].")
    removed += [name for name in _ON_REQUEST if name not in added]
    plans = {name: plan for name, plan in plans.items() if name not in removed}
    if not plans:
        raise InputError("Every check is excluded, so nothing would be tested. Keep at least one.")
    taken = {name: _options_of(gate) for name, (gate, _) in plans.items()}
    for option in options:
        if option not in (offered := sorted(set().union(*taken.values()))):
            raise unknown("option", option, offered)
    reasons = _reasons(expected_failures or {}, named, plans)
    cases = []
    for algorithm_name, algorithm in named.items():
        for name, (gate, fixed) in plans.items():
            own = {option: value for option, value in options.items() if option in taken[name]}
            reason = reasons[algorithm_name].get(name)
            # A crash is an AlgorithmError, and so never an expected failure.
            marks = [pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError)] if reason else []
            check = NamedCheck(name, _with_name(algorithm, algorithm_name), gate, dataset, own | fixed)
            cases.append(pytest.param(check, id=f"{algorithm_name}-{name}", marks=marks))
    return lambda test: pytest.mark.vision(pytest.mark.parametrize("check", cases)(_must_call(test)))


def _plans(kind: str, form: str | None, scale: Any) -> dict[str, Plan]:
    """Each check that suits this kind, as a gate and the options that make it that check."""
    moves = kind in EQUIVARIANT_KINDS
    form = form or ("images" if moves else "points")
    if moves and not form.startswith("image"):
        raise InputError(f"kind={kind!r} is an output for images, but input={form!r}. Leave input out.")
    both = {"kind": kind, "input": form}
    gate: Callable[..., None] = properties.assert_equivariant if moves else properties.assert_isometry_invariant
    still = {**({"kind": kind} if moves else both), **dict.fromkeys(_MOTIONS, False)}
    plans: dict[str, Plan] = {motion: (gate, {**still, motion: True}) for motion in _MOTIONS}
    plans["scale"] = gate, {**still, "scale": scale, "lossless": False}
    if not form.startswith("image"):
        plans["order"] = properties.assert_order_invariant, both
        if kind == "distance":
            plans["subset"] = properties.assert_subset_invariant, {"input": form}
    plans["deterministic"] = properties.assert_deterministic, both
    plans["input_unchanged"] = properties.assert_input_unchanged, both
    return plans


def _options_of(gate: Callable[..., None]) -> set[str]:
    keywords = {name for name, p in inspect.signature(gate).parameters.items() if p.kind is p.KEYWORD_ONLY}
    # Determinism is exact, whatever rounding the other checks are allowed.
    exact = {"tolerance"} if gate is properties.assert_deterministic else set()
    return keywords - {*_MOTIONS, "kind", "input", "transforms", "example"} - exact


def _known(names: Iterable[str], plans: Mapping[str, Plan]) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if name not in plans:
            raise unknown("check", name, plans)
    return listed


def _reasons(expected: Any, algorithms: Iterable[str], plans: Mapping[str, Plan]) -> dict[str, dict[str, str]]:
    """For each algorithm, why each of its checks is expected to fail."""
    if not isinstance(expected, Mapping):
        raise InputError(f"expected_failures={expected!r} has no reasons. Give a dict of check names and reasons.")
    shared = {name: reason for name, reason in expected.items() if not isinstance(reason, Mapping)}
    reasons = {algorithm: dict(shared) for algorithm in algorithms}
    for algorithm in expected.keys() - shared.keys():
        if algorithm not in reasons:
            raise unknown("algorithm", algorithm, reasons)
        reasons[algorithm] |= expected[algorithm]
    for own in reasons.values():
        for name in _known(own, plans):
            if not (isinstance(own[name], str) and own[name].strip()):
                raise InputError(f"The expected failure of {name!r} has the reason {own[name]!r}. Say why it fails.")
    return reasons


def _with_name(algorithm: Any, name: str) -> Any:
    return algorithm if name_of(algorithm) == name else Algorithm(algorithm, name=name)


def _must_call(test: Test) -> Test:
    @functools.wraps(test)
    def run(*arguments: Any, check: NamedCheck, **fixtures: Any) -> Any:
        __tracebackhide__ = True
        calls = check.calls
        returned = test(*arguments, check=check, **fixtures)
        if check.calls == calls:
            pytest.fail(f"{test.__name__} never ran its check. Call check() in it.", pytrace=False)
        return returned

    return run
