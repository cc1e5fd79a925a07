"""Where a test's baselines lie."""

import re
from pathlib import Path

from visiontest.base.run import CurrentTest
from visiontest.core.recipes import short_digest


def default_path(test: CurrentTest, name: str | None) -> Path:
    """`baselines/<test file>/<test name>.json` beside the test; a hash keeps unusual names apart on any file system."""
    wanted = test.name.replace("::", ".") + (f".{name}" if name is not None else "")
    safe = file_stem(wanted)
    if safe != wanted or re.search(r"\[.*[A-Z]", wanted) or (name or "") != (name or "").lower():
        safe += f"-{short_digest(wanted)[:8]}"
    return test.path.parent / "baselines" / test.path.stem / f"{safe}.json"


def file_stem(test_name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.\[\]=+-]", "_", test_name.replace("::", "."))[:100]
