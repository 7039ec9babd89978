"""Pairwise estimates in every file that shows them."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..analyses.job import Job
from ..analyses.pair_results import PairFit, Pairs
from ..data.alignment import CodonAlignment
from ..engine.parameters import LENGTHS
from .paml_data import distance_matrix
from .summary_tables import cut
from .text import divergence_fields, row, table


def pairs_main(job: Job, alignment: CodonAlignment, pairs: Pairs) -> Iterator[str]:
    yield f"\npairwise comparison, codon frequencies: {job.matrix.frequencies}.\n"
    yield from (pair_block(alignment.names, pair) for pair in pairs)


def pairs_rst(job: Job, pairs: Pairs) -> Iterator[str]:
    yield "\npairwise comparison (Goldman & Yang 1994)\n"
    yield "seq seq        N       S       dN       dS     dN/dS   Paras.\n"
    for pair in pairs:
        _, n, s, omega, dn, ds = pair.divergence
        yield f"{pair.first + 1:3d} {pair.second + 1:3d} {n:8.1f} {s:8.1f}"
        yield f"{row(' %8.4f', [dn, ds, omega, *pair.vector])} {pair.log_likelihood:9.3f}\n"
    yield "\n"


def pairs_rst1(job: Job, pairs: Pairs) -> Iterator[str]:
    for pair in pairs:
        yield row("\t%.4f", pair.vector) + f"\t{pair.log_likelihood:.3f}"
        yield row("\t%.4f", [pair.divergence.dn, pair.divergence.ds])


def pairs_matrix(alignment: CodonAlignment, pairs: Pairs, quantity: str) -> Iterator[str]:
    field = {"dN": "dn", "dS": "ds", "t": "lengths"}[quantity]
    rows: list[list[float]] = [[] for _ in alignment.names]
    for pair in pairs:
        rows[pair.first].append(getattr(pair.divergence, field))
    return distance_matrix(alignment.names, 15, rows)


def pairs_json(alignment: CodonAlignment, pairs: Pairs) -> list[dict[str, Any]]:
    return [_pair(alignment, pair) for pair in pairs]


def pair_block(names: Sequence[str], pair: PairFit) -> str:
    t, n, s, omega, dn, ds = pair.divergence
    return (
        f"\n\n{pair.first + 1} ({names[pair.first]}) ... {pair.second + 1} ({names[pair.second]})\n"
        f"lnL ={pair.log_likelihood:12.6f}\n{row(' %8.5f', pair.vector)}\n\n"
        f"t= {t:6.4f}  S= {s:7.1f}  N= {n:7.1f}  dN/dS= {omega:7.4f}  "
        f"dN ={dn:7.4f}  dS ={ds:7.4f}\n"
    )


def _pair(alignment: CodonAlignment, pair: PairFit) -> dict[str, Any]:
    return {
        "sequences": [alignment.names[pair.first], alignment.names[pair.second]],
        "lnL": pair.log_likelihood,
        "converged": pair.converged,
        **{name: value for name, value in pair.values.items() if name != LENGTHS},
        **divergence_fields(pair.divergence),
    }


def pairs_table(alignment: CodonAlignment, pairs: Pairs, brief: bool) -> list[str]:
    names = alignment.names
    rows = [
        (
            names[pair.first],
            names[pair.second],
            *(f"{x:.4f}" for x in (pair.divergence.lengths, *pair.divergence[3:])),
        )
        for pair in pairs
    ]
    return cut(table(("Pair", "", "t", "dN/dS", "dN", "dS"), rows, numeric=(2, 3, 4, 5)), brief)
