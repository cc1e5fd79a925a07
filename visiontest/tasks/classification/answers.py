"""Reading a classifier's output, and scoring it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.core.arrays import Array
from visiontest.core.builder import ResultBuilder
from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.metric import Metric
from visiontest.core.seeds import stable_hash
from visiontest.core.views import Picture
from visiontest.engine.case import Case
from visiontest.engine.constant import flag_constant
from visiontest.engine.sweep import METHOD
from visiontest.engine.task import Task
from visiontest.kinds.sheet import Sheet


class Answer(NamedTuple):
    """`label` is None for a tie."""

    label: str | None
    scores: Array | None = None

    def __str__(self) -> str:
        return "a tie" if self.label is None else self.label


def as_text(label: Any) -> str:
    """Labels are compared as text, since a folder named 3 and a model's 3 mean the same."""
    label = label.item() if isinstance(label, np.generic) else label
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def code_of(label: str | None) -> int:
    """A label as a number that a float holds exactly."""
    return 0 if label is None else stable_hash(label) % 2**52 + 1


@dataclass(frozen=True)
class AnswerReader:
    """`positions` maps each class to its place among the scores."""

    positions: dict[str, int] | None
    labelled: bool

    def __call__(self, output: Any) -> Answer:
        values = np.asarray(output).squeeze() if not isinstance(output, tuple | dict) else np.asarray(None)
        if values.ndim == 0:
            return self._label(values.item(), output)
        if values.ndim != 1 or values.dtype.kind not in "biuf" or not values.size:
            raise ValueError(f"{values.dtype} of shape {np.shape(output)}. Return a label, or a score for each class.")
        if self.positions is None and self.labelled:
            raise ValueError(
                f"{len(values)} scores. Say which class each is for with classes=[...], or return a label."
            )
        if self.positions is not None and len(values) != len(self.positions):
            raise ValueError(f"{len(values)} scores for {len(self.positions)} classes. Return one for each.")
        best = np.flatnonzero(values == values.max())
        label = str(best[0]) if self.positions is None else list(self.positions)[best[0]]
        return Answer(label if len(best) == 1 else None, values)

    def rank(self, answer: Answer, case: Case) -> float:
        """The true class's place, behind all that tie with it; 0 where the classifier gives no scores."""
        if answer.scores is None or self.positions is None:
            return 0
        return int((answer.scores >= answer.scores[self.positions[as_text(case.item.label)]]).sum())

    def _label(self, value: Any, output: Any) -> Answer:
        if not isinstance(value, str | int | float) or (isinstance(value, float) and not value.is_integer()):
            raise ValueError(f"{output!r:.60}. Return a label, as text or a whole number, or a score for each class.")
        if self.positions is not None and as_text(value) not in self.positions:
            raise ValueError(f"{value!r}, which is not in classes=. Return one of {listing(self.positions, 6)}.")
        return Answer(as_text(value))


def make_reader(dataset: Dataset, classes: Iterable[Any] | None, *, use_labels: bool = True) -> AnswerReader:
    labelled = use_labels and bool(dataset.classes)
    if labelled and (bare := [item.id for item in dataset if item.label is None]):
        raise InputError(f"The items {listing(bare, 4)} have no label, though others do. Label all items, or none.")
    if classes is None:
        return AnswerReader(None, labelled)
    names = [] if isinstance(classes, str | set | frozenset | int) else [as_text(label) for label in classes]
    if len(names) < 2:
        raise InputError(f"classes={classes!r:.60} is no list of classes. List two or more, in the scores' order.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"classes= repeats {listing(repeated, 4)}. Give each score a name of its own.")
    positions = {name: index for index, name in enumerate(names)}
    if labelled and (strangers := [label for label in dataset.classes if as_text(label) not in positions]):
        raise InputError(
            f"The dataset's labels {listing(strangers, 4)} are not in classes= ({listing(names, 4)}). "
            "Spell them alike in both."
        )
    return AnswerReader(positions, labelled)


def check_answers(
    builder: ResultBuilder, reader: AnswerReader, items: Sequence[Item], codes: Array, where: Mapping[str, Any]
) -> None:
    """From the codes of the answers for clean images, add the control, and flag a classifier that has only one."""
    ids = [item.id for item in items]
    if reader.labelled:
        own = [as_text(item.label) for item in items]
        ((commonest, _),) = Counter(own).most_common(1)
        builder.add_control(
            "commonest class", "recognition_rate", ids, np.array(own) == commonest, **items[0].conditions
        )
    else:
        builder.add_control(
            "commonest class", "agreement", ids, codes == Counter(codes.tolist()).most_common(1)[0][0], **where
        )
    given = set(codes[~np.isnan(codes)].tolist())
    labels = {as_text(item.label) for item in items} if reader.labelled else set()
    if len(labels) != 1:
        flag_constant(builder, [given], "every clean image", where)
    if labels and given and given.isdisjoint(map(code_of, [None, *labels])):
        builder.note(
            f"No answer of {where['algorithm']!r} is one of the dataset's labels, {listing(sorted(labels), 4)}. "
            "If it returns class numbers, turn them into these labels, or return scores and pass classes=."
        )


def _is_right(answer: Answer, case: Case) -> bool:
    return answer.label == as_text(case.item.label)


def _agrees(answer: Answer, case: Case) -> bool:
    return answer.label == case.clean_output.label and answer.label is not None


RATES = {
    "recognition_rate": Metric(
        _is_right,
        better="higher",
        rate=True,
        description="The share of images whose own label is the classifier's answer. A tie is wrong.",
    ),
    "agreement": Metric(
        _agrees,
        better="higher",
        rate=True,
        description="The share of images that get the same answer as when clean, whether or not it is right.",
    ),
}


# Measured beside the rate, and not recorded.
ANSWER = {"answer": Metric(lambda answer, case: code_of(answer.label), better=None)}


class Classification(Task):
    """By `recognition_rate` where the reader has labels, and else by `agreement`."""

    def __init__(self, reader: AnswerReader) -> None:
        self.reader, self.rate = reader, "recognition_rate" if reader.labelled else "agreement"
        super().__init__("image_recognition", metrics={self.rate: RATES[self.rate]}, output=reader, method=METHOD)

    def draw(self, output: Answer, case: Case) -> list[Picture]:
        right = _is_right(output, case) if self.reader.labelled else _agrees(output, case)
        return [Sheet(case.image, side=240).picture(f"{case._condition}: {output}", "right" if right else "wrong")]

    def _recipe(self) -> dict[str, Any]:
        return {}
