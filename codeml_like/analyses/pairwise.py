"""Maximum-likelihood dN and dS for every pair of sequences (Goldman & Yang 1994)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.limits import check_limit
from ..data.messages import MOST_LISTED, Warn, counted, listed, quoted
from ..engine import _pairs
from ..engine.workspace import Workspace
from ..models.codon_matrix import Rates
from .divergence import divergence
from .job import Job
from .pair_model import pair_bounds, pair_frequencies, pair_structure
from .pair_results import Pairs
from .support import SATURATED_DS
lazy from .pair_uncertainty import posteriors, standard_errors

MAX_PAIRS = 20_000_000
_BLOCK = 128  # pairs to a task, whatever the number of threads, so that no result depends on it
_BLOCKS_PER_REPORT = 16
# Some pairs can have several optima. They also start from these: t, kappa and omega, with None for
# the first estimate.
_START_COLUMNS = (slice(1), slice(1, -1), slice(-1, None))
_SAME_DN = "the omega that keeps dN"
_FAR_STARTS = ((50.0, None, _SAME_DN),)
_VAGUE_STARTS = ((50.0, 20.0, None),)
_LOST_STARTS = ((30.0, 0.4, 99.0), (50.0, 20.0, 10.0), (50.0, 0.4, 0.05))
_NEAR_STARTS = ((None, 0.4, 0.001), (None, 999.0, 0.001), (None, 0.4, 99.0), (None, 999.0, 99.0))
_FAR_T, _FAR_DS, _VAGUE_DN, _LOST_DN, _FEW_SITES, _FEW_CHANGES = 3.0, 1.8, 1.0, 1.5, 100, 8.0


def check_pair_count(source: str, n_sequences: int) -> None:
    check_limit(source, n_sequences * (n_sequences - 1) // 2, MAX_PAIRS, "pairs of sequences")


def fit_pairs(
    job: Job, alignment: CodonAlignment, warn: Warn, progress: Callable[[str], None]
) -> Pairs:
    """The alignment has plain codons only."""
    check_pair_count(alignment.source, len(alignment.names))
    fitter = PairFitter(job, alignment)
    n_pairs = len(fitter.first)
    blocks = [slice(start, start + _BLOCK) for start in range(0, n_pairs, _BLOCK)]
    progress(counted(n_pairs, "pair"))
    pairs = fitter.fit(blocks[0])
    if n_pairs > _BLOCK:
        pairs = Pairs._make(
            x if x is None else np.resize(x, (n_pairs, *x.shape[1:])) for x in pairs
        )

        def fill(rows: slice) -> None:
            for whole, part in zip(pairs, fitter.fit(rows), strict=True):
                if whole is not None:
                    whole[rows] = part

        workspace, stride = Workspace(job.threads), _BLOCKS_PER_REPORT * job.threads
        for start in range(1, len(blocks), stride):
            progress(f"pair {start * _BLOCK + 1} of {n_pairs}")
            workspace.map(fill, blocks[start : start + stride])
    for problem in pair_warnings(alignment, pairs):
        warn(problem)
    return pairs


class PairFitter:
    def __init__(self, job: Job, alignment: CodonAlignment) -> None:
        self._job, self._n_sites = job, alignment.n_sites
        self._structure = pair_structure(job.matrix, alignment)
        self._bounds = pair_bounds(job)
        self._states = np.ascontiguousarray(alignment.states.astype(np.uint8)[alignment.codons])
        n_states, numbers = self._structure.n_states, np.arange(len(self._states))
        self._counts = np.array([np.bincount(x, minlength=n_states) for x in self._states], float)
        self.first, self.second = map(np.ascontiguousarray, np.nonzero(numbers[:, None] > numbers))

    def kernel(self, rows: slice, vector_bytes: int = 64) -> Any:
        first, second = self.first[rows], self.second[rows]
        counts = self._counts[first] + self._counts[second]
        frequencies = pair_frequencies(self._job.matrix.frequencies, self._structure, counts)
        block = _pairs.PairBlock(self._structure, *self._bounds, vector_bytes)
        block.hold(self._states, first, second, *frequencies)
        return block

    def fit(self, rows: slice) -> Pairs:
        job, block = self._job, self.kernel(rows)
        first, second = self.first[rows], self.second[rows]
        values, found, distances = self._best_climbs(block, len(first))
        is_free = self._bounds[0] < self._bounds[1]
        errors = posterior = None
        if job.standard_errors:
            errors = standard_errors(block, values, is_free, distances)
        if job.pair_priors and is_free[-1]:
            ends = zip(first, second, strict=True)
            are_twins = np.array([np.array_equal(*self._states[[i, j]]) for i, j in ends])
            posterior = posteriors(block, values, is_free, are_twins, job.pair_priors)
        total, converged, is_unreachable = found[:, 0], found[:, 1] > 0, found[:, 2] > 0
        return Pairs(
            first, second, total, converged, is_unreachable, values, distances, errors, posterior
        )

    def _best_climbs(self, block: Any, n_pairs: int) -> tuple[np.ndarray, ...]:
        values = np.zeros((n_pairs, self._bounds.shape[1]))
        found = block.fit(np.arange(n_pairs), values)
        distances = self._distances(values, found)
        for is_doubtful, starts in self._doubts(values[:, 0], distances):
            chosen = is_doubtful.nonzero()[0]
            for start in starts if len(chosen) else ():
                moved = _moved(values[chosen], found[chosen], start)
                known = np.column_stack([values[chosen], found[chosen, 0]])
                again = block.fit(chosen, moved, known)
                is_better = again[:, 0] > found[chosen, 0] + 1e-7
                values[chosen[is_better]] = moved[is_better]
                found[chosen[is_better]] = again[is_better]
                distances = self._distances(values, found)
        return values, found, distances

    def _doubts(self, t: np.ndarray, distances: np.ndarray) -> list[tuple[np.ndarray, tuple]]:
        """Which pairs need which further starts."""
        dn, ds = distances[:, 2], distances[:, 3]
        is_at_bound, is_short = t >= self._bounds[1, 0], self._n_sites < _FEW_SITES
        is_far = ((t > _FAR_T) | (ds > _FAR_DS)) & ~is_at_bound
        return [
            (is_far, _FAR_STARTS),  # the synonymous changes may be saturated
            (is_far & ((dn > _VAGUE_DN) | is_short), _VAGUE_STARTS),  # so may all transitions
            ((dn > _LOST_DN) | (is_at_bound & is_short), _LOST_STARTS),  # or all changes
            (t * self._n_sites < _FEW_CHANGES, _NEAR_STARTS),
        ]

    def _distances(self, values: np.ndarray, found: np.ndarray) -> np.ndarray:
        fluxes = Rates(None, None, found[:, 3], found[:, 4])
        _, n, s, _, dn, ds = divergence(fluxes, values[:, -1], values[:, 0], self._n_sites)
        return np.array([n, s, dn, ds]).T


def _moved(values: np.ndarray, found: np.ndarray, start: tuple) -> np.ndarray:
    moved = values.copy()
    for columns, value in zip(_START_COLUMNS, start, strict=True):
        if value is _SAME_DN:
            t, omega, odds = values[:, 0], values[:, -1], found[:, 4] / found[:, 3]
            moved[:, -1] = omega * t / (moved[:, 0] + (moved[:, 0] - t) * odds * omega)
        elif value is not None:
            moved[:, columns] = value
    return moved


def pair_warnings(alignment: CodonAlignment, pairs: Pairs) -> Iterator[str]:
    def named(is_chosen: np.ndarray, spell: Callable[[str], str]) -> str:
        rows, names = np.flatnonzero(is_chosen), alignment.names
        shown = [
            spell(f"{names[pairs.first[row]]} with {names[pairs.second[row]]}")
            for row in rows[:MOST_LISTED]
        ]
        return listed(shown + [""] * (len(rows) - len(shown)))

    if np.count_nonzero(pairs.is_unreachable):
        yield (
            f"{alignment.source}: in {named(pairs.is_unreachable, str)}, some codons cannot change "
            "into each other, because the codons between them have frequency 0. The estimates "
            "leave those sites out. CodonFreq = 2 avoids this."
        )
    for problem, is_chosen in (
        ("did not converge", ~pairs.converged),
        (f"are saturated, with dS above {SATURATED_DS:g}", pairs.divergence.ds > SATURATED_DS),
    ):
        if count := np.count_nonzero(is_chosen):
            names = named(is_chosen, quoted)
            yield f"Some pairs {problem} ({counted(int(count), 'pair')}): {names}."
