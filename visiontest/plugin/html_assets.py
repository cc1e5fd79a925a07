"""Where the report's styles and pictures go, when pytest-html writes a page with separate files."""

import os
from pathlib import Path

import pytest

from visiontest.report.assets import Assets


def assets_for(config: pytest.Config) -> Assets:
    if config.getoption("self_contained_html", False):
        return Assets()
    return Assets(config.invocation_params.dir / Path(os.path.expandvars(config.getoption("htmlpath"))).expanduser())
