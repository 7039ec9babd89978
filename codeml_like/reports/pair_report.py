"""Pairwise estimates for the JSON file and the summary, made many pairs at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from math import isfinite
from typing import Any

import numpy as np

from ..analyses.pair_results import POSTERIOR, Pairs
from ..data.alignment import CodonAlignment
from .summary_tables import cut
from .text import divergence_fields

_AT_ONCE = 4096


def pair_chunks(pairs: Pairs) -> Iterable[Pairs]:
    starts = range(0, len(pairs.first), _AT_ONCE)
    return (pairs.at(slice(i, i + _AT_ONCE)) for i in starts) if len(starts) > 1 else [pairs]


def pair_names(alignment: CodonAlignment, pairs: Pairs) -> list[list[str]]:
    return [[alignment.names[i] for i in own.tolist()] for own in (pairs.first, pairs.second)]


def filled(form: str, columns: Sequence[Any]) -> Iterator[str]:
    """One text for each row of the columns."""
    lists = [own if isinstance(own, list) else own.tolist() for own in columns]
    return map(form.__mod__, zip(*lists, strict=True))


def pair_records(alignment: CodonAlignment, pairs: Pairs) -> Iterator[list[dict[str, Any]]]:
    """The JSON's list of pairs in parts, since the whole is too large to hold as Python objects."""
    for some in pair_chunks(pairs):
        fields = _fields(alignment, some)
        rows = zip(*fields.values(), strict=True)
        yield [dict(zip(fields, own, strict=True)) for own in rows]


def _fields(alignment: CodonAlignment, pairs: Pairs) -> dict[str, list]:
    exchange = pairs.values[:, 1:-1]
    arrays = {"lnL": pairs.log_likelihood, "converged": pairs.converged}
    is_kappa = exchange.shape[1] == 1
    arrays |= {"kappa": exchange[:, 0]} if is_kappa else {"exchangeabilities": exchange}
    arrays |= divergence_fields(pairs.divergence)
    fields: dict[str, list] = {
        "sequences": list(map(list, zip(*pair_names(alignment, pairs), strict=True)))
    }
    fields |= {name: array.tolist() for name, array in arrays.items()}
    if pairs.standard_errors is not None:
        rows = pairs.standard_errors.tolist()
        rows = [[x if isfinite(x) else None for x in own] for own in rows]
        fields["standard_errors"] = [own[:-2] for own in rows]
        fields["dN_se"], fields["dS_se"] = ([own[i] for own in rows] for i in (-2, -1))
    if pairs.posterior is not None:
        rows = pairs.posterior.tolist()
        fields["posterior"] = [dict(zip(POSTERIOR, own, strict=True)) for own in rows]
    return fields


def pairs_table(alignment: CodonAlignment, pairs: Pairs, brief: bool) -> Iterable[str]:
    """Not by text.table, which would hold a string for every cell."""

    def numbers(some: Pairs) -> list[np.ndarray]:
        means = [] if some.posterior is None else [some.posterior[:, i] for i in (0, 1, -1)]
        return [some.divergence.lengths, *some.divergence[3:], *means]

    columns, names = numbers(pairs), alignment.names
    titles = ("t", "dN/dS", "dN", "dS", "E[t]", "E[dN/dS]", "P(dN/dS > 1)")[: len(columns)]
    widths = [max(len(a), len(f"{b.max():.4f}")) for a, b in zip(titles, columns, strict=True)]
    form = f"%-{max(4, *map(len, names[1:]))}s  %-{max(map(len, names[:-1]))}s"
    header = (form + "".join(f"  %{width}s" for width in widths)) % ("Pair", "", *titles)
    form += "".join(f"  %{width}.4f" for width in widths)
    rows = chain.from_iterable(
        filled(form, [*pair_names(alignment, some), *numbers(some)]) for some in pair_chunks(pairs)
    )
    if brief:
        return cut([header, *islice(rows, _AT_ONCE)], brief, n_lines=1 + len(pairs.first))
    return chain([header], rows)
