"""The option that runs a user's own code first, so that its reductions are registered."""

import importlib
import runpy
import sys
from pathlib import Path
from typing import Annotated

import typer

from visiontest.base.errors import InputError

_HELP = "A module or .py file that calls vt.register_reduction. Intervals and paired tests of such scores need it."
Imports = Annotated[list[str] | None, typer.Option("--import", metavar="MODULE", help=_HELP)]


def import_all(modules: list[str] | None) -> None:
    for module in modules or ():
        is_file = module.endswith(".py")
        sys.path[:0] = [str(Path(module).parent.absolute()), str(Path.cwd())] if is_file else [str(Path.cwd())]
        try:
            if is_file:
                runpy.run_path(module)
            else:
                importlib.import_module(module)
        except Exception as error:
            raise InputError(f"--import {module} failed with {error!r}. Give a module's name or a .py file.") from None
