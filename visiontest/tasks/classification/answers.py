"""Reading a classifier's output, and scoring it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from visiontest.base.errors import InputError, listing
from visiontest.base.run import Caution, current_run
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
from visiontest.tasks.classification.class_names import ClassNames, as_text, class_names

LAST_PLACE = 1e9
# Beside the codes of labels and of a tie.
FAILED, NO_ANSWER = -1, -2


class Answer(NamedTuple):
    """`label` is None for a tie, which has scores, and for no answer. `names` are the scores' own, if they have any."""

    label: str | None
    scores: Array | None = None
    names: Sequence[str] | None = None

    @property
    def is_missing(self) -> bool:
        return self.label is None and self.scores is None

    def __str__(self) -> str:
        return "no answer" if self.is_missing else "a tie" if self.label is None else self.label


def code_of(label: str | None) -> int:
    """A label as a number that a float holds exactly."""
    return 0 if label is None else stable_hash(label) % 2**52 + 1


@dataclass(frozen=True)
class AnswerReader:
    classes: ClassNames
    labelled: bool

    @property
    def positions(self) -> dict[str, int] | None:
        return self.classes.positions

    def __call__(self, output: Any) -> Answer:
        if output is None:
            return Answer(None)
        if isinstance(output, list) and output and all(map(_is_named_score, output)):
            return self._named_scores(output)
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
        if answer.scores is None:
            return LAST_PLACE if answer.is_missing else 0
        label = as_text(case.item.label)
        if answer.names is None:
            own = answer.scores[(self.positions or {})[label]]
        elif label in answer.names:
            own = answer.scores[np.array(answer.names) == label].max()
        else:
            return LAST_PLACE
        return int((answer.scores >= own).sum())

    def _named_scores(self, entries: list[Mapping[str, Any]]) -> Answer:
        """As a transformers pipeline gives them. Where `classes=` has other names than the model, indices decide."""
        names = [self.classes.of(entry["label"]) for entry in entries]
        scores = np.array([entry["score"] for entry in entries], float)
        if self.positions is not None and not (set(names) <= self.positions.keys() and len(set(names)) == len(names)):
            if len(entries) == len(self.positions) and all("index" in entry for entry in entries):
                return self(scores[np.argsort([entry["index"] for entry in entries])])
            if strangers := [name for name in names if name not in self.positions]:
                raise ValueError(
                    f"{len(entries)} scores, with {strangers[0]!r}, which is not among the {len(self.positions)} of "
                    "classes=. List every class of the model, in its order."
                )
        best = np.flatnonzero(scores == scores.max())
        return Answer(names[best[0]] if len(best) == 1 else None, scores, names)

    def _label(self, value: Any, output: Any) -> Answer:
        if not isinstance(value, str | int | float) or (isinstance(value, float) and not value.is_integer()):
            raise ValueError(f"{output!r:.60}. Return a label, as text or a whole number, or a score for each class.")
        if self.positions is not None and self.classes.of(value) not in self.positions:
            raise ValueError(f"{value!r}, which is not in classes=. Return one of {listing(self.positions, 6)}.")
        return Answer(self.classes.of(value))


def _is_named_score(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "label" in entry and "score" in entry


def make_reader(dataset: Dataset, classes: Iterable[Any] | None, *, use_labels: bool = True) -> AnswerReader:
    labelled = use_labels and bool(dataset.classes)
    if labelled and (bare := [item.id for item in dataset if item.label is None]):
        raise InputError(f"The items {listing(bare, 4)} have no label, though others do. Label all items, or none.")
    return AnswerReader(class_names(dataset.classes if labelled else [], classes), labelled)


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
    if len(labels) != 1 and (len(items) > 1 or builder._study.part is None):
        flag_constant(builder, [given], "every clean image", where, output="None" if given == {NO_ANSWER} else "")
    if labels and (named := given - {NO_ANSWER}) and named.isdisjoint(map(code_of, [None, *labels])):
        builder.note(
            f"No answer of {where['algorithm']!r} is one of the dataset's labels, {listing(sorted(labels), 4)}. "
            "If it returns class numbers, turn them into these labels, or return scores and pass classes=."
        )


def warn_of_spellings(algorithm: str, answers: Iterable[str], labels: Collection[str]) -> None:
    """An answer that is a label but for case, spaces and signs is never right, and a baseline would keep it so."""
    by_letters, run = {_letters(label): label for label in labels}, current_run()
    for answer in sorted(set(answers) - set(labels)):
        if _letters(answer) and (label := by_letters.get(_letters(answer))):
            text = f"{algorithm!r} answers {answer!r}, which is wrong for the label {label!r}; spell them alike"
            run.cautions.append((run.test, Caution(algorithm, text, doubtful=True)))
            return


def _letters(text: str) -> str:
    return re.sub(r"[\s_.-]", "", text.casefold()) if re.search(r"[^\W\d_]", text) else ""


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


def _code(answer: Answer, case: Case) -> int:
    """The words behind it are kept where they are not the item's own label."""
    if answer.label is not None and answer.label != as_text(case.item.label):
        case.facts["answer"] = answer.label
    return NO_ANSWER if answer.is_missing else code_of(answer.label)


# Measured beside the rate, and not recorded.
ANSWER = {"answer": Metric(_code, better=None)}
SPECIAL_ANSWERS = {code_of(None): "(tie)", FAILED: "(failed)", NO_ANSWER: "(no answer)"}


class Classification(Task):
    """By `recognition_rate` where the reader has labels, and else by `agreement`."""

    def __init__(self, reader: AnswerReader) -> None:
        self.reader, self.rate = reader, "recognition_rate" if reader.labelled else "agreement"
        super().__init__("image_recognition", metrics={self.rate: RATES[self.rate]}, output=reader, method=METHOD)

    def draw(self, output: Answer, case: Case) -> list[Picture]:
        right = _is_right(output, case) if self.reader.labelled else _agrees(output, case)
        caption = f"{self._condition_of(case)}: {output}"
        if not right and self.reader.labelled:
            caption += f", should be {as_text(case.item.label)}"
        elif not right:
            caption += f", but {case.clean_output} when clean"
        return [Sheet(case.image, side=240).picture(caption, "right" if right else "wrong")]

    def _condition_of(self, case: Case) -> str:
        return str(case._condition)

    def _recipe(self) -> dict[str, Any]:
        return {}
