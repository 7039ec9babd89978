"""Pairwise estimates in PAML's files, formatted many pairs at a time."""

from collections.abc import Iterator

import numpy as np

from ..analyses.job import Job
from ..analyses.pair_model import pair_bounds
from ..analyses.pair_results import Pairs
from ..data.alignment import CodonAlignment
from .pair_report import filled, pair_chunks, pair_names
from .paml_data import distance_matrix, triangle_rows
from .text import divergence_fields, row

_BAYESIAN = (
    "\n\nBayesian estimates of distance and omega\n"
    "          E[t]          E[w]         SE[t]         SE[w]"
    "       Cov[t,w]      Corr[t,w]       P[w > 1]\n"
    " %13.6g %13.6g %13.6g %13.6g %14.6g %14.6g %14.3g"
)


def _free_values(job: Job, pairs: Pairs) -> np.ndarray:
    """(n_free, n_pairs)."""
    lower, upper = pair_bounds(job)
    return pairs.values.T[lower < upper]


def pairs_main(job: Job, alignment: CodonAlignment, pairs: Pairs) -> Iterator[str]:
    yield f"\npairwise comparison, codon frequencies: {job.matrix.frequencies}.\n"
    for some in pair_chunks(pairs):
        t, n, s, omega, dn, ds = some.divergence
        first, second = pair_names(alignment, some)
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
        yield "".join(filled(form, columns))


def pairs_rst(job: Job, pairs: Pairs) -> Iterator[str]:
    yield "\npairwise comparison (Goldman & Yang 1994)\n"
    yield "seq seq        N       S       dN       dS     dN/dS   Paras.\n"
    for some in pair_chunks(pairs):
        _, n, s, omega, dn, ds = some.divergence
        vector = _free_values(job, some)
        form = "%3d %3d %8.1f %8.1f" + " %8.4f" * (3 + len(vector))
        columns = [some.first + 1, some.second + 1, n, s, dn, ds, omega, *vector]
        if some.standard_errors is not None:
            form += " +-%6.4f"
            columns.append(np.fmax(some.standard_errors[:, -3], -1))
        yield "".join(filled(form + " %9.3f\n", [*columns, some.log_likelihood]))
    yield "\n"


def pairs_rst1(job: Job, pairs: Pairs) -> Iterator[str]:
    for some in pair_chunks(pairs):
        vector = _free_values(job, some)
        numbers = np.array([*vector, some.log_likelihood, *some.divergence[-2:]])
        yield row("\t%.4f" * len(vector) + "\t%.3f\t%.4f\t%.4f", numbers.T)


def pairs_matrix(alignment: CodonAlignment, pairs: Pairs, quantity: str) -> Iterator[str]:
    numbers = divergence_fields(pairs.divergence)[quantity]
    return distance_matrix(alignment.names, 15, triangle_rows(numbers, len(alignment.names)))
