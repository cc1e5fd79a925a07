"""Command-line options and ini keys. The command line wins, then the environment, then the ini file."""

import os
from typing import Any

import pytest

from visiontest.base.errors import InputError
from visiontest.base.settings import Settings

_VALUES = {
    "data": ("DIR", "the folder that holds the named datasets (also VISIONTEST_DATA)"),
    "seed": ("N", "the seed of every degradation and sample (default: 0)"),
    "jobs": ("N", "worker processes for each test; -1 for every core (default: as many as pay)"),
    "scheduler": ("ADDRESS", "run on the Dask cluster with this scheduler"),
    "summary": ("FILE.md", "write verdicts and changes as Markdown, sized for a pull-request comment"),
    "export": ("DIR", "export results, tables and charts into a new subfolder of DIR"),
}


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("visiontest", "benchmarks of vision algorithms")
    for name, (metavar, text) in _VALUES.items():
        group.addoption(f"--vision-{name}", metavar=metavar, help=text)
        parser.addini(f"vision_{name}", text, default="")
    download = "fetch a missing dataset from its publisher and check its hash"
    group.addoption("--vision-download", action="store_true", help=download)
    parser.addini("vision_download", download, type="bool", default=False)
    against = "hold assert_no_regression to the baselines at this git ref, or to the run exported in this folder"
    group.addoption("--vision-against", metavar="REF|DIR", help=against)
    # These have no ini key: left on, they would weaken every gate.
    group.addoption("--vision-sample", metavar="N", type=int, help="run a seeded sample of N items of each dataset")
    group.addoption("--vision-only", metavar="CASE", help='run one case, as in "degradation=jpeg,severity=4,item=cat"')
    group.addoption("--vision-dry-run", action="store_true", help="count each test's calls, and estimate their time")
    group.addoption("--vision-update-baselines", action="store_true", help="write baselines instead of checking them")


def path_option(config: pytest.Config, name: str) -> Any:
    """A path on the command line starts from where pytest was called; one in an ini file, from that file."""
    given = config.getoption(f"vision_{name}") or (name == "data" and os.environ.get("VISIONTEST_DATA"))
    if given:
        return config.invocation_params.dir / os.path.expanduser(given)  # noqa: PTH111
    if given := config.getini(f"vision_{name}"):
        return (config.inipath.parent if config.inipath else config.rootpath) / os.path.expanduser(given)  # noqa: PTH111
    return None


def read_settings(config: pytest.Config) -> Settings:
    def text(name: str) -> Any:
        return config.getoption(f"vision_{name}") or config.getini(f"vision_{name}") or None

    def whole_number(name: str) -> int | None:
        try:
            return None if text(name) is None else int(text(name))
        except ValueError:
            raise InputError(f"--vision-{name} is {text(name)!r}. Give a whole number.") from None

    try:
        return Settings(
            data=path_option(config, "data"),
            download=bool(text("download")),
            seed=whole_number("seed") or 0,
            jobs=whole_number("jobs"),
            scheduler=text("scheduler"),
            **{name: config.getoption(f"vision_{name}") for name in ("against", "sample", "only", "dry_run")},
        )
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


def wants_html(config: pytest.Config) -> bool:
    return bool(config.getoption("htmlpath", None))
