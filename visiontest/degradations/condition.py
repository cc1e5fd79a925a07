"""What is done to an input before an algorithm sees it."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from visiontest.core.deformation import one_after_another
from visiontest.core.seeds import rng_for
from visiontest.core.where import in_words
from visiontest.core.wording import at_strength, spoken
from visiontest.degradations import contour
from visiontest.degradations.degradation import Degradation, Degraded


@dataclass(frozen=True)
class Step:
    """`name` is the degradation's in the result. It seeds the step, so all strengths share their random numbers."""

    name: str
    strength: float
    degrade: Callable[..., Any] = field(compare=False)

    def __str__(self) -> str:
        return at_strength(spoken(self.name), float(f"{self.strength:.4g}"), getattr(self.degrade, "unit", ""))


@dataclass(frozen=True)
class Condition:
    """Degradations in turn, each at a strength. Without any, the input is clean."""

    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, name: str, degrade: Callable[..., Any], strength: float) -> "Condition":
        if not isinstance(degrade, Degradation):
            return cls((Step(name, strength, degrade),))
        strength = degrade.checked(strength)
        return cls(() if strength == degrade.neutral else (Step(name, strength, degrade),))

    @property
    def name(self) -> str:
        return "+".join(step.name for step in self.steps) or "none"

    @property
    def strength(self) -> float:
        """That of the last step."""
        return self.steps[-1].strength if self.steps else 0

    def where(self, repeat: int = 0) -> dict[str, Any]:
        """The case in an error. These words also seed the call, so they never change."""
        if not self.steps:
            return {"degradation": self.name}
        earlier = {step.name: step.strength for step in self.steps[:-1]}
        return {**earlier, "degradation": self.name, "strength": self.strength} | ({"repeat": repeat} if repeat else {})

    def apply(self, data: Any, item_id: str, seed: int, repeat: int = 0, truth: Mapping[str, Any] = {}) -> Degraded:
        """`data` is an image for a `Degradation`, and anything that a plain function takes."""
        made, warps = Degraded(data, truth=truth), []
        for step in self.steps:
            rng = rng_for(seed, item_id, step.name, repeat)
            try:
                if isinstance(step.degrade, Degradation):
                    made = step.degrade.apply(made.image, step.strength, rng=rng, truth=made.truth)
                    warps.append(made.transform)
                else:
                    made = made._replace(image=step.degrade(made.image, step.strength, rng=rng))
            except Exception as error:
                error.add_note(f"Raised by the degradation, on item {item_id!r} ({in_words(self.where(repeat))}).")
                raise
        return made._replace(transform=one_after_another(warps)) if len(warps) > 1 else made

    def expression(self, data: str, item_id: str, seed: int, repeat: int = 0) -> str:
        """Python code that gives what `apply` does, from the code for its data."""
        for step in self.steps:
            rng = f"vt.rng_for({seed}, {item_id!r}, {step.name!r}, {repeat})"
            data = f"{code_for(step.degrade)}({data}, {step.strength!r}, rng={rng})"
        return data

    def __str__(self) -> str:
        return ", ".join(map(str, self.steps)) or "clean"


CLEAN = Condition()


def code_for(function: Any) -> str:
    """A user's own function is named as in their file, so that the line runs there."""
    if isinstance(function, Degradation | contour.Moved):
        return repr(function)
    if isinstance(function, functools.partial):
        arguments = [*map(repr, function.args), *(f"{k}={v!r}" for k, v in function.keywords.items())]
        return f"functools.partial({', '.join([code_for(function.func), *arguments])})"
    name = getattr(function, "__name__", "")
    return (
        f"vt.degradations.{name}" if contour.is_built_in(function) else name if name.isidentifier() else "your_function"
    )
