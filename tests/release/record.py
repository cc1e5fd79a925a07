"""Record what the installed visiontest offers and measures: python tests/release/record.py FOLDER"""

import inspect
import json
import runpy
import sys
from pathlib import Path

import visiontest as vt

HERE = Path(__file__).parent
SCENARIOS = runpy.run_path(str(HERE / "scenarios.py"), run_name="scenarios")


def handed_out():
    """Objects that users get without naming their classes."""
    cases, shapes = [], SCENARIOS["shapes"]()
    metric = vt.Metric(lambda output, case: cases.append(case) or output, better="higher")
    rivals = {"mean": lambda image: image.mean(), "spread": lambda image: image.std()}
    result = vt.evaluate.sweep(rivals, shapes, metrics=[metric], degradations="fog", severities=[0, 1], jobs=1)
    runner, failed = vt.Runner(rivals), SCENARIOS["sweep_failures"]()
    return {
        "a case": cases[0],
        "a runner": runner,
        "a caller": runner.callers["mean"],
        "a call": runner.callers["mean"](shapes[0].image, item=shapes[0]),
        "a result": result,
        "a cell": result.cells("score")[0],
        "a failure": failed.failures[0],
        "a ranking": result.ranking("score", across="severity"),
        "an item": shapes[0],
        "a dataset": shapes,
        "a degraded image": vt.degradations.fog.apply(shapes[0].image, 1),
    }


def parameters(function):
    """Each as "name kind default"."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    shown = [(p, "required" if p.default is p.empty else repr(p.default)) for p in found if p.name[0] != "_"]
    return [f"{p.name} {p.kind.name} {'...' if '<' in default else default}" for p, default in shown]


def surface():
    """The parameters of every public name and of its members; none for what is not called."""
    named = dict(runpy.run_path(str(HERE.parents[1] / "docs" / "make_api.py"))["public_names"]())
    found = {}
    for name, thing in (named | handed_out()).items():
        if name in named or callable(thing):
            found[name] = parameters(thing)
        if inspect.isfunction(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
            continue
        for member in dir(thing) if inspect.isclass(thing) or name not in named else ():
            if member[0] != "_" and not (isinstance(thing, tuple) and hasattr(tuple, member)):
                is_method = inspect.isfunction(inspect.getattr_static(thing, member))
                is_method |= isinstance(inspect.getattr_static(thing, member), classmethod)
                found[f"{name}.{member}"] = parameters(getattr(thing, member)) if is_method else []
    return found


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"{json.dumps(name)}: {json.dumps(listed)}" for name, listed in surface().items()]
    (folder / "signatures.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    for name, run in SCENARIOS["SCENARIOS"].items():
        result = run()
        result.save(folder / f"{name}.result.json")
        vt.save_baseline(result, folder / f"{name}.baseline.json")
