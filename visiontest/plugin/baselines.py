"""Writing the baselines that tests have staged, and finding those that no test uses."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.baseline_paths import file_stem
from visiontest.formats.atomic import write_atomically
from visiontest.formats.documents import read_document
from visiontest.formats.runs import RUN_FILE, RUN_FORMAT, RUN_VERSION, commit_named, exported_run
from visiontest.gates.regression import shown_path
from visiontest.gates.updating import not_written
from visiontest.plugin.identity import baselines_in
from visiontest.report.record import GateRecord, RunRecord

_MOST_DROPS = 8


def write_staged(record: RunRecord, states: Mapping[str, str], lines: list[str], *, cut_short: bool) -> None:
    """Write the baselines of the tests that passed, unless something in the run raised an error.

    `lines` is told of every file, also where an error or Ctrl-C stops the writing.
    """
    staged: dict[Path, list[GateRecord]] = {}
    for gate in record.gates:
        if "text" in gate.outcome.baseline:
            staged.setdefault(Path(gate.outcome.baseline["path"]), []).append(gate)
    errored = sorted(test for test, state in states.items() if state == "errored")
    if errored or cut_short:
        cause = f"{listing(errored, 3)} raised an error" if errored else "the run was cut short"
        lines.append(f"No baseline was written, because {cause}. Mend or deselect that, and run again.")
        record.warnings.append("no baseline was written")
        _correct_verdicts(record, staged, cause)
        return
    for path, gates in staged.items():
        if len({gate.outcome.baseline["text"] for gate in gates}) > 1:
            tests = listing(gate.test for gate in gates)
            _correct_verdicts(record, staged, f"two tests would write different results to {shown_path(path)}")
            raise InputError(
                f"No baseline was written: {tests} would write different results to {path}. Give each its own."
            )
    ready = {}
    for path, (gate, *_) in sorted(staged.items()):
        if states.get(gate.test) == "passed":
            ready[path] = gate.outcome.baseline
        else:
            lines.append(f"Not written, because its test did not pass: {shown_path(path)}")
            _correct_verdicts(record, [path], "its test did not pass")
    try:
        for path, baseline in ready.items():
            write_atomically(path, baseline["text"])
    finally:
        # The files are asked, since Ctrl-C can come between writing one and noting it.
        for path, baseline in ready.items():
            if _holds(path, baseline["text"]):
                lines.append(f"Wrote {shown_path(path)}: {baseline['change']}")
                lines += _got_worse(baseline["worse"])
            else:
                lines.append(f"Not written, because the writing was stopped: {shown_path(path)}")
                _correct_verdicts(record, [path], "the writing was stopped")
    if not staged:
        lines.append("No baseline changed.")


def _got_worse(drops: Sequence[str]) -> list[str]:
    more = [f"  and {len(drops) - _MOST_DROPS} more got worse"] if len(drops) > _MOST_DROPS else []
    return [*(f"  worse, {drop}" for drop in drops[:_MOST_DROPS]), *more]


def _correct_verdicts(record: RunRecord, paths: Collection[Path], cause: str) -> None:
    """The gates that staged these files said that they were updated."""
    for index, gate in enumerate(record.gates):
        if "text" in gate.outcome.baseline and Path(gate.outcome.baseline["path"]) in paths:
            record.gates[index] = replace(gate, outcome=not_written(gate.outcome, cause))


def _holds(path: Path, text: str) -> bool:
    try:
        return path.read_bytes() == text.encode("utf-8", "replace")
    except OSError:
        return False


def stale_lines(record: RunRecord, states: Mapping[str, str], root: Path) -> list[str]:
    """After a full run: baselines beside the tests that ran, whose own test or file is gone."""
    owns = (own for folder in _folders(states, root) for own in folder.glob("baselines/*/"))
    stale = _unused([path for own in owns for path in baselines_in(own)], record, states, root)
    heading = f"{counted(len(stale), 'stale baseline')} that no test uses; delete or rename:"
    return [heading, *sorted(f"  {shown_path(path)}" for path in stale)] if stale else []


def removed_gates(against: str, record: RunRecord, states: Mapping[str, str], root: Path) -> list[str]:
    """After a full run: the gates that `against` had beside these tests. Renaming one must not make it a new one."""
    if (run := exported_run(against)) is not None:
        gates = read_document(run / RUN_FILE, {RUN_FORMAT: RUN_VERSION})["gates"]
        held = {(gate["test"], PureWindowsPath(path).name) for gate in gates if (path := gate["baseline"].get("path"))}
        held -= {(gate.test, Path(gate.outcome.baseline.get("path", "")).name) for gate in record.gates}
        files = {test.partition("::")[0] for test in states}
        return sorted(
            f"{test} ({name})"
            for test, name in held
            # A file that was skipped as a whole has a state of its own.
            if states.get(test, states.get(file := test.partition("::")[0], "passed")) == "passed"
            and (file in files or not (root / file).exists())
        )
    repository, commit = commit_named(against, root)
    committed = [
        folder / path.relative_to(folder.resolve())
        for folder in _folders(states, root)
        if folder.resolve().is_relative_to(repository.root)
        for path in repository.files(commit, folder / "baselines")
        if path.suffix == ".json" and path.parent.parent == folder.resolve() / "baselines"
    ]
    unused = _unused(committed, record, states, root)
    return sorted(
        shown_path(p) for p in unused if b"visiontest-baseline" in (repository.content(commit, p) or b"")[:200]
    )


def _folders(states: Mapping[str, str], root: Path) -> set[Path]:
    return {(root / test.partition("::")[0]).parent for test in states}


def _unused(baselines: Sequence[Path], record: RunRecord, states: Mapping[str, str], root: Path) -> list[Path]:
    used = {Path(gate.outcome.baseline["path"]) for gate in record.gates if "path" in gate.outcome.baseline}
    # A test that was skipped, left out or failed may not have reached its gate.
    unfinished: dict[Path, list[str]] = {}
    for test, state in states.items():
        # Where a worker died, the name may still end in its xdist group.
        file, _, name = test.partition("::")
        unfinished.setdefault(root / file, []).extend([file_stem(name.partition("@")[0])] if state != "passed" else [])

    def is_accounted_for(path: Path) -> bool:
        owner = path.parents[2] / f"{path.parent.name}.py"
        return not owner.exists() or (owner in unfinished and not path.name.startswith(tuple(unfinished[owner])))

    return [path for path in baselines if path not in used and is_accounted_for(path)]
