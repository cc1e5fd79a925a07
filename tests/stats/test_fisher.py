import pytest
from scipy.stats import hypergeom

from visiontest.stats.fisher import p_of_at_least


@pytest.mark.parametrize(("items", "marked", "drawn"), [(10, 3, 5), (10, 9, 5), (12, 0, 5), (50_000, 9_000, 300)])
def test_it_agrees_with_scipy(items, marked, drawn):
    counts = range(min(marked, drawn) + 1)
    expected = [hypergeom.sf(found - 1, items, marked, drawn) for found in counts]
    assert [p_of_at_least(found, items, marked, drawn) for found in counts] == pytest.approx(expected, rel=1e-8, abs=0)
