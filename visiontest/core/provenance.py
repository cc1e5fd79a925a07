"""What a result was measured with. It is recorded and shown, and never blocks a comparison."""

import functools
import platform
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from visiontest.base.run import current_run

# Other libraries are recorded where the run has imported them.
_OPTIONAL = {"numba": "numba", "cv2": "opencv", "torch": "torch", "jax": "jax", "sklearn": "scikit-learn"}


def provenance() -> dict[str, str]:
    test = current_run().test
    facts = {**_commit(test.path.parent if test else Path.cwd()), **_environment()}
    for module, name in _OPTIONAL.items():
        if version := getattr(sys.modules.get(module), "__version__", None):
            facts[name] = str(version)
    return facts


@functools.cache
def _environment() -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("visiontest", "numpy", "scipy", "scikit-image", "pillow")}
    return {"python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}", **versions}


@functools.cache
def _commit(folder: Path) -> dict[str, str]:
    command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        answer = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return {}
    return {"commit": answer.stdout.strip()}
