"""Print every speed and memory ratio. Names narrow it: python benchmarks/run_all.py edges retrieval"""

import subprocess
import sys
from pathlib import Path


def main(names):
    scripts = {path.stem.removeprefix("bench_"): path for path in sorted(Path(__file__).parent.glob("bench_*.py"))}
    if unknown := set(names) - scripts.keys():
        sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(scripts)}.")
    broken = []
    for name in names or scripts:
        print(f"\n{name}", flush=True)
        # Each has its own process, so that one's imports and memory do not count against the next.
        if subprocess.run([sys.executable, scripts[name]]).returncode:
            broken.append(name)
    sys.exit(f"These did not finish: {', '.join(broken)}" if broken else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
