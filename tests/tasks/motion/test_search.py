"""The search on functions whose best setting and number of trials are worked out here."""

import numpy as np
import pytest

import visiontest as vt
from visiontest.base.run import Recorder, Run, use_run

UNIT = vt.Range(0, 1)


def search(fn, parameters, **options):
    algorithm = vt.Algorithm(fn, parameters=parameters)
    return vt.search.best_parameters(algorithm, lambda bound: bound(), **{"better": "lower", **options})


def test_177_settings_when_nothing_is_clipped():
    best = search(lambda a, b, c: 9 + (a - 0.57) ** 2 + (b - 0.3) ** 2 + (c - 0.5) ** 2, dict.fromkeys("abc", UNIT))
    assert len(best.trials) == len({tuple(parameters.values()) for parameters, _ in best.trials}) == 177
    assert best.parameters == {"a": 0.5625, "b": 0.3125, "c": 0.5}
    assert best.algorithm() == best.score == min(score for _, score in best.trials)


def test_a_corner_clips_the_refinements():
    best = search(lambda a, b, c: 9 + a + b + c, dict.fromkeys("abc", UNIT))
    assert len(best.trials) == 125 + 7 + 7
    assert best.parameters == {"a": 0, "b": 0, "c": 0}


@pytest.mark.parametrize(("offset", "refinements"), [(0, 8), (0.1, 4), (100, 2)])
def test_it_refines_while_it_gains_five_percent(offset, refinements):
    # Each halving comes twice as close to 1/3: 1/12, 1/24, 1/48, 1/96, 1/192. With 0.1 added, the fourth gains 4.7%.
    assert len(search(lambda a: offset + abs(a - 1 / 3), {"a": UNIT}).trials) == 5 + 2 * refinements


def test_log_and_integer_ranges():
    ranges = {"scale": vt.Range(1, 10**4, log=True), "count": vt.Range(1, 9, integer=True)}
    best = search(lambda scale, count: -abs(np.log10(scale) - 2.5) - abs(count - 4), ranges, better="higher")
    assert best.parameters == {"scale": pytest.approx(10**2.5), "count": 4}
    assert type(best.parameters["count"]) is int


def test_a_setting_that_is_ruled_out_is_never_chosen():
    assert search(lambda a: a if a > 0.4 else None, {"a": UNIT}, max_refinements=0).parameters == {"a": 0.5}


def test_a_result_gives_the_direction_and_its_flags_and_limits_rule_settings_out(told, read):
    heard = []

    class Listener(Recorder):
        def result(self, result):
            heard.append(result)

    # The fewer lines it keeps, the less noise it adds.
    algorithm = vt.Algorithm(lambda frame, keep: read(frame, keep**4, keep), parameters={"keep": vt.Range(0, 1)})
    sequence = told(views=5)

    def best(**options):
        return vt.search.best_parameters(
            algorithm,
            lambda bound: vt.evaluate.structure_from_motion(bound, sequence, min_coverage=0.4, jobs=1),
            "structure_error",
            max_refinements=0,
            **options,
        )

    with use_run(Run(recorder=Listener())):
        assert best().parameters == {"keep": 0.5}
        assert best(at_least={"line_coverage": 0.6}).parameters == {"keep": 0.75}
    assert not heard


@pytest.mark.parametrize(
    ("fn", "parameters", "options", "message"),
    [
        (lambda: 1, {}, {}, "no parameters to search"),
        (lambda a: None, {"a": UNIT}, {}, "None of 5 settings"),
        (lambda a: np.nan, {"a": UNIT}, {}, "a=0.*returned nan"),
        (lambda a: a, {"a": UNIT}, {"better": None}, "Pass better="),
        (lambda a: a, {"a": UNIT}, {"better": "less"}, "Unknown direction"),
        (lambda a: a, {"a": UNIT}, {"grid": 1}, "grid=1"),
        (lambda a: a, {"a": UNIT}, {"min_gain": 5}, "Write 5% as 0.05"),
        (lambda a: a, {"a": UNIT}, {"at_least": {"x": 1}}, "returned a number"),
    ],
)
def test_bad_input(fn, parameters, options, message):
    with pytest.raises(vt.InputError, match=message):
        search(fn, parameters, **options)
