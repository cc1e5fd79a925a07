"""Pictures of one item in one cell, and the line that rebuilds its input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from visiontest.core.dataset import Dataset
from visiontest.core.item import Item
from visiontest.core.views import Picture
from visiontest.core.where import Where
from visiontest.degradations.condition import CLEAN, Condition
from visiontest.engine.case import Case
from visiontest.engine.findings import Entrant, Request
from visiontest.engine.loop import ItemWork, Loop
from visiontest.kinds.sheet import Sheet
from visiontest.runner.runner import Runner


class Shown(NamedTuple):
    """The call that stands for a cell. `facts` are those that it found under each condition."""

    entrant: Entrant
    condition: Condition
    repeat: int = 0
    facts: Mapping[Condition, Mapping[str, Any]] = {}


@dataclass(frozen=True)
class Replay:
    """Calls the algorithm again, as no output is kept. `locate(item, where)` says which call."""

    loop: Loop
    runner: Runner
    dataset: Dataset
    locate: Callable[[Item, Where], Shown]

    def outputs(self, item_id: str, where: Where) -> list[tuple[Any, Case, str | None]]:
        """The output, case and error for the clean image, and then for the degraded one."""
        item = self.dataset.find(item_id, **where)
        entrant, condition, repeat, facts = self.locate(item, where)
        work = ItemWork(self.loop, Request(item, {}), {entrant.algorithm: self.runner.callers[entrant.algorithm]})
        found = []
        with self.runner:
            for own, turn in [(CLEAN, 0)] if condition == CLEAN else [(CLEAN, 0), (condition, repeat)]:
                case = work.case(entrant, own, turn, work.degrade(own, turn))
                case.facts = dict(facts.get(own, {}))
                (call,) = work.call(entrant, [case])
                found.append((work.output(entrant, case, call), case, call.error))
        return found

    def pictures(self, item_id: str, where: Where) -> list[Picture]:
        drawn = []
        for output, case, error in self.outputs(item_id, where):
            if error is not None and output is None:
                drawn.append(Sheet(case.image).picture(f"{case._condition}: {error:.80}", "wrong"))
            else:
                drawn += self.loop.task.draw(output, case)
        return drawn

    def values(self, item_id: str, where: Where) -> dict[str, Any]:
        """The inputs and outputs by name, for the clean image too where this one is degraded."""
        named, shown = dict[str, Any](), self.outputs(item_id, where)
        for prefix, (output, case, error) in zip(("", "clean_"), reversed(shown), strict=False):
            own = {"input": case.image, "second_input": case.second_image, "output": output, "error": error}
            named |= {prefix + name: value for name, value in own.items() if value is not None}
        return named

    def rebuild(self, item_id: str, where: Where) -> str:
        item, code = self.dataset.find(item_id, **where), self.dataset.expression_for(item_id, where)
        shown = self.locate(item, where)
        return self.loop.task._expression(item, code, shown.condition, self.loop.seed, shown.repeat)
