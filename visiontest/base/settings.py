"""What a run may be told from outside: the command line, an ini file or `configure`."""

import csv
import io
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    data: str | Path | None = None
    download: bool = False
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    against: str | None = None
    sample: int | None = None
    only: str | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        check_seed(self.seed)
        check_jobs(self.jobs)
        if self.sample is not None and (type(self.sample) is not int or self.sample < 1):
            raise InputError(f"A sample of {self.sample!r} items would test nothing. Give a whole number of 1 or more.")
        self.case  # noqa: B018  it raises for text that names no case

    @property
    def case(self) -> dict[str, list[str]]:
        """The values that `only` names for each axis. It is a row of CSV, so a part with a comma is quoted."""
        case: dict[str, list[str]] = {}
        if self.only is None:
            return case
        for part in next(csv.reader(io.StringIO(self.only, newline=""), skipinitialspace=True), [""]):
            axis, equals, value = part.partition("=")
            if not (axis and equals):
                raise InputError(
                    f"--vision-only has the part {part!r}, which is not NAME=VALUE. Write a case as "
                    """degradation=jpeg,severity=4,item=cat, and a part that holds a comma as "item=a,b"."""
                )
            case.setdefault(axis.strip(), []).append(value)
        return case

    @property
    def is_whole(self) -> bool:
        """Neither partial nor dry, so that the run may write baselines."""
        return not (self.is_partial or self.dry_run)

    @property
    def is_partial(self) -> bool:
        """Whether protocols run only some of their items or conditions."""
        return self.sample is not None or self.only is not None

    @property
    def data_dir(self) -> Path:
        """The folder that holds one subfolder for each named dataset."""
        chosen = self.data or os.environ.get("VISIONTEST_DATA")
        return Path(chosen).expanduser() if chosen else cache_dir() / "data"


RERUN_PREFIX = "Rerun with: "
# How printed commands begin. A bare `pytest` would not find a model in the current folder.
PYTEST = "python -m pytest"


def case_text(case: Mapping[str, Any]) -> str:
    """As `--vision-only` takes it. A list stands for several values."""
    parts = [f"{axis}={one}" for axis, own in case.items() for one in (own if isinstance(own, list) else [own])]
    csv.writer(row := io.StringIO()).writerow(parts)
    return row.getvalue().removesuffix("\r\n")


def cache_dir() -> Path:
    """Where renders, contours and unpacked archives are kept between runs."""
    if chosen := os.environ.get("VISIONTEST_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs

    with suppress(RuntimeError):
        if (usual := platformdirs.user_cache_path("visiontest", appauthor=False)).parts[0] != "~":
            return usual
    # A container's user may have no home. Nothing can be written here, so nothing is kept.
    return Path(os.devnull, "visiontest")


def check_seed(seed: object) -> None:
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise InputError(f"seed={seed!r} is not a whole number. Pass an integer, such as seed=0.")


def check_jobs(jobs: object) -> None:
    if jobs is not None and (not isinstance(jobs, int) or (jobs < 1 and jobs != -1)):
        raise InputError(
            f"jobs={jobs!r} is not a number of workers. Pass 1 or more, -1 for every core, "
            "or leave it out to start workers only where they pay."
        )
