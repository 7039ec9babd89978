"""The embedding analysis of every triad or tetrad of an alignment."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from ...data.errors import InputError
from ...data.messages import Warn, counted, listed_names, quoted
from ...data.names import match_names, suggestion
from ...data.sites import SiteAlignment
from ...runner.tasks import Runner
from .bootstrap import Null, bootstrap
from .options import EmbeddingOptions, level
from .results import EmbeddingResult, Skipped, TriadResult
from .tables import count_patterns, read_states, without_absent
from .tasks import run_in_batches
from .tetrads import fit_tetrad, tetrad_result, unfit_for_tetrad
from .triads import fit_triad, triad_result, unfit_for_triad

# Of triads, and of tetrads. The result holds the matrices of every triad.
MAX_GROUPS = {"nucleotides": 20_000, "dinucleotides": 1_200}
_SIZES = {"triads": 3, "tetrads": 4}
_BATCH_SIZES = {"nucleotides": 10, "dinucleotides": 1}
_MANY_REPLICATES = 100_000


class _Groups(NamedTuple):
    """Sets of three or four sequences."""

    states: np.ndarray
    n_states: int
    members: np.ndarray  # (n_groups, 3 or 4), rows of `states`
    threshold: float

    def outcome(self, number: int) -> dict[str, Any]:
        counts = count_patterns(self.states[self.members[number]], self.n_states)
        is_triad = counts.ndim == 3
        if reason := (unfit_for_triad if is_triad else unfit_for_tetrad)(counts):
            return {"reason": reason}
        counts, present = without_absent(counts)
        fitted = fit_triad(counts, self.threshold) if is_triad else fit_tetrad(counts)
        return {"fitted": fitted, "present": present.tolist(), "n_sites": int(counts.sum())}


def check_embedding(alignment: SiteAlignment, options: EmbeddingOptions) -> None:
    """Refuse what cannot be done, before any work."""
    source, rows = alignment.source, _rows(alignment, options)
    for part in _parts(options, len(rows)):
        size, limit = _SIZES[part], MAX_GROUPS[options.states]
        if len(rows) < size:
            raise InputError(
                f"{source}: the embedding analysis of {part} needs at least {size} sequences, "
                f"not {len(rows)}."
            )
        if comb(len(rows), size) > limit:
            most = max(n for n in range(100) if comb(n, size) <= limit)
            raise InputError(
                f"{source}: {len(rows)} sequences have {comb(len(rows), size):,} {part}, and the "
                f"limit for {options.states} is {limit:,}. Choose at most {most} with taxa = ..."
            )
    states = read_states(alignment, options.states)[0][rows]
    if not states.shape[1]:
        raise InputError(
            f"{source}: states = dinucleotides needs pairs of neighbouring columns, and the chosen "
            "sites have none. Leave out positions, or use states = nucleotides."
        )
    if (states >= 0).sum(axis=0).max() < 3:
        raise InputError(
            f"{source}: no site is free of gaps and ambiguities in any three of the sequences, so "
            "the embedding analysis has no data."
        )


def _rows(alignment: SiteAlignment, options: EmbeddingOptions) -> list[int]:
    if not options.taxa:
        return list(range(len(alignment.names)))
    rows: list[int] = []
    for name, row in zip(options.taxa, match_names(options.taxa, alignment.names), strict=True):
        if row is None:
            raise InputError(
                f"{alignment.source}: taxa names {quoted(name)}, but no sequence is called that."
                + suggestion(name, alignment.names)
            )
        if row in rows:
            raise InputError(f"{alignment.source}: taxa names {quoted(name)} twice.")
        rows.append(row)
    return sorted(rows)


def _parts(options: EmbeddingOptions, n_sequences: int) -> tuple[str, ...]:
    return options.parts or (("triads", "tetrads") if n_sequences == 4 else ("triads",))


def run_embedding(
    alignment: SiteAlignment,
    options: EmbeddingOptions,
    replicates: int | None,
    seed: int,
    runner: Runner,
    warn: Warn,
) -> EmbeddingResult:
    check_embedding(alignment, options)
    rows = _rows(alignment, options)
    options = options._replace(parts=_parts(options, len(rows)))
    count = options.default_replicates if replicates is None else replicates
    states, labels = read_states(alignment, options.states)
    states, names = states[rows], [alignment.names[row] for row in rows]
    skipped = []

    def fitted(part: str) -> Iterator[tuple[tuple[str, ...], dict[str, Any]]]:
        if part not in options.parts:
            return
        members = np.array(list(combinations(range(len(rows)), _SIZES[part])), np.uint8)
        work = _Groups(states, len(labels), members, options.threshold)
        size = _BATCH_SIZES[options.states]
        outcomes = run_in_batches(runner, f"embedding {part}", work, len(members), size)
        for group, outcome in zip(members.tolist(), outcomes, strict=True):
            taxa = tuple(names[row] for row in group)
            if isinstance(outcome, str):
                skipped.append(Skipped(taxa, f"the fit failed: {outcome}"))
            elif "reason" in outcome:
                skipped.append(Skipped(taxa, outcome["reason"]))
            else:
                yield taxa, outcome

    triads: list[TriadResult] = []
    nulls = {}
    for taxa, outcome in fitted("triads"):
        present, n_sites = tuple(labels[s] for s in outcome["present"]), outcome["n_sites"]
        triad, mixed = triad_result(outcome["fitted"], taxa, present, n_sites, options.threshold)
        for e, (edge, fit) in enumerate(zip(triad.edges, mixed, strict=True)):
            if count and not edge.checks.embeddable:
                nulls[len(triads), e] = Null(taxa, e, n_sites, fit.root, fit.matrices)
        triads.append(triad)
    tetrads = [tetrad_result(o["fitted"], taxa, o["n_sites"]) for taxa, o in fitted("tetrads")]

    if len(nulls) * count > _MANY_REPLICATES:
        warn(
            f"{alignment.source}: {len(nulls):,} edges fail a check of embeddability, and each "
            f"gets {count:,} replicates. For a quicker run, lower replicates or choose taxa."
        )
    observed = [triads[t].edges[e].statistic for t, e in nulls]
    tests = bootstrap(list(nulls.values()), observed, count, seed, runner)
    for (t, e), test in zip(nulls, tests, strict=True):
        edges = list(triads[t].edges)
        edges[e] = edges[e]._replace(bootstrap=test)
        triads[t] = triads[t]._replace(edges=tuple(edges))
    result = EmbeddingResult(
        options, level(count, options.states), tuple(triads), tuple(tetrads), tuple(skipped)
    )
    for remark in _remarks(result, count):
        warn(f"{alignment.source}: {remark}")
    return result


def _remarks(result: EmbeddingResult, count: int) -> Iterator[str]:
    if result.skipped:
        taxa, reason = result.skipped[0]
        others = f", and {len(result.skipped) - 1} more" * (len(result.skipped) > 1)
        yield f"the embedding analysis leaves out {listed_names(taxa)} ({reason}){others}."
    edges = [edge for triad in result.triads for edge in triad.edges]
    tests = [edge.bootstrap for edge in edges if edge.bootstrap]
    if tests and 1 / (count + 1) >= result.level:
        yield f"with {counted(count, 'replicate')}, no p-value can be below {result.level}."
    if n_failed := sum(test.n_failed for test in tests):
        yield f"the embedding bootstrap leaves out {counted(n_failed, 'replicate')} that failed."
    fits = [*(edge.converged for edge in edges), *(t.converged for t in result.tetrads)]
    if not all(fits):
        yield f"{counted(fits.count(False), 'fit')} of the embedding analysis did not converge."
