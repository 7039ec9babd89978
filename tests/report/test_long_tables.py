"""Tables too long for the screen, or for memory."""

import tracemalloc
from types import SimpleNamespace

import numpy as np

from codeml_like.analyses.pair_results import Pairs
from codeml_like.reports.pair_report import pairs_table
from codeml_like.reports.summary_tables import finished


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
