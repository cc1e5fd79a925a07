"""What a baseline holds, and whether a result can be compared with it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.fingerprints import still_holds
from visiontest.core.result import Result
from visiontest.core.result_file import BASELINE_FORMAT, encode_measurements
from visiontest.core.searched import kept_details
from visiontest.core.where import in_words, where_key
from visiontest.formats.atomic import write_atomically
from visiontest.formats.documents import LineByLine, dump_document
from visiontest.gates.outcome import flag_problems, require_result


def save_baseline(result: Result, path: str | Path, /, *, metrics: Sequence[str] | None = None) -> None:
    """Write a baseline from a script. Under pytest, use `--vision-update-baselines` instead.

    Parameters
    ----------
    result : Result
        The scores that `assert_no_regression` is to hold later ones against.
    path : str or Path
        The JSON file. One that exists is replaced.
    metrics : list of str, optional
        Which to keep; give the gate the same. By default all that have a direction, except timings, those that need a
        cut-off, and `calibration_error`.

    Raises
    ------
    InputError
        If one of these metrics is flagged, or has no direction.

    Examples
    --------
    >>> builder = vt.ResultBuilder("demo", vt.Dataset([vt.Item("a")]), {"error": vt.Metric(better="lower")}, seed=0)
    >>> builder.add("error", "a", 10, algorithm="mine")
    >>> vt.save_baseline(builder.build(), "baseline.json")
    >>> vt.load_result("baseline.json").score("error")
    10.0
    """
    require_result(result)
    names = gated_metrics(result, metrics)
    if problems := flag_problems(result, names):
        raise InputError(f"{path} was not written, because no gate could pass on this result. {problems[0]}")
    write_atomically(Path(path), baseline_text(result, names))


def gated_metrics(result: Result, metrics: Sequence[str] | None) -> list[str]:
    """Those asked for; by default, all that have a direction and do not depend on the machine."""
    if metrics is None:
        names = [
            name for name, m in result.metrics.items() if m.better and m.in_baseline and not (m.timing or m.cutoff)
        ]
    else:
        names = [metrics] if isinstance(metrics, str) else list(metrics)
    for name in names:
        if result.cells(name)[0].metric.better is None:
            raise InputError(
                f"{name!r} has no better direction, so it cannot regress. Use assert_at_least or assert_at_most."
            )
    if not names:
        raise InputError(f"There is no metric to compare. Pass metrics=[...] from {listing(result.metrics)}.")
    return names


def condensed(result: Result, metrics: Sequence[str]) -> Result:
    """With these metrics as a baseline holds them."""
    own = {name: tuple(cell.condensed for cell in result._cells[name]) for name in metrics if name in result._cells}
    return replace(result, _cells={**result._cells, **own})


def baseline_text(result: Result, metrics: Sequence[str]) -> str:
    result = condensed(result, metrics)
    cells = {name: sorted(result.cells(name), key=lambda cell: where_key(cell.where)) for name in sorted(metrics)}
    # Flags here concern other metrics only.
    document = encode_measurements(replace(result, flags=()), cells, BASELINE_FORMAT, digits=10)
    if details := kept_details(result):
        document["details"] = LineByLine({key: LineByLine(entries) for key, entries in details.items()})
    return dump_document(document)


def differences(baseline: Result, result: Result, metrics: Sequence[str]) -> list[str]:
    """Why the two did not measure the same thing; empty if they did."""
    old, new = baseline._study, result._study
    facts = [
        ("protocol", old.protocol, new.protocol),
        ("protocol version", old.version, new.version),
        ("seed", old.seed, new.seed),
    ]
    facts += [(f"option {key}", old.recipe.get(key), new.recipe.get(key)) for key in {**old.recipe, **new.recipe}]
    found = [change for fact in facts for change in _changes(*fact)]
    found += _gone_and_new("item", list(old.items), list(new.items)) or _gone_and_new("item", baseline.ids, result.ids)
    recorded = {item_id: old.items.get(item_id, item).fingerprint for item_id, item in new.items.items()}
    if changed := [i for i, item in new.items.items() if not still_holds(recorded[i], item.fingerprint)]:
        found.append(
            f"the dataset's content or labels changed for {counted(len(changed), 'item')} ({listing(changed, 4)})"
        )
    if not set(baseline.algorithms) & set(result.algorithms) and baseline.algorithms:
        was, now_is = listing(baseline.algorithms), listing(result.algorithms)
        found.append(f"the algorithm was named {was} and is named {now_is}; to compare them, give them one name")
    if found:
        return found
    for name in metrics:
        try:
            before = {where_key(cell.where): cell for cell in baseline.cells(name)}
        except InputError:
            found.append(f"the metric {name} is new")
            continue
        now = {where_key(cell.where): cell for cell in result.cells(name)}
        if cells := _gone_and_new(
            "cell", *([in_words(dict(sorted(c.where.items()))) for c in side.values()] for side in (before, now))
        ):
            found += [reason for reason in cells if reason not in found]
        elif (
            other := next((key for key, cell in now.items() if cell.mean_of != before[key].mean_of), None)
        ) is not None:
            was, now_is = (listing(side[other].mean_of, 4) for side in (before, now))
            found.append(f"{name} was a mean over ({was}), and is over ({now_is})")
        elif any(set(cell.ids) != set(before[key].ids) for key, cell in now.items()):
            found.append(f"{name} covers other items than it did")
        elif (
            len(
                {
                    repr((c.metric.better, c.metric.reduction, json.dumps(c.metric.options, sort_keys=True)))
                    for c in (*before.values(), *now.values())
                }
            )
            > 1
        ):
            found.append(f"the definition of {name} changed")
    return found


def _changes(what: str, was: object, now: object) -> list[str]:
    """Dicts that are too long to show are taken apart, since their starts may look alike."""
    if still_holds(was, now):
        return []
    if isinstance(was, dict) and isinstance(now, dict) and "…" in _brief(was) + _brief(now):
        parts = [change for key in {**was, **now} for change in _changes(f"{what}/{key}", was.get(key), now.get(key))]
        if parts:
            return parts
    return [f"the {what} was {_brief(was)} and is {_brief(now)}"]


def _gone_and_new(noun: str, before: Sequence[str], now: Sequence[str]) -> list[str]:
    had, has = set(before), set(now)
    changes = {"gone": [x for x in before if x not in has], "new": [x for x in now if x not in had]}
    return [
        f"{counted(len(some), noun)} {'is' if len(some) == 1 else 'are'} {how} ({listing(some, 3)})"
        for how, some in changes.items()
        if some
    ]


def _brief(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}…"
