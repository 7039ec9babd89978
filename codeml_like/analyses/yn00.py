"""dN and dS for every pair of sequences, by the counting methods of yn00.

Pairs run in the order (1, 0), (2, 0), (2, 1) and so on, along the last axis of every result.
"""

from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.messages import counted
from ..engine import _yn00
from ..engine.patterns import find_patterns
from ..engine.workspace import Workspace
from . import yn00_tables as columns
from .nei_gojobori import counted_distances
from .results import CountedDistances
from .yn00_formulas import BEYOND_MEASURE, LiEstimates, corrected, li_estimates
lazy from .yn00_paths import PathWeigher

DEFAULT_KAPPA = 4.6  # yn00's, for a pair that gives no estimate
_NO_SILENT_CHANGE = 1e-9
_MOST_ROUNDS, _CLOSE = 10, 5e-4
_PAIRS_AT_ONCE = 2048
_MATRICES_AT_ONCE = 256
_SITES_AT_ONCE = 200_000


class Yn00Job(NamedTuple):
    alignments: tuple[CodonAlignment, ...]  # without incomplete codons
    weighted_paths: bool = False
    common_frequencies: bool = False
    kappa: str = "common"  # or "pair", or "repeated" for what yn00 does with commonkappa = 0
    threads: int = 1
    warnings: tuple[str, ...] = ()


class YangNielsen(NamedTuple):
    """Yang & Nielsen (2000). As in yn00, 99 stands for a value that does not exist."""

    s: np.ndarray
    n: np.ndarray
    t: np.ndarray
    kappa: np.ndarray
    omega: np.ndarray
    dn: np.ndarray
    dn_error: np.ndarray
    ds: np.ndarray
    ds_error: np.ndarray
    is_saturated: np.ndarray
    is_unsettled: np.ndarray  # the weights of paths were still changing after the last round


class Yn00Result(NamedTuple):
    alignment: CodonAlignment
    pairs: np.ndarray  # (2, n_pairs), the later sequence and the earlier
    nei_gojobori: list[CountedDistances]
    yang_nielsen: YangNielsen
    li: LiEstimates
    warnings: list[str]


def run_yn00_job(job: Yn00Job) -> list[Yn00Result]:
    workspace = Workspace(job.threads)
    return [_Comparison(job, alignment, workspace).result() for alignment in job.alignments]


