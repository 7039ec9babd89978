"""Against an independent implementation that lists all patterns."""

import adequacy_data as sites
import pytest
from shared import SHARED, needs_shared

pytestmark = needs_shared
PRIMATES = ("other/primates5-mtgenome.fasta", "((((chimpanzee,bonobo),human),gorilla),orangutan);")
BROWN = ("paml/brown.nuc", "((((1,2),3),4),5);")


def checked(source, name, replicates=1):
    data = sites.site_data((SHARED / "data" / source[0]).read_text())
    return sites.check(data, source[1], name, replicates)


@pytest.mark.parametrize(
    ("source", "name", "log_likelihood", "kappa_squared", "delta", "counts"),
    [
        (PRIMATES, "GTR", -41985.376, 55.3889, 1143.40, (15, 205, 28, 4, 15, 59, 413, 93)),
        (PRIMATES, "GTR+G", -41432.052, 57.2058, 590.08, (16, 231, 6, 0, 32, 6, 45, 10)),
        (PRIMATES, "GTR+I+G", -41430.614, 58.9984, 588.64, (17, 232, 5, 0, 32, 5, 50, 7)),
        (PRIMATES, "JC+I", -45380.917, 41.7081, 4538.94, (8, 190, 40, 7, 157, 2116, 2377, 2968)),
        (BROWN, "JC", -2914.115, 32.8751, 437.150, (7, 65, 19, 1, 36, 31, 165, 60)),
        (BROWN, "HKY", -2665.423, 40.6271, 188.458, (11, 78, 7, 0, 13, 7, 25, 12)),
    ],
)
def test_table(source, name, log_likelihood, kappa_squared, delta, counts):
    result = checked(source, name)
    found = result.misfits
    assert result.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)
    assert found.kappa_squared == pytest.approx(kappa_squared, abs=1e-4)
    assert result.goldman_cox.statistic == pytest.approx(delta, abs=0.006)
    n_unobserved = sum(not p.observed for p in found.under)
    sizes = (len(found.inside), len(found.over), len(found.under) - n_unobserved, n_unobserved)
    assert (found.df, *sizes, found.supply, found.capacity, found.extra_substitutions) == counts


def test_a_shape_that_runs_to_infinity():
    assert checked(PRIMATES, "JC+I+G").misfits.extra_substitutions == 2935


def test_the_patterns_of_the_primates():
    found = checked(PRIMATES, "GTR").misfits
    assert [p.pattern for p in found.under if p.observed] == ["CTTTT", "GGGAG", "GGGGA", "TTTCT"]
    repeated = {p.pattern: p.n_movable for p in found.over if p.observed > 1}
    assert repeated == {"AAGGC": 1, "AGAGA": 3, "CCTTC": 4, "CTTTC": 27, "GGAAA": 1}
    costs = {p.pattern: p.extra_substitutions for p in checked(PRIMATES, "GTR+I+G").misfits.over}
    assert sum(costs[pattern] for pattern in ("CGACG", "ATGCC", "GTGAC", "ACGCA")) == 6


def test_goldman_cox_rejects_hky_where_misfits_is_borderline():
    result = checked(BROWN, "HKY", 100)
    fixed = result.misfits.fixed_topology
    assert 1 <= fixed.n_infeasible <= 15
    assert 5 <= fixed.median <= 8 and 0.02 < fixed.p_value < 0.2
    assert result.goldman_cox.reference.median == pytest.approx(106, abs=5)
    assert result.goldman_cox.reference.p_value == 1 / 101
