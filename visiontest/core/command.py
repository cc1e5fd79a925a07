"""A program in any language as an algorithm."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from visiontest.base.errors import InputError, listing
from visiontest.base.orphans import end_with_this_process, kill_group
from visiontest.formats.images import MAP_SUFFIXES, read_map
from visiontest.formats.text import read_numbers

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Command:
    """An algorithm that runs a program once for each call, without a shell.

    Parameters
    ----------
    arguments : list of str or Path
        The program and its arguments. In them, `{input}` is a file with the first input and `{output}` the file that
        the program writes. A second input is `{input2}`: a file for an array, else its value, as for `n_segments`.
        `{sigma}` is the value of the parameter `sigma`. Without `{output}`, what the program prints is the answer: a
        number where it reads as one, else text.
    input_suffix : str
        The type of file that images travel in. Use `".tif"` or `".npy"` for floats and 16-bit color. Points, as N×2
        floats, travel as text with `x y` on each line, unless this is `".npy"`.
    output_suffix : str
        The type of file that the program writes: an image, `".npy"`, `".mat"`, or a `".txt"` or `".csv"` table of
        numbers.

    Examples
    --------
    >>> import sys
    >>> script = "import sys; print(len(open(sys.argv[1]).readlines()))"
    >>> count_points = vt.Command([sys.executable, "-c", script, "{input}"])
    >>> count_points(np.array([[0.0, 0.0], [4.0, 0.0], [0.0, 3.0]]))
    3
    """

    def __init__(
        self, arguments: Sequence[str | os.PathLike[str]], *, input_suffix: str = ".png", output_suffix: str = ".png"
    ) -> None:
        if isinstance(arguments, str) or not arguments:
            raise InputError(
                f"Command({arguments!r}) needs a list, as no shell splits it: ['./detect', '{{input}}', '{{output}}']."
            )
        program, *rest = (os.fspath(argument) for argument in arguments)
        if (found := shutil.which(program)) is None:
            raise InputError(
                f"The program {program!r} was not found, or is not executable. Build it, or correct the path."
            )
        if not any("{input}" in argument for argument in rest):
            raise InputError(f"The command for {program!r} never gets its input. Put '{{input}}' among its arguments.")
        self.arguments = [str(Path(found).absolute()), *rest]
        self.input_suffix, self.output_suffix = input_suffix, output_suffix
        self.name = Path(program).stem

    def __call__(self, *inputs: Any, **parameters: Any) -> Any:
        used = {name for argument in self.arguments[1:] for name in _PLACEHOLDER.findall(argument)}
        # The folder's name is random and the files' names are fixed, so neither tells which item this is.
        with tempfile.TemporaryDirectory(prefix="visiontest-") as folder:
            output = Path(folder, f"output{self.output_suffix}")
            values = {name: str(value) for name, value in parameters.items()}
            for number, data in enumerate(inputs, 1):
                name = "input" if number == 1 else f"input{number}"
                values[name] = str(self._write(data, Path(folder, name)) if isinstance(data, np.ndarray) else data)
            if unused := values.keys() - used:
                raise InputError(
                    f"The command has no place for {listing(sorted(unused))}. Add each in braces to its arguments."
                )
            values["output"] = str(output)
            filled = [_PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]), part) for part in self.arguments[1:]]
            printed = self._run(filled)
            return self._read(output) if "output" in used else _printed_answer(printed)

    def _run(self, arguments: Sequence[str]) -> str:
        with subprocess.Popen(
            [self.arguments[0], *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        ) as process:
            end_with_this_process(process.pid, group=True)
            try:
                printed, complaints = process.communicate()
            except BaseException:
                kill_group(process.pid)
                raise
        if process.returncode:
            raise RuntimeError(f"{self.name} exited with status {process.returncode}: {complaints.strip()[-2000:]}")
        return printed

    def _write(self, data: Any, stem: Path) -> Path:
        if self.input_suffix == ".npy":
            np.save(path := stem.with_suffix(".npy"), data)
        elif data.dtype.kind == "f" and data.shape[1:] == (2,):
            np.savetxt(path := stem.with_suffix(".txt"), data, fmt="%.17g")
        elif self.input_suffix in (".tif", ".tiff"):
            import tifffile

            tifffile.imwrite(path := stem.with_suffix(self.input_suffix), data)
        elif data.dtype in (np.uint8, bool) or (data.dtype == np.uint16 and data.ndim == 2):
            Image.fromarray(data).save(path := stem.with_suffix(self.input_suffix))
        else:
            raise InputError(
                f"A {data.dtype} image does not fit a {self.input_suffix} file. Pass input_suffix='.tif' or '.npy'."
            )
        return path

    def _read(self, output: Path) -> Any:
        if not output.exists():
            raise RuntimeError(
                f"{self.name} exited with status 0 but did not write its {self.output_suffix} output file."
            )
        return read_map(output) if self.output_suffix in MAP_SUFFIXES else read_numbers(output)

    def __repr__(self) -> str:
        return f"Command({self.arguments!r})"


def _printed_answer(printed: str) -> int | float | str:
    answer = printed.strip()
    if not answer:
        raise RuntimeError("The program printed nothing. Print the answer, or add '{output}' to its arguments.")
    if re.fullmatch(r"-?(0|[1-9][0-9]*)", answer):
        return int(answer)
    try:
        return answer if answer.isdigit() else float(answer)  # a label such as 007 stays text
    except ValueError:
        return answer