class _Comparison:
    def __init__(self, job: Yn00Job, alignment: CodonAlignment, workspace: Workspace) -> None:
        self._job, self._alignment, self._workspace = job, alignment, workspace
        code, n_sequences = alignment.code, len(alignment.names)
        self._tables = tables = columns.code_tables(code.number)
        self._spelt = find_patterns(alignment.codons, alignment.compatible)
        states = alignment.states.astype(np.uint16)[self._spelt.codes]
        self._patterns = patterns = self._spelt._replace(codes=np.ascontiguousarray(states))
        self._pairs = np.array(np.nonzero(np.tri(n_sequences, k=-1, dtype=bool)))
        sums = np.empty((self._pairs.shape[1], tables.pairs.shape[2]))
        workspace.map(
            lambda row: _yn00.sums_with_earlier(
                patterns.codes, patterns.counts, tables.pairs, row, sums[row * (row - 1) // 2 :]
            ),
            range(1, n_sequences),
        )
        self._sums = sums.T

        self._usage = np.array([np.bincount(row, patterns.counts, code.n_states) for row in states])
        self._by_position = self._usage @ np.eye(4)[code.bases].reshape(-1, 12)
        # For each sequence, the single changes open to it: by target, kind and base changed.
        cells = 16 * tables.space.targets + 4 * tables.kinds + tables.changed_bases
        self._openings = np.array(
            [
                np.bincount(cells, row[tables.space.sources], 16 * code.n_states)
                for row in self._usage
            ]
        ).reshape(n_sequences, -1, 16)
        self._kappas, self._has_kappa = _kappas(self._sums[columns.NEUTRAL_SITES], job.kappa)

    def result(self) -> Yn00Result:
        size, n_pairs = _PAIRS_AT_ONCE, self._pairs.shape[1]
        if self._job.weighted_paths:
            size = min(_MATRICES_AT_ONCE, 1 + _SITES_AT_ONCE // self._patterns.n_patterns)
        blocks = [slice(start, start + size) for start in range(0, n_pairs, size)]
        found = np.hstack(self._workspace.map(self._yang_nielsen, blocks))
        estimates = YangNielsen._make([*found[:-2], *(found[-2:] > 0)])
        sites = (self._usage @ self._tables.degeneracy)[self._pairs].mean(axis=0).T
        li = li_estimates(sites, *self._sums[columns.BY_DEGENERACY].reshape(2, 3, -1).copy())
        counts = counted_distances(self._alignment, self._spelt, self._workspace)
        warnings = self._warnings(estimates, li)
        return Yn00Result(self._alignment, self._pairs, counts, estimates, li, warnings)

    def _yang_nielsen(self, block: slice) -> np.ndarray:
        """The fields of YangNielsen, as rows."""
        pairs, kappas = self._pairs[:, block], self._kappas[block]
        frequencies = self._frequencies(pairs)
        sites = self._sites(pairs, frequencies, kappas)
        differences = self._sums[columns.DIFFERENCES, block]
        found = _estimates(sites, differences, kappas)
        active = np.flatnonzero(self._sums[columns.N_MULTIPLE, block])
        if not self._job.weighted_paths or not len(active):
            return found

        weigher = PathWeigher(self._tables, self._patterns, *pairs)
        now = YangNielsen(*found)  # views
        # Each pair starts from its own estimates, if usable, so that its neighbours do not matter.
        now.t[active] = np.where((now.t < 0.001) | (now.t > 5), 0.5, now.t)[active]
        now.omega[active] = np.where((now.omega < 0.01) | (now.omega > 5), 0.5, now.omega)[active]
        now.ds[active[now.t[active] == 0.5]] = np.inf
        for _ in range(_MOST_ROUNDS):
            old = YangNielsen(*found[:, active])
            values = np.array([old.t, old.kappa, old.omega])
            shifts = weigher.shifts(active, frequencies[active], values, self._workspace)
            weighted = np.maximum(differences[:, active] + shifts, 0)
            found[:, active] = _estimates(sites[..., active], weighted, old.kappa)
            moves = YangNielsen(*np.abs(found[:, active] - old))
            active = active[np.max([moves.ds, moves.dn, moves.omega], axis=0) >= _CLOSE]
            if not len(active):
                break
        now.is_unsettled[active] = True
        return found

    def _frequencies(self, pairs: np.ndarray) -> np.ndarray:
        """(n_pairs, n_states), F3x4."""
        counts = self._by_position[pairs].sum(axis=0)
        if self._job.common_frequencies:
            counts[:] = self._by_position.sum(axis=0)
        first, second, third = (self._alignment.code.bases + np.array([0, 4, 8])).T
        products = counts[:, first] * counts[:, second] * counts[:, third]
        return np.asarray(products / products.sum(axis=1, keepdims=True))

    def _sites(self, pairs: np.ndarray, frequencies: np.ndarray, kappas: np.ndarray) -> np.ndarray:
        """(4, 2, n_pairs): the synonymous and the nonsynonymous sites that hold each base."""
        weights = _yn00.weighted_openings(self._openings, pairs, frequencies)
        weights = weights.reshape(2, -1, 2, 2, 4)
        weights = weights[..., 0, :] * kappas[:, None, None] + weights[..., 1, :]
        by_class = np.maximum(weights.sum(axis=3, keepdims=True), 1e-300)
        shares = (by_class / by_class.sum(axis=2, keepdims=True)).mean(axis=0)
        bases = (weights / by_class).sum(axis=0)
        bases /= np.maximum(bases.sum(axis=2, keepdims=True), 1e-300)
        return np.asarray(3 * self._alignment.n_sites * shares * bases).T

    def _warnings(self, estimates: YangNielsen, li: LiEstimates) -> list[str]:
        remarks = (
            (estimates.is_saturated, "saturated, so that dS or dN of YN00 is no estimate"),
            (
                estimates.is_unsettled,
                f"the weights of paths did not settle in {_MOST_ROUNDS} rounds",
            ),
            (estimates.ds < _NO_SILENT_CHANGE, "dS is 0, so that omega has no value and reads 99"),
            (~self._has_kappa, f"no estimate of kappa, so that {DEFAULT_KAPPA} stands in for it"),
            (
                np.isnan(np.vstack([li.lwl85[:2], li.lwl85m[:2], li.lpb93[:2]])).any(axis=0),
                "dS or dN of LWL85, LWL85m or LPB93 has no value",
            ),
        )
        return [
            f"{flags.sum()} of {counted(flags.size, 'pair')}: {remark}."
            for flags, remark in remarks
            if flags.any()
        ]


def _kappas(sums: np.ndarray, choice: str) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's, from nondegenerate and four-fold sites; and whether it gave an estimate."""
    sums = sums.reshape(2, 6, -1).swapaxes(0, 1)
    by_class = np.nan_to_num(corrected(sums[:4], sums[4], sums[5]).kappa)
    weights = sums[:4].sum(axis=0) * (by_class > 0)
    is_known = weights.any(axis=0)
    own = (weights * by_class).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
    if choice == "pair":
        return np.where(is_known, own, DEFAULT_KAPPA), is_known
    # To repeat, yn00 takes the mean anew for each pair, with the last mean for those unknown.
    rounds = 1 + np.arange(len(own)) * (choice == "repeated")
    mean = own.sum() / max(is_known.sum(), 1)
    return mean + (DEFAULT_KAPPA - mean) * (1 - is_known.mean()) ** rounds, is_known


def _estimates(sites: np.ndarray, differences: np.ndarray, kappas: np.ndarray) -> np.ndarray:
    found = corrected(sites, differences[::2], differences[1::2])
    (s, n), (ds, dn), (ds_error, dn_error) = sites.sum(axis=0), found.distance, found.error
    omega = np.maximum(dn / np.maximum(ds, _NO_SILENT_CHANGE), 1e-5)
    omega[ds < _NO_SILENT_CHANGE] = BEYOND_MEASURE
    t = 3 * (s * ds + n * dn) / (s + n)
    is_saturated = found.is_saturated.any(axis=0)
    return np.array([s, n, t, kappas, omega, dn, dn_error, ds, ds_error, is_saturated, 0 * t])
