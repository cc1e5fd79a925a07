"""What a run may be told from outside: the command line, an ini file or `configure`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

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

    @property
    def is_partial(self) -> bool:
        """Whether protocols run only some of their items or conditions."""
        return self.sample is not None or self.only is not None

    @property
    def data_dir(self) -> Path:
        """The folder that holds one subfolder for each named dataset."""
        chosen = self.data or os.environ.get("VISIONTEST_DATA")
        return Path(chosen).expanduser() if chosen else cache_dir() / "data"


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
