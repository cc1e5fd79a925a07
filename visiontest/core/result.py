"""What a protocol returns."""

from functools import cached_property
from pathlib import Path
from typing import Any

from visiontest.base.errors import InputError
from visiontest.core.default_views import default_views
from visiontest.core.measurements import Measurements
from visiontest.core.ranking import Ranking, rank
from visiontest.core.result_file import VERSIONS, decode_measurements, result_text
from visiontest.core.tabulate import as_html, as_text, long_table
from visiontest.core.views import View
from visiontest.formats.atomic import write_atomically
from visiontest.formats.documents import read_document


class Result(Measurements):
    """What a protocol returns. It is immutable: `select` and `mean` give new results.

    Wherever `**where` appears it takes `algorithm=`, any axis, `label=`, `item=` or a key of the items'
    metadata, each with a value, a list, or `vt.between(low, high)`.
    """

    def ranking(self, metric: str, /, *, across: str, confidence: float = 0.95) -> Ranking:
        """How the algorithms' order changes from one value of an axis to the next."""
        return rank(self, metric, across=across, confidence=confidence)

    @cached_property
    def views(self) -> tuple[View, ...]:
        """The charts, tables and galleries of the whole run. They are made when first asked for."""
        if isinstance(self._whole, Result):
            return self._whole.views
        views = default_views if self._study.views is None else self._study.views
        return tuple(views(self) if callable(views) else views)

    def save(self, path: str | Path) -> None:
        """Write versioned JSON that `vt.load_result` reads."""
        write_atomically(Path(path), result_text(self, self.views))

    def to_pandas(self, *, per_item: bool = False) -> Any:
        """A data frame with a row for each metric and cell, or for each item too."""
        try:
            import pandas
        except ImportError:
            raise ImportError("Result.to_pandas needs pandas. Install it with: pip install pandas") from None
        table = long_table(self, per_item=per_item)
        return pandas.DataFrame(table.rows, columns=table.columns)

    def __str__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)


def load_result(path: str | Path) -> Result:
    """Read a saved result, or a baseline. Scores, intervals, gates and reports all work on it."""
    document = read_document(Path(path), VERSIONS)
    try:
        return decode_measurements(document, Result)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged ({type(error).__name__}: {error}). Restore it, or write it again."
        ) from None
