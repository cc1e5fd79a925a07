"""Scores in JUnit XML. The schema of xunit2, pytest's default, allows properties on the suite and not on a test."""

from collections.abc import Iterable, Iterator, Sequence

import pytest
from _pytest.junitxml import xml_key

from visiontest.core.result import Result
from visiontest.core.tabulate import plain_metrics
from visiontest.core.where import in_words
from visiontest.formats.markup import printable
from visiontest.gates.outcome import Outcome


def scores_go_on_tests(config: pytest.Config) -> bool:
    return config.getini("junit_family") != "xunit2"


def add_to_suite(config: pytest.Config, scores: Iterable[tuple[str, str]]) -> None:
    """As the fixture `record_testsuite_property` does, which has no effect in an xdist worker."""
    if (xml := config.stash.get(xml_key, None)) is not None:
        for name, value in scores:
            xml.add_global_property(printable(name), value)


def properties(results: Sequence[Result], outcomes: Sequence[Outcome]) -> list[tuple[str, str]]:
    """pytest escapes the value of a property, but not its name."""
    return [(printable(name), value) for name, value in dict.fromkeys(_scores(results, outcomes))]


def _scores(results: Sequence[Result], outcomes: Sequence[Outcome]) -> Iterator[tuple[str, str]]:
    """Every score of the results that the test made, and those that its gates checked."""
    for result in results:
        for name in plain_metrics(result):
            for cell in result.cells(name):
                yield f"{result.protocol}.{name}[{in_words(cell.where)}]", f"{cell.score:.10g}"
    for outcome in outcomes:
        if (gated := outcome.result) is not None and (gated._steps or all(gated is not made for made in results)):
            subset = len(gated.ids) < len(gated._root.ids)
            for check in outcome.checks:
                condition = "; ".join([in_words(check.where), *(gated._steps if subset else ())])
                yield f"{gated.protocol}.{check.metric}[{condition}]", f"{check.value:.10g}"
