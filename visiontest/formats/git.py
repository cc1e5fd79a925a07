"""Files as they were committed to a git repository."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from visiontest.base.errors import InputError


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, path: Path) -> "Repository":
        folder = next(place for place in (path, *path.absolute().parents) if place.is_dir())
        return cls(Path(cls(folder).text("rev-parse", "--show-toplevel")).resolve())

    @property
    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def commit_at(self, ref: str) -> str | None:
        return self.text("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}") or None

    def files(self, commit: str, under: Path) -> list[Path]:
        listed = self.text("ls-tree", "-r", "-z", "--name-only", commit, "--", self.name_of(under))
        return [self.root / name for name in listed.split("\0") if name]

    def content(self, commit: str, file: Path) -> bytes | None:
        """As a checkout would give it, so also from Git LFS. None where the commit lacks the file."""
        if not self.files(commit, file):
            return None
        return self.output("cat-file", "--filters", f"{commit}:{self.name_of(file)}")

    def name_of(self, path: Path) -> str:
        if not (resolved := path.resolve()).is_relative_to(self.root):
            raise InputError(f"{path} lies outside the git repository {self.root}. Move it there, and commit it.")
        return resolved.relative_to(self.root).as_posix()

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.output(*arguments)).rstrip("\n")

    def output(self, *arguments: str) -> bytes:
        """Empty where git finds nothing."""
        command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
        try:
            done = subprocess.run(command, cwd=self.root, capture_output=True, check=False)
        except FileNotFoundError:
            raise InputError("git was not found. Install it, or put it on the PATH.") from None
        if done.returncode and done.stderr:
            raise InputError(f"git cannot read {self.root}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout
