"""A folder in which a test runs pytest as a user would, in another process.

It has the few methods of pytest's `Pytester` that these tests need. That class also runs pytest in its own process, and
so forgets every module imported during a test, which compiled ones do not survive.
"""

import os
import subprocess
import sys
import textwrap
import time

import pytest


class InnerPytest:
    def __init__(self, path, test_name, temporary):
        self.path, self._test_name, self._temporary = path, test_name, temporary

    def makepyfile(self, source=None, **named):
        """A source without a name gets the test's. Returns the first file."""
        named = named if source is None else {self._test_name: source, **named}
        return [self._write(f"{name}.py", text) for name, text in named.items()][0]  # noqa: RUF015

    def makeconftest(self, source):
        return self._write("conftest.py", source)

    def makeini(self, text):
        return self._write("tox.ini", text)

    def runpytest_subprocess(self, *arguments, timeout=None):
        return self.run(sys.executable, "-m", "pytest", f"--basetemp={self._temporary}", *arguments, timeout=timeout)

    def run(self, *command, stdin=b"", timeout=None):
        paths = os.pathsep.join(filter(None, [str(self.path.cwd()), os.environ.get("PYTHONPATH")]))
        start = time.monotonic()
        done = subprocess.run(
            command, input=stdin, capture_output=True, timeout=timeout, env=os.environ | {"PYTHONPATH": paths}
        )
        out, err = (stream.decode("utf-8") for stream in (done.stdout, done.stderr))
        print(out, err, sep="\n")  # shown if the test fails
        return pytest.RunResult(done.returncode, out.splitlines(), err.splitlines(), time.monotonic() - start)

    def _write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).strip(), "utf-8")
        return file
