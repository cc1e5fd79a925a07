"""The thread that reads and degrades ahead, as far as other code must know of it."""

import threading

THREAD_NAME = "visiontest-ahead"
# Held during each of its jobs.
working = threading.Lock()


def in_background() -> bool:
    return threading.current_thread().name.startswith(THREAD_NAME)
