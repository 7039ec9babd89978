"""Pairwise estimates in every file that shows them, formatted many pairs at a time."""

from collections.abc import Iterable, Iterator, Sequence
from math import isfinite
from typing import Any

import numpy as np

from ..analyses.job import Job
from ..analyses.pair_model import pair_bounds
from ..analyses.pair_results import POSTERIOR, Pairs
from ..data.alignment import CodonAlignment
from .paml_data import distance_matrix
from .summary_tables import cut
from .text import divergence_fields, row

_AT_ONCE = 4096
_BAYESIAN = (
    "\n\nBayesian estimates of distance and omega\n"
    "          E[t]          E[w]         SE[t]         SE[w]"
    "       Cov[t,w]      Corr[t,w]       P[w > 1]\n"
    " %13.6g %13.6g %13.6g %13.6g %14.6g %14.6g %14.3g"
)


def _chunks(pairs: Pairs) -> Iterable[Pairs]:
    starts = range(0, len(pairs.first), _AT_ONCE)
    return (pairs.at(slice(i, i + _AT_ONCE)) for i in starts) if len(starts) > 1 else [pairs]


def _free_values(job: Job, pairs: Pairs) -> np.ndarray:
    """(n_free, n_pairs)."""
    lower, upper = pair_bounds(job)
    return pairs.values.T[lower < upper]


def _names(alignment: CodonAlignment, pairs: Pairs) -> list[list[str]]:
    return [[alignment.names[i] for i in own.tolist()] for own in (pairs.first, pairs.second)]


def _filled(form: str, columns: Sequence[Any]) -> Iterator[str]:
    """One text for each row of the columns."""
    lists = [own if isinstance(own, list) else own.tolist() for own in columns]
    return map(form.__mod__, zip(*lists, strict=True))


def pairs_main(job: Job, alignment: CodonAlignment, pairs: Pairs) -> Iterator[str]:
    yield f"\npairwise comparison, codon frequencies: {job.matrix.frequencies}.\n"
    for some in _chunks(pairs):
        t, n, s, omega, dn, ds = some.divergence
        first, second = _names(alignment, some)
        vector = _free_values(job, some)
        errors = None if some.standard_errors is None else np.fmax(some.standard_errors.T, 0)
        form = "\n\n%d (%s) ... %d (%s)\nlnL =%12.6f\n" + " %8.5f" * len(vector)
        columns = [some.first + 1, first, some.second + 1, second, some.log_likelihood, *vector]
        if errors is not None:
            form += "\nSEs for parameters:\n" + " %8.5f" * len(vector)
            columns += [*errors[:-2]]
        form += "\n\nt= %6.4f  S= %7.1f  N= %7.1f  dN/dS= %7.4f  dN =%7.4f  dS =%7.4f\n"
        columns += [t, s, n, omega, dn, ds]
        if errors is not None and job.models[0].fixed_omega is None:
            for method in (1, 2):
                form += f"dN = %7.5f +- %7.5f   dS = %7.5f +- %7.5f (by method {method})\n"
                columns += [dn, errors[-2], ds, errors[-1]]
        if some.posterior is not None:
            form += _BAYESIAN
            columns += [*some.posterior.T]
        yield "".join(_filled(form, columns))


def pairs_rst(job: Job, pairs: Pairs) -> Iterator[str]:
    yield "\npairwise comparison (Goldman & Yang 1994)\n"
    yield "seq seq        N       S       dN       dS     dN/dS   Paras.\n"
    for some in _chunks(pairs):
        _, n, s, omega, dn, ds = some.divergence
        vector = _free_values(job, some)
        form = "%3d %3d %8.1f %8.1f" + " %8.4f" * (3 + len(vector))
        columns = [some.first + 1, some.second + 1, n, s, dn, ds, omega, *vector]
        if some.standard_errors is not None:
            form += " +-%6.4f"
            columns.append(np.fmax(some.standard_errors[:, -3], -1))
        yield "".join(_filled(form + " %9.3f\n", [*columns, some.log_likelihood]))
    yield "\n"


def pairs_rst1(job: Job, pairs: Pairs) -> Iterator[str]:
    for some in _chunks(pairs):
        vector = _free_values(job, some)
        numbers = np.array([*vector, some.log_likelihood, *some.divergence[-2:]])
        yield row("\t%.4f" * len(vector) + "\t%.3f\t%.4f\t%.4f", numbers.T)


def pairs_matrix(alignment: CodonAlignment, pairs: Pairs, quantity: str) -> Iterator[str]:
    numbers = divergence_fields(pairs.divergence)[quantity]
    rows = (numbers[i * (i - 1) // 2 :][:i] for i in range(len(alignment.names)))
    return distance_matrix(alignment.names, 15, rows)


class PairRecords:
    """The JSON's list of pairs, which is too large to hold as Python objects."""

    def __init__(self, alignment: CodonAlignment, pairs: Pairs) -> None:
        self._alignment, self._pairs = alignment, pairs

    def chunks(self) -> Iterator[list[dict[str, Any]]]:
        for some in _chunks(self._pairs):
            fields = self._fields(some)
            rows = zip(*fields.values(), strict=True)
            yield [dict(zip(fields, own, strict=True)) for own in rows]

    def tolist(self) -> list[dict[str, Any]]:
        return [record for chunk in self.chunks() for record in chunk]

    def _fields(self, pairs: Pairs) -> dict[str, list]:
        exchange = pairs.values[:, 1:-1]
        arrays = {"lnL": pairs.log_likelihood, "converged": pairs.converged}
        is_kappa = exchange.shape[1] == 1
        arrays |= {"kappa": exchange[:, 0]} if is_kappa else {"exchangeabilities": exchange}
        arrays |= divergence_fields(pairs.divergence)
        fields: dict[str, list] = {
            "sequences": list(map(list, zip(*_names(self._alignment, pairs), strict=True)))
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


def pairs_json(alignment: CodonAlignment, pairs: Pairs) -> PairRecords:
    return PairRecords(alignment, pairs)


def pairs_table(alignment: CodonAlignment, pairs: Pairs, brief: bool) -> list[str]:
    """Not by text.table, which would hold a string for every cell."""

    def numbers(some: Pairs) -> list[np.ndarray]:
        means = [] if some.posterior is None else [some.posterior[:, i] for i in (0, 1, -1)]
        return [some.divergence.lengths, *some.divergence[3:], *means]

    columns, names = numbers(pairs), alignment.names
    titles = ("t", "dN/dS", "dN", "dS", "E[t]", "E[dN/dS]", "P(dN/dS > 1)")[: len(columns)]
    widths = [max(len(a), len(f"{b.max():.4f}")) for a, b in zip(titles, columns, strict=True)]
    form = f"%-{max(4, *map(len, names[1:]))}s  %-{max(map(len, names[:-1]))}s"
    lines = [(form + "".join(f"  %{width}s" for width in widths)) % ("Pair", "", *titles)]
    form += "".join(f"  %{width}.4f" for width in widths)
    for some in _chunks(pairs):
        lines += _filled(form, [*_names(alignment, some), *numbers(some)])
        if brief:
            # The rest are only counted.
            return cut(lines + [""] * (len(pairs.first) - len(some.first)), brief)
    return lines
