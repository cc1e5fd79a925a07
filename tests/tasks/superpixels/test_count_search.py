import pytest

import visiontest as vt
from visiontest.tasks.superpixels.count_search import MOST_PROBES, value_for_count

WIDE = vt.Range(1, 10_000, log=True)


def search(count_at, values, wanted):
    probes = []
    found = value_for_count(lambda value: probes.append(value) or count_at(value), values, wanted)
    assert len(set(probes)) == len(probes) <= MOST_PROBES
    assert all(values.low <= probe <= values.high for probe in probes)
    return found, len(probes)


@pytest.mark.parametrize("wanted", [25, 250, 2500])
@pytest.mark.parametrize(
    ("count_at", "values"),
    [
        (lambda value: round(20_000 / value), WIDE),
        (lambda value: round(value / 3) + 1, WIDE),
        (lambda value: round(3000 / (1 + (value / 30) ** 2)) + 1, WIDE),
        (lambda value: round(value**2) + 1, vt.Range(0, 100)),
    ],
    ids=["falling", "rising", "saturating", "linear range"],
)
def test_the_count_comes_within_five_percent(count_at, values, wanted):
    assert count_at(search(count_at, values, wanted)[0]) == pytest.approx(wanted, rel=0.05)


def test_a_power_law_takes_three_calls():
    assert search(lambda value: round(200_000 / value), WIDE, 250)[1] == 3


def test_a_count_out_of_reach_gives_the_nearest_end():
    assert search(lambda value: round(value), WIDE, 50_000)[0] == 10_000


def test_a_plateau_in_the_middle_is_left():
    assert search(lambda value: max(round(value) - 500, 1), WIDE, 3000)[0] == pytest.approx(3500, rel=0.05)


def test_whole_numbers_give_the_nearest_count():
    assert search(lambda value: value**2, vt.Range(1, 20, integer=True), 55)[0] == 7
