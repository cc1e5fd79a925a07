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
    with suppress(EOFError):
        while True:
            name, argument, options = pickle.load(sys.stdin.buffer)
            try:
                value, problem = getattr(vl_convert, name)(argument, **options), None
            except Exception as error:
                value, problem = None, str(error)
            pickle.dump((value, problem), answers)
            answers.flush()


if __name__ == "__main__":
    serve()
