"""Finding exported runs, and what `--vision-against` names."""

from pathlib import Path

from visiontest.base.errors import InputError
from visiontest.formats.git import Repository

RUN_FORMAT, RUN_VERSION, RUN_FILE = "visiontest-run", 2, "run.json"
_STAMP = len("2000-01-01_00-00-00")


def runs_in(folder: Path) -> list[Path]:
    """The oldest first. Their names are times, with a number where one second had several."""
    found = (file.parent for file in folder.glob(f"*/{RUN_FILE}"))
    return sorted(found, key=lambda run: (run.name[:_STAMP], len(run.name), run.name))


def newest_run(path: Path) -> Path:
    """Of a folder of runs; any other path is returned as it is."""
    return path if (path / RUN_FILE).is_file() else ([path, *runs_in(path)])[-1]


def exported_run(against: str) -> Path | None:
    """The run's folder, where `against` names one and not a git ref."""
    run = newest_run(Path(against).expanduser())
    return run if (run / RUN_FILE).is_file() else None


def commit_named(against: str, place: Path) -> tuple[Repository, str]:
    start = f"--vision-against {against} is no folder with an exported run"
    try:
        repository = Repository.around(place)
    except InputError as error:
        raise InputError(f"{start}, and {error}") from None
    if commit := repository.commit_at(against):
        return repository, commit
    if repository.is_shallow:
        raise InputError(
            f"{start}, and this clone is shallow and lacks such a git ref. Fetch the whole history: with "
            "`fetch-depth: 0` on GitHub, or `GIT_DEPTH: 0` on GitLab."
        )
    if repository.commit_at(remote := f"origin/{against}"):
        raise InputError(f"{start}, and no git ref. Did you mean {remote}?")
    raise InputError(f"{start}, and no git ref of {repository.root}. Check its spelling, or fetch it.")
