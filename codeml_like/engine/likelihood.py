"""The log-likelihood of a process on a tree, and its gradient."""

from bisect import bisect
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise, zip_longest
from math import gcd
from typing import NamedTuple

import numpy as np

from ..data.tree import Tree
from . import _mixtures, four_states, plan
from .autodiff import Number, Traced, derive, plain
from .patterns import Patterns
from .process import Classes, Process
from .strand import Schedule, Slopes, Strand, schedule, zero_slopes
from .workspace import DOUBLE, LOG_ZERO, Precision, Workspace, padded

# Blocks depend on the data alone, and are summed in order, so the thread count changes no digit.
BLOCK_PATTERNS = 1024
_BLOCK_CELLS = 1 << 20  # tips times patterns, which makes the blocks of a large tree shorter
_SHORTEST_BLOCK = 128
_KEPT_BYTES = 1 << 30  # from the forward pass; the reverse pass repeats what does not fit
_STRAND_DOUBLES = 4 << 20  # classes that share work stay together up to a store of this size
_LOG_2 = float(np.log(2))


class Evaluation(NamedTuple):
    log_likelihood: Number
    by_pattern: np.ndarray  # (n_patterns,), log-likelihoods


class _Task(NamedTuple):
    strand: Strand
    group: int
    classes: np.ndarray  # the strand's members, counted over all groups
    patterns: slice


_Job = tuple[_Task, np.ndarray | None]  # with the store that its forward pass is kept in


def is_impossible(log_likelihoods: np.ndarray) -> np.ndarray:
    return log_likelihoods < LOG_ZERO / 2


