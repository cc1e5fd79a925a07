"""The command that writes a first test and a workflow."""

from pathlib import Path
from typing import Annotated

import typer

_STARTER = Path(__file__).with_name("starter")
_FILES = {"tests/test_vision.py": "test_vision.py.txt", ".github/workflows/vision.yml": "vision.yml"}


def init(folder: Annotated[Path, typer.Argument(help="The root of your repository.")] = Path()) -> None:
    """Write a working first test and a GitHub Actions workflow. Files that exist are left alone."""
    for name, source in _FILES.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as file:
                file.write((_STARTER / source).read_bytes())
        except FileExistsError:
            typer.echo(f"Kept {target}, which already exists")
        else:
            typer.echo(f"Wrote {target}")
    typer.echo(
        "\nNext:\n"
        "  pytest tests/test_vision.py --vision-update-baselines     then commit tests/baselines/\n"
        "  pytest tests/test_vision.py --html=report.html --self-contained-html\n"
        "The workflow installs requirements.txt: list visiontest there, as you installed it here."
    )
