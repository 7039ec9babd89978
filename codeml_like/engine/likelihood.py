"""The log-likelihood of a process on a tree, and its gradient."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..data.tree import Tree
from . import _mixtures, four_states, plan, strand
from .agenda import Agenda
from .autodiff import Number, Traced, derive, plain
from .patterns import Patterns
from .process import Process, Slopes
from .workspace import DOUBLE, LOG_ZERO, Precision, Workspace

# Blocks depend on the data alone, and are summed in order, so the thread count changes no digit.
BLOCK_PATTERNS = 1024
_BLOCK_CELLS = 1 << 20  # tips times patterns, which makes the blocks of a large tree shorter
_SHORTEST_BLOCK = 128
_CHEAP_NUMBERS = 1 << 25
_WORK_PER_THREAD = 1000  # with less, in the units of limbs, a thread is not worth calling
_NO_BLEND = np.zeros(0)


class Evaluation(NamedTuple):
    log_likelihood: Number
    by_pattern: np.ndarray  # (n_patterns,), log-likelihoods


def is_impossible(log_likelihoods: np.ndarray) -> np.ndarray:
    return log_likelihoods < LOG_ZERO / 2


def mix(weights: np.ndarray, by_class: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the classes' log-likelihoods, the mixture's, and each class's likelihood over it."""
    if len(weights) == 1:
        return by_class[0], np.ones(by_class.shape)
    return _mixtures.mix(np.ascontiguousarray(weights, float), by_class)


def _block_length(tree: Tree, like: Process) -> int:
    """Longer blocks compress better and repeat fewer exponentials, but take more memory."""
    per_pattern = tree.n_tips * sum(len(g.matrices) * g.space.n_states for g in like.groups)
    usual = min(BLOCK_PATTERNS, max(_BLOCK_CELLS // tree.n_tips, _SHORTEST_BLOCK))
    return max(usual, min(_CHEAP_NUMBERS // per_pattern, 16 * BLOCK_PATTERNS))


class Likelihood:
    """Planned once for the structure of a process; then evaluated at any values."""

    def __init__(self, patterns: Patterns, tree: Tree, like: Process, workspace: Workspace) -> None:
        self._counts = patterns.counts
        is_narrow = four_states.suits(like)
        variety = [] if is_narrow else [strand.variety(group) for group in like.groups]
        root = tree.root
        if like.reversible:
            # A central root keeps subtrees small. One among the branches where the classes
            # differ most leaves the largest subtrees to share.
            varied = sum((count > count.min() for count in variety), np.zeros(tree.n_branches))
            root = plan.central_node(tree, 1.0 + tree.n_branches * varied)
        traversal = plan.traverse(tree, root)

        length = BLOCK_PATTERNS if is_narrow else _block_length(tree, like)
        n_blocks = -(-patterns.n_patterns // length)
        edges = [patterns.n_patterns * block // n_blocks for block in range(n_blocks + 1)]
        blocks = [
            plan.block_rows(traversal, patterns, b)
            for b in map(slice, edges[:-1], edges[1:], strict=True)
        ]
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
        self._counts = np.ascontiguousarray(patterns.counts, float)
        self._workspace, self._groups = workspace, like.groups
        self._n_classes = sum(len(group.matrices) for group in like.groups)
        self._limbs = limbs = plan.cut_limbs(traversal, blocks[0])
        by_block: list[list[strand.Strand]] = [[] for _ in blocks]
        for g, group in enumerate(like.groups):
            schedules = list(strand.schedules(traversal, limbs, group, variety[g], blocks[0]))
            for rows, strands in zip(blocks, by_block, strict=True):
                sums = plan.tip_sums(rows, patterns.compatible, group.space)
                strands += (strand.lay_out(work, limbs, rows, sums, g, group) for work in schedules)
        self._strands = list(chain(*by_block))
        n_pieces, work = len(self._strands) * limbs.n_limbs, len(self._strands) * limbs.work
        self._threads = max(min(workspace.threads, n_pieces, int(work / _WORK_PER_THREAD)), 1)
        self._sweeps: dict[int, Any] = {}
        self._agendas: dict[tuple[int, bool], Agenda] = {}

    def by_class(self, process: Process, precision: Precision) -> np.ndarray:
        return self._run(_numbers(process), precision, self._agenda(precision, False), None)

    def by_pattern(self, process: Process, precision: Precision) -> np.ndarray:
        return mix(process.weights, self.by_class(process, precision))[0]

    def differentiate(
        self, process: Process, precision: Precision
    ) -> tuple[np.ndarray, np.ndarray, list[Slopes]]:
        """The patterns' lnL, and the gradient in the weights and in each group's numbers."""
        numbers, agenda = _numbers(process), self._agenda(precision, True)
        totals = [Slopes(*(np.zeros(x.shape) for x in own)) for own in numbers]
        weights = np.ascontiguousarray(plain(process.weights), float)
        by_pattern = np.empty(len(self._counts))
        seeds, slopes = np.empty((len(weights), len(self._counts))), np.empty(agenda.n_slopes)
        ratios = self._run(numbers, precision, agenda, (weights, seeds, slopes, by_pattern, totals))
        return by_pattern, ratios @ self._counts, totals

    def _run(
        self, numbers: list[list[np.ndarray]], precision: Precision, agenda: Agenda, gradient: Any
    ) -> np.ndarray:
        workspace, sweep = self._workspace, self._sweep(precision)
        logs = np.empty((self._n_classes, len(self._counts)))
        n_private = self._threads * sweep.private_size
        memory = workspace.shared("rows", n_private + agenda.n_numbers, precision)
        sweep.load(agenda.tasks, memory[n_private:], memory, numbers, logs, gradient)
        if self._threads > 1:
            workspace.share_out(sweep.work, agenda.graph, self._threads)
        else:
            sweep.run()
        sweep.unload()
        return logs

    def _sweep(self, precision: Precision) -> Any:
        if (key := precision.dtype.itemsize) not in self._sweeps:
            workspace, spaces = self._workspace, [group.space for group in self._groups]
            exponentiators = [
                [workspace.exponentiator(space, precision, helper) for space in spaces]
                for helper in range(self._threads)
            ]
            widths = [workspace.vector_bytes(space, precision) for space in spaces]
            limits = (precision.smallest, LOG_ZERO)
            self._sweeps[key] = precision.pruning.Sweep(
                self._strands, self._groups, widths, exponentiators, self._counts, *limits
            )
        return self._sweeps[key]

    def _agenda(self, precision: Precision, has_gradient: bool) -> Agenda:
        if (key := (precision.dtype.itemsize, has_gradient)) not in self._agendas:
            planned = (self._strands, self._groups, self._limbs, self._threads)
            self._agendas[key] = Agenda(*planned, *key)
        return self._agendas[key]


def _numbers(process: Process) -> list[list[np.ndarray]]:
    return [
        [
            _NO_BLEND if x is None else np.ascontiguousarray(plain(x), float)
            for x in (group.rates, group.times, group.roots, group.blend)
        ]
        for group in process.groups
    ]
