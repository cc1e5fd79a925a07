"""The command that writes a first test, its baseline and a workflow."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from visiontest.base.errors import unknown
from visiontest.base.settings import PYTEST

_STARTER = Path(__file__).with_name("starter")
_TASKS = ("classifier", "detector", "segmenter", "shapes", "edges", "superpixels")
_TEST, _REQUIREMENTS = "tests/test_vision.py", "requirements-vision.txt"
_UPDATE = [_TEST, "--vision-update-baselines"]


def init(
    folder: Annotated[Path, typer.Argument(help="The root of your repository.")] = Path(),
    task: Annotated[str | None, typer.Option(help=f"One of {', '.join(_TASKS)}. By default the first.")] = None,
) -> None:
    """Write a passing first test, its baseline and a GitHub Actions workflow. Files that exist are left alone."""
    if task is None and str(folder) in _TASKS and not folder.exists():  # as in `visiontest init detector`
        folder, task = Path(), str(folder)
    if (task := task or _TASKS[0]) not in _TASKS:
        raise unknown("task", task, _TASKS)
    is_new = _write(folder / _TEST, (_STARTER / f"{task}.py.txt").read_bytes())
    python = f'"{sys.version_info.major}.{sys.version_info.minor}"'
    workflow = (_STARTER / "vision.yml").read_text("utf-8").replace('"3.12"', python)
    _write(folder / ".github/workflows/vision.yml", workflow.encode())
    _write_requirements(folder)
    if is_new and not (folder / "tests/baselines/test_vision").exists():
        _write_baseline(folder)
    typer.echo(
        "\nNext:\n"
        f"  {PYTEST} {_TEST} --html=report.html --self-contained-html\n"
        f"  Put your own at YOUR MODEL and YOUR DATA in {_TEST}, and what they need in {_REQUIREMENTS}.\n"
        f"  {PYTEST} {' '.join(_UPDATE)}\n"
        "  Commit these files."
    )


def _write(target: Path, content: bytes) -> bool:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as file:
            file.write(content)
    except FileExistsError:
        typer.echo(f"Kept {target}, which already exists")
        return False
    typer.echo(f"Wrote {target}")
    return True


def _write_requirements(folder: Path) -> None:
    from visiontest.cli.origin import public_address, wheel

    requirement = f"visiontest @ {address}" if (address := public_address()) else ""
    if not requirement and not (folder / _REQUIREMENTS).exists():
        name, content = wheel()
        _write(folder / ".github" / name, content)
        typer.echo("  CI installs that wheel, since this copy of visiontest has no address that it could fetch.")
        requirement = f"./.github/{name}"
    _write(
        folder / _REQUIREMENTS, f"# What the workflow installs. Add what your model needs.\n{requirement}\n".encode()
    )


def _write_baseline(folder: Path) -> None:
    typer.echo("Running the test, for its baseline")
    command = [sys.executable, "-m", "pytest", "-q", *_UPDATE]
    environment = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        typer.echo(f"{done.stdout}{done.stderr}\nThe baseline was not written. Mend that, and run:", err=True)
        typer.echo(f"  {PYTEST} {' '.join(_UPDATE)}", err=True)
        raise typer.Exit(1)
    for file in sorted(folder.glob("tests/baselines/test_vision/*.json")):
        typer.echo(f"Wrote {file}")
