"""Print pip constraints that hold each dependency at the lowest version that pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

for requirement in tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]:
    print(re.sub(r">=([^,]+).*", r"==\1", requirement))
