"""The log-likelihood of a process on a tree, and its gradient."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..data.tree import Tree
from . import plan
from .autodiff import Number, Traced, derive, plain
from .patterns import Patterns
from .process import Classes, Process
from .strand import Schedule, Slopes, Strand, schedule
from .workspace import Workspace, padded

# Blocks depend on the data alone, and are summed in order, so the thread count changes no digit.
BLOCK_PATTERNS = 1024
_STRAND_DOUBLES = 4 << 20  # classes that share work stay together up to a store of this size
_LOG_2 = float(np.log(2))
_LARGEST_RATIO = 300.0  # the log of the most that an empty class may outweigh the mixture by
_LOG_ZERO = -1e6  # stands for the log of a likelihood of 0, which must not become NaN


class Evaluation(NamedTuple):
    log_likelihood: Number
    by_pattern: np.ndarray  # (n_patterns,), log-likelihoods


class _Task(NamedTuple):
    strand: Strand
    group: int
    classes: np.ndarray  # the strand's members, counted over all groups
    patterns: slice


def is_impossible(log_likelihoods: np.ndarray) -> np.ndarray:
    return log_likelihoods < _LOG_ZERO / 2


def mix(weights: np.ndarray, by_class: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the classes' log-likelihoods, the mixture's, and each class's likelihood over it."""
    if len(weights) == 1:
        return by_class[0], np.ones(by_class.shape)
    top = by_class[weights > 0].max(axis=0)
    relative = np.exp(np.minimum(by_class - top, _LARGEST_RATIO))
    total = weights @ relative
    return top + np.log(total), relative / total


class Likelihood:
    """Planned once for the structure of a process; then evaluated at any values."""

    def __init__(self, patterns: Patterns, tree: Tree, like: Process, workspace: Workspace) -> None:
        self._counts = patterns.counts
        self._workspace = workspace
        variety = [_variety(group) for group in like.groups]
        root = tree.root
        if like.reversible:
            # A central root keeps subtrees small. One among the branches where the classes
            # differ most leaves the largest subtrees to share.
            varied = sum(count > count.min() for count in variety)
            root = plan.central_node(tree, 1.0 + tree.n_branches * np.asarray(varied))
        traversal = plan.traverse(tree, root)

        n_blocks = -(-patterns.n_patterns // BLOCK_PATTERNS)
        edges = [patterns.n_patterns * block // n_blocks for block in range(n_blocks + 1)]
        blocks = [plan.block_rows(traversal, patterns, b) for b in map(slice, edges, edges[1:])]
        self._blocks: list[list[_Task]] = [[] for _ in blocks]
        self._n_classes = 0
        for g, group in enumerate(like.groups):
            schedules = list(_schedules(traversal, group, variety[g], blocks[0]))
            for rows, tasks in zip(blocks, self._blocks, strict=True):
                sums = plan.tip_sums(rows, patterns.compatible, group.space)
                for work in schedules:
                    strand = Strand(work, rows, sums, group, workspace)
                    tasks.append(_Task(strand, g, self._n_classes + work.members, rows.patterns))
            self._n_classes += len(group.matrices)

    def by_class(self, process: Process) -> np.ndarray:
        """The log-likelihood of each pattern in each class, (n_classes, n_patterns)."""
        groups = [_plain_arrays(group) for group in process.groups]
        logs = np.empty((self._n_classes, len(self._counts)))

        def forward(task: _Task) -> None:
            store = self._workspace.private("store", task.strand.size)
            likelihoods, powers = task.strand.forward(groups[task.group], store)
            logs[task.classes, task.patterns] = _logs(likelihoods, powers)

        self._workspace.map(forward, [task for tasks in self._blocks for task in tasks])
        return logs

    def evaluate(self, process: Process) -> Evaluation:
        """lnL, which is traced if any number of the process is."""
        weights = plain(process.weights)
        numbers = [x for group in process.groups for x in (group.rates, group.times, group.roots)]
        if not any(type(x) is Traced for x in (process.weights, *numbers)):
            by_pattern = mix(weights, self.by_class(process))[0]
            return Evaluation(float(self._counts @ by_pattern), by_pattern)

        by_pattern, ratios, slopes = self._differentiate(process)
        gradient = [ratios @ self._counts]
        for group, slope in zip(process.groups, slopes, strict=True):
            gradient += [slope.rates, slope.times, slope.roots[:, : group.space.n_states]]
        links = zip((process.weights, *numbers), (g.__mul__ for g in gradient), strict=True)
        return Evaluation(derive(float(self._counts @ by_pattern), *links), by_pattern)

    def _differentiate(self, process: Process) -> tuple[np.ndarray, np.ndarray, list[Slopes]]:
        weights = plain(process.weights)
        groups = [_plain_arrays(group) for group in process.groups]
        totals = [Slopes(*(np.zeros(x.shape) for x in (g.rates, g.times, g.roots))) for g in groups]
        shape = (self._n_classes, len(self._counts))
        likelihoods, logs, ratios = np.empty(shape), np.empty(shape), np.empty(shape)
        by_pattern = np.empty(shape[1])

        def forward(job: tuple[_Task, np.ndarray]) -> None:
            task, store = job
            numbers, powers = task.strand.forward(groups[task.group], store)
            likelihoods[task.classes, task.patterns] = numbers
            logs[task.classes, task.patterns] = _logs(numbers, powers)

        def backward(job: tuple[_Task, np.ndarray]) -> Slopes:
            task, store = job
            place = (task.classes, task.patterns)
            shares = weights[task.classes, None] * ratios[place] * self._counts[task.patterns]
            seeds = shares / np.where(likelihoods[place] > 0, likelihoods[place], np.inf)
            return task.strand.backward(groups[task.group], store, seeds)

        # The reverse pass needs all classes of a block at once, but only enough blocks to keep
        # the threads busy.
        step = self._workspace.threads // np.gcd(self._workspace.threads, len(self._blocks[0]))
        for first in range(0, len(self._blocks), step):
            wave = self._blocks[first : first + step]
            jobs = self._with_stores([task for tasks in wave for task in tasks])
            self._workspace.map(forward, jobs)
            for tasks in wave:
                block = tasks[0].patterns
                by_pattern[block], ratios[:, block] = mix(weights, logs[:, block])
            for (task, _), slopes in zip(jobs, self._workspace.map(backward, jobs), strict=True):
                total = totals[task.group]
                total.rates[...] += slopes.rates
                total.times[...] += slopes.times
                total.roots[task.strand.members] += slopes.roots
        return by_pattern, ratios, totals

    def _with_stores(self, tasks: list[_Task]) -> list[tuple[_Task, np.ndarray]]:
        memory = self._workspace.shared("stores", sum(task.strand.size for task in tasks))
        jobs, start = [], 0
        for task in tasks:
            jobs.append((task, memory[start : start + task.strand.size]))
            start += task.strand.size
        return jobs


def _logs(likelihoods: np.ndarray, powers: np.ndarray) -> np.ndarray:
    logs = np.full(likelihoods.shape, _LOG_ZERO)
    np.log(likelihoods, out=logs, where=likelihoods > 0)
    return logs + _LOG_2 * powers


def _plain_arrays(group: Classes) -> Classes:
    n_states = group.space.n_states
    roots = np.zeros((len(group.matrices), padded(n_states)))
    roots[:, :n_states] = plain(group.roots)
    rates, times = (np.ascontiguousarray(plain(x), dtype=float) for x in (group.rates, group.times))
    return Classes(group.space, group.matrices, group.clocks, rates, times, roots)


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
