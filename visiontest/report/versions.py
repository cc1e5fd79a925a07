"""The versions that results went through: the commits of baselines, or a folder of exported runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from visiontest.base.errors import InputError, MissingData
from visiontest.core.result import Result
from visiontest.formats.git import Repository
from visiontest.formats.runs import runs_in
from visiontest.gates.references import committed_baseline
from visiontest.report.export import read_run
from visiontest.report.pairing import _by_name


class Version(NamedTuple):
    """`label` is a commit's short hash or a run's name, and `about` its date and subject, or its commit."""

    label: str
    about: str
    result: Result


Versions = dict[str, list[Version]]


def read_versions(path: Path, last: int) -> tuple[Versions, list[str]]:
    """For each baseline or test its versions, the oldest first; and what had to be left out."""
    if not path.exists():
        raise MissingData(f"{path} does not exist. Give a baseline, a folder with baselines, or a folder of runs.")
    versions, doubts = _of_runs(runs[-last:]) if (runs := runs_in(path)) else _of_baselines(path, last)
    if not versions:
        found = f"{path} holds no committed baseline, and no exported run with a result."
        raise MissingData(" ".join([found, *doubts, "Commit the baselines, or name their folder."]))
    return versions, doubts


def _of_runs(runs: list[Path]) -> tuple[Versions, list[str]]:
    versions: Versions = {}
    doubts = []
    for run in runs:
        try:
            record = read_run(run)
        except (InputError, MissingData) as error:
            doubts.append(f"Left out: {error}")
            continue
        for name, key in _by_name(record).items():
            result = record.results[key].result
            commit = result.provenance.get("commit")
            versions.setdefault(name, []).append(Version(run.name, f"commit {commit}" if commit else "", result))
    # Tests that share a fixture have one history.
    names = {tuple(id(version.result) for version in own): name for name, own in reversed(versions.items())}
    return {name: versions[name] for name in sorted(names.values())}, doubts


def _of_baselines(path: Path, last: int) -> tuple[Versions, list[str]]:
    repository = Repository.around(path)
    doubts = ["This clone is shallow, so older commits are missing. Run: git fetch --unshallow"]
    doubts = doubts if repository.is_shallow else []
    versions: Versions = {}
    for file in _committed_baselines(repository, path):
        name = repository.name_of(file)
        form = ["--first-parent", "--no-show-signature", "--no-follow", "--format=%h %cs %s", f"--max-count={last}"]
        for line in reversed(repository.text("log", *form, "--", name).split("\n")):
            commit, _, about = line.partition(" ")
            try:
                if (result := committed_baseline(repository, commit, file)) is not None:
                    versions.setdefault(name, []).append(Version(commit, about, result))
            except InputError as error:
                doubts.append(f"Left out: {error}")
    return versions, doubts


def _committed_baselines(repository: Repository, path: Path) -> Iterator[Path]:
    if (head := repository.commit_at("HEAD")) is not None:
        wanted = ["--fixed-strings", '"format": "visiontest-baseline"', head, "--", repository.name_of(path)]
        names = (found.removeprefix(f"{head}:") for found in repository.text("grep", "-lz", *wanted).split("\0"))
        yield from (repository.root / name for name in names if name.endswith(".json"))
