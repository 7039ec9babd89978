"""Tables too long for the screen, or for memory."""

import tracemalloc
from types import SimpleNamespace

import numpy as np

from codeml_like.analyses.pair_results import Pairs
from codeml_like.reports.embedding_report import _edge_table
from codeml_like.reports.pair_report import pairs_table
from codeml_like.reports.summary_tables import finished


def test_edges_are_cut_short_like_other_tables():
    def lines(n_edges):
        checks = SimpleNamespace(embeddable=False, determinant=1, least_rate=0, failed_checks=[5])
        edge = SimpleNamespace(
            taxon="a", checks=checks, statistic=1, p_value=None, is_stable=True, converged=True
        )
        triads = [SimpleNamespace(edges=[edge], is_reliable=True)] * n_edges
        return _edge_table(SimpleNamespace(triads=triads), brief=True)

    assert lines(13)[13:] == lines(1)[1:]
    assert lines(14)[13:] == ["... and 2 more in the summary file"]


def test_the_summary_does_not_hold_a_line_for_every_pair():
    first, second = np.tril_indices(200, -1)
    ones = np.ones((len(first), 4))
    pairs = Pairs(first, second, *ones.T[:3], ones[:, :3], ones, None, None)
    alignment = SimpleNamespace(names=[f"{k:0200}" for k in range(200)])
    tracemalloc.start()
    try:
        lines = finished([("gene", [pairs_table(alignment, pairs, brief=False)])], [])
        size = sum(map(len, lines))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size / 4
    *shown, last = pairs_table(alignment, pairs, brief=True)
    assert last == f"... and {len(first) - len(shown) + 1} more in the summary file"
