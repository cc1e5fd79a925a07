"""Ending the processes that this one started, even if it is killed.

A killed process runs no code, so a small second one waits for a pipe from it to close. Run as a program, this
file is that one. It is for POSIX systems.
"""

import atexit
import functools
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress


def end_with_this_process(pid: int, *, group: bool = False) -> None:
    """With `group`, everything in the process group that `pid` leads."""
    if os.name == "posix":
        with suppress(OSError):  # without the watcher, nothing else is lost
            os.write(_watcher(os.getpid()), b"%d\n" % (-pid if group else pid))


def kill_group(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        _signal(-pid, signal.SIGKILL)


@functools.cache
def _watcher(owner: int) -> int:
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-I", "-S", __file__]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True)
    assert process.stdin is not None
    atexit.register(lambda: os.getpid() == owner and process.communicate())
    return process.stdin.fileno()


def _signal(pid: int, number: int) -> bool:
    try:
        os.kill(pid, number)
    except OSError:
        return False
    return True


def _watch() -> None:
    pids: list[int] = []
    while True:
        if select.select([0], [], [], 1)[0]:
            if not (lines := os.read(0, 1 << 16)):
                break
            pids += map(int, lines.split())
        # The id of one that has ended may be given to a stranger.
        pids = [pid for pid in pids if _signal(pid, 0)]
    for pid in pids:
        _signal(pid, signal.SIGKILL)


if __name__ == "__main__":
    _watch()