def mix(weights: np.ndarray, by_class: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the classes' log-likelihoods, the mixture's, and each class's likelihood over it."""
    if len(weights) == 1:
        return by_class[0], np.ones(by_class.shape)
    return _mixtures.mix(np.ascontiguousarray(weights, float), by_class)


class Likelihood:
    """Planned once for the structure of a process; then evaluated at any values."""

    def __init__(self, patterns: Patterns, tree: Tree, like: Process, workspace: Workspace) -> None:
        self._counts = patterns.counts
        is_narrow = four_states.suits(like)
        variety = [] if is_narrow else [_variety(group) for group in like.groups]
        root = tree.root
        if like.reversible:
            # A central root keeps subtrees small. One among the branches where the classes
            # differ most leaves the largest subtrees to share.
            varied = sum((count > count.min() for count in variety), np.zeros(tree.n_branches))
            root = plan.central_node(tree, 1.0 + tree.n_branches * varied)
        traversal = plan.traverse(tree, root)

        length = min(BLOCK_PATTERNS, max(_BLOCK_CELLS // tree.n_tips, _SHORTEST_BLOCK))
        n_blocks = -(-patterns.n_patterns // (BLOCK_PATTERNS if is_narrow else length))
        edges = [patterns.n_patterns * block // n_blocks for block in range(n_blocks + 1)]
        blocks = [plan.block_rows(traversal, patterns, b) for b in map(slice, edges, edges[1:])]
        self._pruning = (
            four_states.FourStates(patterns, traversal, blocks, like.groups[0], workspace)
            if is_narrow
            else _Strands(patterns, traversal, blocks, like, variety, workspace)
        )

    def by_class(self, process: Process, precision: Precision = DOUBLE) -> np.ndarray:
        """The log-likelihood of each pattern in each class, (n_classes, n_patterns)."""
        return self._pruning.by_class(process, precision)

    def evaluate(self, process: Process, precision: Precision = DOUBLE) -> Evaluation:
        """lnL, which is traced if any number of the process is."""
        numbers = [process.weights]
        for group in process.groups:
            numbers += (group.rates, group.times, group.roots, group.blend)
        if Traced not in map(type, numbers):
            by_pattern = self._pruning.by_pattern(process, precision)
            return Evaluation(float(self._counts @ by_pattern), by_pattern)

        by_pattern, by_weights, slopes = self._pruning.differentiate(process, precision)
        gradient: list[Number] = [by_weights, *chain(*slopes)]
        links = zip(numbers, (g.__mul__ for g in gradient), strict=True)
        return Evaluation(derive(float(self._counts @ by_pattern), *links), by_pattern)


class _Strands:
    """Pruning on any state spaces, where classes share the subtrees on which they agree."""

    def __init__(
        self,
        patterns: Patterns,
        traversal: plan.Traversal,
        blocks: list[plan.BlockRows],
        like: Process,
        variety: list[np.ndarray],
        workspace: Workspace,
    ) -> None:
        self._counts = patterns.counts
        self._workspace = workspace
        self._blocks: list[list[_Task]] = [[] for _ in blocks]
        n_classes = 0
        for g, group in enumerate(like.groups):
            schedules = list(_schedules(traversal, group, variety[g], blocks[0]))
            for rows, tasks in zip(blocks, self._blocks, strict=True):
                sums = plan.tip_sums(rows, patterns.compatible, group.space)
                for work in schedules:
                    strand = Strand(work, rows, sums, group, workspace)
                    tasks.append(_Task(strand, g, n_classes + work.members, rows.patterns))
            n_classes += len(group.matrices)
        self._class_rows = np.argsort(np.concatenate([task.classes for task in self._blocks[0]]))

    def by_class(self, process: Process, precision: Precision) -> np.ndarray:
        groups = [_plain_arrays(group, precision) for group in process.groups]

        def forward(task: _Task) -> tuple[np.ndarray, np.ndarray]:
            return task.strand.forward(groups[task.group], None, precision)

        results = iter(self._workspace.map(forward, [t for tasks in self._blocks for t in tasks]))
        blocks = [self._gather([next(results) for _ in tasks])[1] for tasks in self._blocks]
        return np.concatenate(blocks, axis=1)

    def by_pattern(self, process: Process, precision: Precision) -> np.ndarray:
        return mix(process.weights, self.by_class(process, precision))[0]

    def differentiate(
        self, process: Process, precision: Precision
    ) -> tuple[np.ndarray, np.ndarray, list[Slopes]]:
        """The patterns' lnL, and the gradient in the weights and in each group's numbers."""
        weights, workspace = plain(process.weights), self._workspace
        groups = [_plain_arrays(group, precision) for group in process.groups]
        totals = [zero_slopes(group) for group in groups]
        by_pattern, ratios = (
            np.empty(len(self._counts)),
            np.empty((len(weights), len(self._counts))),
        )

        def forward(job: _Job) -> tuple[np.ndarray, np.ndarray]:
            task, store = job
            return task.strand.forward(groups[task.group], store, precision)

        def backward(job: tuple[_Job, np.ndarray]) -> Slopes:
            (task, store), seeds = job
            return task.strand.backward(groups[task.group], store, seeds, precision)

        # The reverse pass needs all classes of a block at once, but only enough blocks to keep
        # the threads busy.
        step = workspace.threads // gcd(workspace.threads, len(self._blocks[0]))
        for first in range(0, len(self._blocks), step):
            wave = self._blocks[first : first + step]
            jobs = self._with_stores([task for tasks in wave for task in tasks], precision)
            results, seeds = iter(workspace.map(forward, jobs)), []
            for tasks in wave:
                block = tasks[0].patterns
                likelihoods, logs = self._gather([next(results) for _ in tasks])
                by_pattern[block], ratios[:, block] = mix(weights, logs)
                shares = ratios[:, block] * weights[:, None] * self._counts[block]
                shares /= np.where(likelihoods > precision.smallest, likelihoods, np.inf)
                seeds += [shares[task.classes].astype(precision.dtype) for task in tasks]
            parts = workspace.map(backward, list(zip(jobs, seeds, strict=True)))
            for (task, _), slopes in zip(jobs, parts, strict=True):
                total = totals[task.group]
                total.rates[task.strand.matrices] += slopes.rates
                total.times[...] += slopes.times
                total.blend[...] += slopes.blend
                total.roots[task.strand.members] += slopes.roots
        unpadded = [
            total._replace(roots=total.roots[:, : group.space.n_states])
            for total, group in zip(totals, groups, strict=True)
        ]
        return by_pattern, ratios @ self._counts, unpadded

    def _gather(
        self, results: list[tuple[np.ndarray, np.ndarray]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """From a block's strands, the rescaled likelihoods and the true logs, class by class."""
        scaled, powers = (
            np.concatenate(part)[self._class_rows] for part in zip(*results, strict=True)
        )
        logs = np.full(scaled.shape, LOG_ZERO)
        np.log(scaled, out=logs, where=scaled > 0, dtype=float)
        return scaled, logs + _LOG_2 * powers

    def _with_stores(self, tasks: list[_Task], precision: Precision) -> list[_Job]:
        ends = list(accumulate(task.strand.size for task in tasks))
        kept = ends[: max(bisect(ends, _KEPT_BYTES // precision.dtype.itemsize), 1)]
        memory = self._workspace.shared("stores", kept[-1], precision)
        return list(zip_longest(tasks, (memory[a:b] for a, b in pairwise([0, *kept]))))


def _plain_arrays(group: Classes, precision: Precision) -> Classes:
    n_states = group.space.n_states
    roots = np.zeros((len(group.matrices), padded(n_states)), precision.dtype)
    roots[:, :n_states] = plain(group.roots)
    rates, times = (np.ascontiguousarray(plain(x), dtype=float) for x in (group.rates, group.times))
    blend = None if group.blend is None else plain(group.blend).astype(precision.dtype)
    return group._replace(rates=rates, times=times, roots=roots, blend=blend)


def _transition_keys(group: Classes) -> np.ndarray:
    return group.matrices.astype(np.int64) * (int(group.clocks.max()) + 1) + group.clocks


def _variety(group: Classes) -> np.ndarray:
    """How many different transition matrices each branch has."""
    keys = np.sort(_transition_keys(group), axis=0)
    return 1 + (keys[1:] != keys[:-1]).sum(axis=0)


def _schedules(
    traversal: plan.Traversal, group: Classes, variety: np.ndarray, rows: plan.BlockRows
) -> Iterator[Schedule]:
    """Keep together the classes that agree on the most widely shared branch."""
    keys = _transition_keys(group)[:, variety.argmin()]
    order = np.argsort(keys, kind="stable")
    pending = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)[::-1]
    n_states = group.space.n_states
    one_class = rows.n_rows.sum() + n_states * (len(traversal.branches) - traversal.n_tips)
    limit = max(_STRAND_DOUBLES // padded(n_states), 2 * one_class)
    while pending:
        work = schedule(traversal, group, pending.pop())
        inner = work.transitions[:, 2] >= traversal.n_tips
        if rows.n_rows[work.steps[:, 0]].sum() + n_states * inner.sum() > limit:
            pending += np.array_split(work.members, 2)[::-1]
        else:
            yield work
