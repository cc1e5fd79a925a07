"""Writing the baselines that tests have staged, and finding those that no test uses."""

from collections.abc import Mapping
from pathlib import Path

from visiontest.base.errors import InputError, counted, listing
from visiontest.core.result_file import BASELINE_FORMAT
from visiontest.formats.atomic import write_atomically
from visiontest.gates.baseline_file import file_stem
from visiontest.gates.regression import shown_path
from visiontest.report.record import GateRecord, RunRecord


def write_staged(record: RunRecord, states: Mapping[str, str], *, cut_short: bool) -> list[str]:
    """Write the baselines of the tests that passed, unless something in the run raised an error."""
    staged: dict[Path, list[GateRecord]] = {}
    for gate in record.gates:
        if "text" in gate.outcome.baseline:
            staged.setdefault(Path(gate.outcome.baseline["path"]), []).append(gate)
    errored = sorted(test for test, state in states.items() if state == "errored")
    if errored or cut_short:
        cause = f"{listing(errored, 3)} raised an error" if errored else "the run was cut short"
        return [f"No baseline was written, because {cause}. Mend or deselect that, and run again."]
    for path, gates in staged.items():
        if len({gate.outcome.baseline["text"] for gate in gates}) > 1:
            tests = listing(gate.test for gate in gates)
            raise InputError(
                f"No baseline was written: {tests} would write different results to {path}. Give each its own."
            )
    lines = []
    for path, (gate, *_) in sorted(staged.items()):
        if states.get(gate.test) != "passed":
            lines.append(f"Not written, because its test did not pass: {shown_path(path)}")
            continue
        write_atomically(path, gate.outcome.baseline["text"])
        lines.append(f"Wrote {shown_path(path)}: {gate.outcome.baseline['change']}")
    return lines or ["No baseline changed."]


def stale_lines(record: RunRecord, states: Mapping[str, str], root: Path) -> list[str]:
    """After a full run: baselines beside the tests that ran, whose own test or file is gone."""
    used = {Path(gate.outcome.baseline["path"]) for gate in record.gates if "path" in gate.outcome.baseline}
    # A test that was skipped or failed may not have reached its gate.
    unfinished: dict[Path, list[str]] = {}
    for test, state in states.items():
        file, _, name = test.partition("::")
        unfinished.setdefault(root / file, []).extend([file_stem(name)] * (state != "passed"))
    stale = []
    for folder in {file.parent for file in unfinished}:
        for path in sorted(folder.glob("baselines/*/*.json")):
            owner = folder / f"{path.parent.name}.py"
            accounted = not owner.exists() or (
                owner in unfinished and not path.name.startswith(tuple(unfinished[owner]))
            )
            if accounted and path not in used and BASELINE_FORMAT.encode() in path.read_bytes()[:200]:
                stale.append(f"  {shown_path(path)}")
    return (
        [f"{counted(len(stale), 'stale baseline')} that no test uses; delete or rename:", *sorted(stale)]
        if stale
        else []
    )
