"""The script that `Converter` runs: one call of vl-convert for each request, until its parent has gone."""

import os
import pickle
import sys
from contextlib import suppress


def serve() -> None:
    import vl_convert

    answers = os.fdopen(os.dup(1), "wb")
    # Vega prints its warnings, which must not touch the answers.
    os.dup2(2, 1)
    ready: dict[str, tuple[object, str | None]] = {}
    with suppress(EOFError):
        while True:
            name, argument, options, is_early = pickle.load(sys.stdin.buffer)
            call = repr((name, argument, options))
            try:
                answer = ready.pop(call, None) or (getattr(vl_convert, name)(argument, **options), None)
            except Exception as error:
                answer = None, str(error)
            if is_early:
                ready[call] = answer
            else:
                pickle.dump(answer, answers)
                answers.flush()


if __name__ == "__main__":
    serve()
